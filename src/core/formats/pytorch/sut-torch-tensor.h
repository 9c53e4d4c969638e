/* The calls that stand for a tensor in a pickle: torch's, and NumPy's. Reading them, and making new ones. */
#pragma once

#include "core/formats/pytorch/sut-torch-archive.h"

/* The arguments of _rebuild_tensor and its successors. Version 3 has a dtype before the flags. */
enum
{
  SUT_TORCH_ARG_STORAGE,
  SUT_TORCH_ARG_OFFSET,
  SUT_TORCH_ARG_SHAPE,
  SUT_TORCH_ARG_STRIDES,
  SUT_TORCH_ARG_REQUIRES_GRAD,
  SUT_TORCH_ARG_HOOKS,
  SUT_TORCH_ARG_DTYPE_OR_FLAGS,
};

/* sut-torch-tensor.c */

/* Returns: whether @class is a storage class. @dtype: see SutStorage. */
gboolean sut_torch_parse_storage_class (const SutNode *class, SutDtype *dtype);

gboolean sut_torch_is_tensor (const SutNode *node);
gboolean sut_torch_is_parameter (const SutNode *node);

/* Returns: (transfer full): a table in which sut_torch_read_tensor() finds the views that it made before. */
GHashTable *sut_torch_views_new (void);
/* Equal views of one storage give the same tensor. @key is for errors. Returns: (transfer full) */
SutTensor *sut_torch_read_tensor (SutTorchArchive *archive, GHashTable *views, SutNode *node, const char *key,
                                  GError **error);

/* A call that makes @tensor from a storage of its own, inside the same wrappers as @like (nullable): a
 * Parameter stays one. Calls for one tensor share that storage. */
SutNode *sut_torch_new_tensor (SutArena *arena, SutTensor *tensor, SutNode *like);
SutNode *sut_torch_new_parameter (SutArena *arena, SutNode *tensor, SutDtype dtype);
/* The storage class for a new tensor of @dtype. @count: (inout): its elements, then what the class counts. */
SutNode *sut_torch_new_storage_class (SutArena *arena, SutDtype dtype, gint64 *count);
SutNode *sut_torch_new_strides (SutArena *arena, SutTensor *tensor);

/* sut-torch-numpy.c */

gboolean sut_torch_is_array (const SutNode *node);
/* Returns: (transfer full) */
SutTensor *sut_torch_read_array (SutTorchArchive *archive, const SutNode *node, const char *key,
                                 GError **error);
/* Returns: (transfer full) (nullable): the value of a NumPy scalar or of bytes, however they are spelt. */
SutValue *sut_torch_read_scalar (const SutNode *node);
SutValue *sut_torch_read_bytes (const SutNode *node);

/* An array like @like that holds @tensor, whose dtype NumPy has. */
SutNode *sut_torch_new_array (SutArena *arena, SutTensor *tensor, const SutNode *like);
/* Bytes as protocol 2 spells them. */
SutNode *sut_torch_new_bytes (SutArena *arena, const char *bytes, gsize size);
