/* A tensor stored as a grid of chunks: zarr 2 or 3, as tensorstore writes them for T5X and Orbax. */
#pragma once

#include "core/formats/sut-adapt.h"
#include "core/formats/zarr/sut-store.h"
#include "core/io/sut-codec.h"

/* What tensorstore can keep in zarr 2. */
#define SUT_ZARR_DTYPES (SUT_ALL_DTYPES & ~(SUT_BIT (SUT_DTYPE_UINT4) | SUT_BIT (SUT_DTYPE_FLOAT8_E8M0FNU)))
#define SUT_ZARR_MAX_RANK 32

typedef struct
{
  SutDtype dtype;
  int rank;
  gint64 shape[SUT_MAX_RANK];
  gint64 chunk[SUT_MAX_RANK]; /* every chunk has this shape: those at the edges are padded */
  SutCodec codec;
  gint64 level; /* of compression; reading does not need it */
} SutZarrLayout;

typedef struct
{
  const SutZarrLayout *fallback; /* nullable: for an array that has lost its description */
  gboolean uint16_is_bfloat16;
  gboolean absent_is_error; /* else an absent chunk reads as the fill value */
} SutZarrOptions;

/* Reads the description among @files, the array's own, and no chunk. @path names the array in errors.
 * Returns: (transfer full) */
SutTensor *sut_zarr_open (SutStore *files, const char *path, const SutZarrOptions *options, GError **error);
/* Returns: how many elements of @array, which came from sut_zarr_open(), lie in files that are absent. */
gint64 sut_zarr_count_absent (SutTensor *array);
/* Whether @tensor is a stored array with each chunk in a file of its own, which a save in place only links.
 */
gboolean sut_zarr_is_linkable (SutTensor *tensor);
/* For whoever will read all of @tensor more than once: decodes the large arrays that it reads into scratch
 * files, on all cores. It is only a help, so the reading that follows reports what goes wrong. */
void sut_zarr_unpack (SutTensor *tensor, SutJob *job);

/* Takes zarr 2's codes (`<f4`) and NumPy's names. */
gboolean sut_zarr_parse_dtype (const char *text, SutDtype *dtype);
/* "gzip" or "zstd"; NULL for raw chunks. */
const char *sut_zarr_codec_name (SutCodec codec);
gboolean sut_zarr_parse_codec (const char *name, SutCodec *codec);

/* An array to be written as zarr 2. */
typedef struct
{
  SutTensor *tensor; /* not empty; borrowed */
  char *folder;      /* relative to the output */
} SutZarrOutput;

/* Returns: (transfer full): an empty list of SutZarrOutput that owns their @folder. */
GArray *sut_zarr_outputs_new (void);
/* Writes them side by side. The chunks of a tensor that is a stored array are copied without decoding; any
 * other is cut into chunks of whole rows. @keep_gaps: absent chunks may stay absent. */
gboolean sut_zarr_write (const GArray *outputs, gboolean keep_gaps, const SutTarget *target, GError **error);
/* The layout that sut_zarr_write() gives @tensor. */
void sut_zarr_get_written_layout (SutTensor *tensor, gboolean keep_gaps, SutZarrLayout *layout);
