/* ggml's tensor types, and tensors of them. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef struct
{
  guint32 id;
  const char *name; /* of a block type; NULL for a plain dtype */
  SutDtype dtype;
  int block_count;                                  /* elements, along the last axis */
  int block_size;                                   /* bytes */
  void (*decode) (const guint8 *block, float *out); /* NULL: the values are not read */
} SutGgmlType;

/* Returns: (nullable) */
const SutGgmlType *sut_ggml_type_find (guint32 id);
/* Returns: FALSE if ggml has no type for @tensor. */
gboolean sut_ggml_type_of_tensor (SutTensor *tensor, guint32 *id);
/* Returns: SUT_BIT of each plain dtype. */
guint32 sut_ggml_list_dtypes (void);

/* A tensor of the type @id over exactly @bytes, which the caller has checked against the shape. One of an
 * unknown type is opaque. Returns: (transfer full) */
SutTensor *sut_ggml_tensor_new (guint32 id, int rank, const gint64 *shape, SutSource *bytes);
