#pragma once

#include "core/formats/zarr/sut-zarr.h"

typedef struct _SutChunkCache SutChunkCache;

/* What `.zarray` or `zarr.json` says besides the layout. */
typedef struct
{
  guint8 fill[16];
  char separator;          /* between the numbers in a chunk file's name */
  gboolean prefixed;       /* that name starts with `c` */
  gboolean sharded;        /* a file holds several chunks and an index of them */
  gboolean index_at_start; /* else at its end */
  gboolean index_has_crc;
} SutZarrStorage;

typedef struct
{
  SutZarrLayout layout;
  SutZarrStorage storage;
  gint64 file_shape[SUT_MAX_RANK]; /* what one file covers: a chunk or a shard */
} SutZarrDescription;

typedef struct
{
  SutTensor base;
  char *path;
  SutStore *files;
  SutSource *zarray; /* nullable: the `.zarray` among @files, if it describes the tensor as it is read */
  SutZarrStorage storage;
  SutCodec codec;
  gint64 level;
  gboolean absent_is_error;

  gint64 *chunk;    /* its shape */
  gint64 *grid;     /* chunks along each axis; a chunk's index counts them in C order */
  gint64 *per_file; /* chunks along each axis of a file */
  gint64 n_chunks;
  gint64 chunk_size; /* bytes, padding included */

  GMutex lock;
  GHashTable *shard_indexes; /* of each shard read so far, under @lock */
  SutChunkCache *cache;
} SutZarr;

/* Returns: (nullable): @tensor, if it is a stored array. */
SutZarr *_sut_zarr_from_tensor (SutTensor *tensor);

/* @version is 2 for a `.zarray` and 3 for a `zarr.json`. */
gboolean _sut_zarr_describe (SutSource *json, int version, const char *path, SutZarrDescription *description,
                             GError **error);
/* Returns: (transfer full): the `.zarray` of @layout. */
char *_sut_zarr_dup_zarray (const SutZarrLayout *layout);

/* Appends the name of the zarr 2 or 3 file at @place in the grid of files. */
void _sut_zarr_append_file_name (GString *out, const SutZarrStorage *storage, int rank, const gint64 *place);
/* Finds a chunk's stored bytes. Their source is NULL if it is absent, and their label lives in @label. */
gboolean _sut_zarr_locate (SutZarr *self, gint64 index, SutEncoded *encoded, GString *label, GError **error);
/* Returns: the bytes of a chunk that are not padding. */
gint64 _sut_zarr_get_used_size (SutZarr *self, gint64 index);

/* Sets @place to the @index-th cell of @grid in C order. */
static inline void
_sut_zarr_unravel (gint64 index, int rank, const gint64 *grid, gint64 *place)
{
  for (int axis = rank; axis-- > 0;)
    {
      place[axis] = index % grid[axis];
      index /= grid[axis];
    }
}

SutChunkCache *_sut_chunk_cache_new (SutZarr *array);
void _sut_chunk_cache_free (SutChunkCache *self);
/* See sut_zarr_unpack(). */
void _sut_chunk_cache_unpack (SutChunkCache *self, SutJob *job);
/* Gives the decoded chunk, of which the caller is about to read @wanted bytes, as (transfer full) @source
 * from @offset on. @source is NULL for an absent chunk. */
gboolean _sut_chunk_cache_get (SutChunkCache *self, gint64 index, gint64 wanted, SutSource **source,
                               gint64 *offset, GError **error);
