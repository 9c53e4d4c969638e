/* NumPy's names for element types, as npy headers, pickled arrays and zarr 2 spell them. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef struct
{
  const char *encoding; /* NULL for numbers; else what to call the opaque type */
  SutDtype dtype;
  gboolean big_endian;
  gint64 size; /* of an element; 0 if it is unknown */
} SutNpyType;

/* @descr is like `<f4` or `U5`. One that is no number that Suture knows gives an opaque type. */
SutNpyType sut_npy_type_parse (const char *descr);
/* Returns: (nullable): the little-endian `descr`, if NumPy has @dtype. */
const char *sut_npy_type_get_descr (SutDtype dtype);

/* The array whose bytes start at @offset of @source. @type is not opaque.
 * Returns: (transfer full) (nullable): NULL if it does not fit the source. */
SutTensor *sut_npy_type_view (const SutNpyType *type, SutSource *source, gint64 offset, int rank,
                              const gint64 *shape, gboolean fortran);
