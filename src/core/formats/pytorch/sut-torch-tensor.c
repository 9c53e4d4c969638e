#include "config.h"

#include "core/formats/pytorch/sut-torch-tensor.h"

#include "core/io/sut-tally.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

#define UTILS "torch._utils"
#define MAX_WRAPPERS 4

typedef struct
{
  const char *name;
  SutDtype dtype;
  const char *quantised; /* nullable: the dtype's own name */
} StorageClass;

static const StorageClass storage_classes[] = {
  { "FloatStorage", SUT_DTYPE_FLOAT32 },
  { "BFloat16Storage", SUT_DTYPE_BFLOAT16 },
  { "HalfStorage", SUT_DTYPE_FLOAT16 },
  { "DoubleStorage", SUT_DTYPE_FLOAT64 },
  { "LongStorage", SUT_DTYPE_INT64 },
  { "IntStorage", SUT_DTYPE_INT32 },
  { "ShortStorage", SUT_DTYPE_INT16 },
  { "CharStorage", SUT_DTYPE_INT8 },
  { "ByteStorage", SUT_DTYPE_UINT8 },
  { "BoolStorage", SUT_DTYPE_BOOL },
  { "ComplexFloatStorage", SUT_DTYPE_COMPLEX64 },
  { "ComplexDoubleStorage", SUT_DTYPE_COMPLEX128 },
  { "UntypedStorage", SUT_DTYPE_UINT8 },
  { "QInt8Storage", SUT_DTYPE_INT8, "qint8" },
  { "QUInt8Storage", SUT_DTYPE_UINT8, "quint8" },
  { "QInt32Storage", SUT_DTYPE_INT32, "qint32" },
  { "QUInt4x2Storage", SUT_DTYPE_UINT8, "quint4x2" },
  { "QUInt2x4Storage", SUT_DTYPE_UINT8, "quint2x4" },
};

/* The call that makes the tensor itself, under its wrappers. */
typedef struct
{
  const char *function; /* of torch._utils */
  SutNode *args;
} Core;

static const StorageClass *
find_storage_class (const SutNode *class)
{
  if (!sut_node_is (class, SUT_NODE_GLOBAL) || !g_str_has_prefix (class->module, "torch"))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (storage_classes); i++)
    if (g_str_equal (class->name, storage_classes[i].name))
      return &storage_classes[i];
  return NULL;
}

gboolean
sut_torch_parse_storage_class (const SutNode *class, SutDtype *dtype)
{
  const StorageClass *found = find_storage_class (class);

  if (found != NULL)
    *dtype = found->dtype;
  return found != NULL;
}

static const char *
get_utility (const SutNode *callable)
{
  return sut_node_is (callable, SUT_NODE_GLOBAL) && g_str_equal (callable->module, UTILS) ? callable->name
                                                                                          : "";
}

static gboolean
calls_parameter_utility (const SutNode *node)
{
  return sut_node_is_call (node) && g_str_has_prefix (get_utility (node->callable), "_rebuild_parameter");
}

/* A subclass, or a tensor with attributes: (function, class, the function's arguments, attributes). */
static gboolean
is_from_type (const SutNode *node)
{
  return sut_node_calls (node, "torch._tensor", "_rebuild_from_type_v2")
         || sut_node_calls (node, "torch._tensor", "_rebuild_from_type")
         || sut_node_calls (node, "torch.tensor", "_rebuild_from_type");
}

gboolean
sut_torch_is_parameter (const SutNode *node)
{
  return calls_parameter_utility (node) || sut_node_calls (node, "torch.nn.parameter", "Parameter");
}

/* Returns: (nullable): the tuple whose first item is the tensor that @node wraps. */
static SutNode *
find_wrapped (const SutNode *node)
{
  if (calls_parameter_utility (node)
      || sut_node_calls (node, UTILS, "_rebuild_device_tensor_from_cpu_tensor"))
    return node->args;
  /* Until torch 0.4 these were ordinary objects. */
  if (sut_torch_is_parameter (node) || sut_node_calls (node, "torch.autograd.variable", "Variable"))
    return node->args->items.length > 0 ? node->args : sut_node_get_state (node);
  return NULL;
}

static gboolean
is_dense (const char *function)
{
  return g_str_has_prefix (function, "_rebuild_tensor");
}

static gboolean
find_core (const SutNode *node, Core *core)
{
  for (int i = 0; i < MAX_WRAPPERS && find_wrapped (node) != NULL; i++)
    node = sut_node_get_item (find_wrapped (node), 0);
  if (!sut_node_is_call (node))
    return FALSE;

  core->function = get_utility (is_from_type (node) ? sut_node_get_arg (node, 0) : node->callable);
  core->args = is_from_type (node) ? sut_node_get_arg (node, 2) : node->args;
  if (!sut_node_is (core->args, SUT_NODE_TUPLE))
    return FALSE;
  if (is_dense (core->function) || g_str_equal (core->function, "_rebuild_qtensor"))
    return sut_node_is (sut_node_get_item (core->args, SUT_TORCH_ARG_STORAGE), SUT_NODE_PERSISTENT);
  return g_str_has_prefix (core->function, "_rebuild_sparse")
         || g_str_equal (core->function, "_rebuild_meta_tensor_no_storage");
}

gboolean
sut_torch_is_tensor (const SutNode *node)
{
  Core core;

  return find_core (node, &core);
}

static gpointer
fail_view (SutTorchArchive *archive, const char *key, GError **error)
{
  return sut_fail_null (
      error, SUT_ERROR_DAMAGED,
      _ ("%s is damaged: the shape, strides or offset of “%s” do not fit its storage. Copy or "
         "download the file again."),
      sut_file_get_path (archive->parent.file), key);
}

static SutTensor *
read_opaque (SutTorchArchive *archive, const Core *core, const char *encoding, const SutNode *shape_node,
             const char *key, GError **error)
{
  g_autoptr (GPtrArray) mentions = sut_node_find_persistent (core->args, NULL);
  gint64 shape[SUT_MAX_RANK];
  int rank = sut_node_get_sizes (shape_node, shape);
  gint64 count;

  if (!sut_shape_count (rank, shape, &count))
    return fail_view (archive, key, error);
  for (guint i = 0; i < mentions->len; i++)
    {
      SutStorageUse *use = ((SutNode *) g_ptr_array_index (mentions, i))->resolved;

      if (!sut_torch_archive_open_storage (archive, use->storage, key, error))
        return NULL;
      use->storage->listed = TRUE;
    }
  return sut_tensor_new_opaque (encoding, rank, shape, NULL);
}

/* The arguments are a layout and (indices, values, size, ...) or (rows, columns, values, size). */
static SutTensor *
read_sparse (SutTorchArchive *archive, const Core *core, const char *key, GError **error)
{
  SutNode *parts = sut_node_get_item (core->args, 1);
  gboolean compressed = sut_torch_is_tensor (sut_node_get_item (parts, 2));

  return read_opaque (archive, core, "sparse", sut_node_get_item (parts, compressed ? 3 : 2), key, error);
}

static void
conjugate (SutDtype dtype, void *elements, gint64 count)
{
  guint8 *bytes = elements;
  int size = sut_dtype_size (dtype);

  for (gint64 i = 1; i <= count && sut_dtype_kind (dtype) == SUT_KIND_COMPLEX; i++)
    bytes[i * size - 1] ^= 0x80;
}

static void
negate (SutDtype dtype, void *elements, gint64 count)
{
  SutDtypeKind kind = sut_dtype_kind (dtype);
  int size = sut_dtype_size (dtype) / (kind == SUT_KIND_COMPLEX ? 2 : 1);
  guint8 *end = (guint8 *) elements + count * sut_dtype_size (dtype);

  for (guint8 *part = elements; part < end; part += size)
    if (kind == SUT_KIND_FLOAT || kind == SUT_KIND_COMPLEX)
      part[size - 1] ^= 0x80;
    else
      {
        guint64 value = 0;

        memcpy (&value, part, size);
        value = -value;
        memcpy (part, &value, size);
      }
}

static SutTensor *
map_if (SutTensor *tensor, gboolean wanted, SutMapFunc func)
{
  g_autoptr (SutTensor) input = tensor;

  return wanted ? sut_tensor_map (input, func) : g_steal_pointer (&input);
}

/* Everything that makes two views the same. Only @sizes up to twice the rank count, and are kept. */
typedef struct
{
  SutStorage *storage;
  gint64 dtype, offset, conj, neg, rank;
  gint64 sizes[2 * SUT_MAX_RANK]; /* the shape, then the strides */
} View;

static gsize
measure_view (const View *view)
{
  return offsetof (View, sizes) + 2 * view->rank * sizeof (gint64);
}

static guint
hash_view (gconstpointer view)
{
  guint hash = 0;

  for (gsize i = 0, size = measure_view (view); i < size; i++)
    hash = hash * 33 + ((const guint8 *) view)[i];
  return hash;
}

static gboolean
are_same_view (gconstpointer a, gconstpointer b)
{
  return measure_view (a) == measure_view (b) && memcmp (a, b, measure_view (a)) == 0;
}

static gboolean
parse_view (const Core *core, const SutNode *flags, View *view)
{
  gint64 strides[SUT_MAX_RANK];

  view->conj = view->neg = 0;
  sut_node_get_int (sut_node_lookup (flags, "conj"), &view->conj);
  sut_node_get_int (sut_node_lookup (flags, "neg"), &view->neg);
  view->rank = sut_node_get_sizes (sut_node_get_item (core->args, SUT_TORCH_ARG_SHAPE), view->sizes);
  if (view->rank < 0
      || sut_node_get_sizes (sut_node_get_item (core->args, SUT_TORCH_ARG_STRIDES), strides) != view->rank)
    return FALSE;
  memcpy (view->sizes + view->rank, strides, view->rank * sizeof *strides);
  return sut_node_get_int (sut_node_get_item (core->args, SUT_TORCH_ARG_OFFSET), &view->offset)
         && view->offset >= 0 && view->offset <= SUT_MAX_ELEMENTS;
}

/* Makes the view as it is stored, and tells @use about it. */
static SutTensor *
make_stored (SutTorchArchive *archive, const View *view, SutStorageUse *use, SutNode *args)
{
  const gint64 *strides = view->sizes + view->rank;
  int size = sut_dtype_size (view->dtype);
  g_autoptr (SutTensor) stored = NULL;
  SutTensor *tensor;
  gint64 count;
  gint64 start;

  if (!sut_shape_count ((int) view->rank, view->sizes, &count))
    return NULL;
  start = count > 0 ? view->offset * size : 0;
  stored = sut_tensor_new_strided (view->storage->source, start, view->dtype, (int) view->rank, view->sizes,
                                   count > 0 ? strides : NULL);
  if (stored == NULL)
    return NULL;
  tensor = archive->big_endian ? sut_tensor_swap_bytes (stored) : g_steal_pointer (&stored);

  use->shared = use->shared || (use->args != NULL && use->args != args);
  use->args = args;
  use->tensor = sut_arena_keep (archive->arena, sut_tensor_ref (tensor), (GDestroyNotify) sut_tensor_unref);
  use->start = start;
  use->end = start + (count > 0 ? size : 0);
  for (int i = 0; i < view->rank && count > 0; i++)
    use->end += (view->sizes[i] - 1) * strides[i] * size;
  /* The member may be longer than the storage. */
  if (use->end > sut_storage_get_size (view->storage))
    g_clear_pointer (&tensor, sut_tensor_unref);
  return tensor;
}

static SutTensor *
read_view (SutTorchArchive *archive, GHashTable *views, const Core *core, SutDtype dtype,
           const SutNode *flags, const char *key, GError **error)
{
  SutStorageUse *use = sut_node_get_item (core->args, SUT_TORCH_ARG_STORAGE)->resolved;
  SutTensor *tensor;
  SutTensor *twin;
  View view;

  view.storage = use->storage;
  view.dtype = dtype;
  if (!sut_torch_archive_open_storage (archive, use->storage, key, error))
    return NULL;
  if (!parse_view (core, flags, &view) || (tensor = make_stored (archive, &view, use, core->args)) == NULL)
    return fail_view (archive, key, error);
  use->storage->listed = TRUE;
  use->storage->view_dtype = dtype;
  tensor = map_if (map_if (tensor, view.conj != 0, conjugate), view.neg != 0, negate);
  if (tensor->count == 0)
    return tensor;

  twin = g_hash_table_lookup (views, &view);
  if (twin == NULL)
    {
      archive->parent.n_repeated += MAX (tensor->count - (use->end - use->start) / sut_dtype_size (dtype), 0);
      if (!sut_check_limit (SUT_LIMIT_REPEATED_ELEMENTS, archive->parent.n_repeated,
                            sut_file_get_path (archive->parent.file), error))
        {
          sut_tensor_unref (tensor);
          return NULL;
        }
      g_hash_table_insert (views, g_memdup2 (&view, measure_view (&view)), sut_tensor_ref (tensor));
      return tensor;
    }
  sut_tensor_unref (tensor);
  return sut_tensor_ref (twin);
}

GHashTable *
sut_torch_views_new (void)
{
  return g_hash_table_new_full (hash_view, are_same_view, g_free, (GDestroyNotify) sut_tensor_unref);
}

SutTensor *
sut_torch_read_tensor (SutTorchArchive *archive, GHashTable *views, SutNode *node, const char *key,
                       GError **error)
{
  const StorageClass *class;
  SutStorageUse *use;
  SutNode *shape;
  SutNode *last;
  SutDtype dtype;
  Core core;

  if (!find_core (node, &core))
    g_return_val_if_reached (NULL);
  if (g_str_has_prefix (core.function, "_rebuild_sparse"))
    return read_sparse (archive, &core, key, error);
  if (g_str_has_prefix (core.function, "_rebuild_meta"))
    return read_opaque (archive, &core, "meta", sut_node_get_item (core.args, 1), key, error);

  use = sut_node_get_item (core.args, SUT_TORCH_ARG_STORAGE)->resolved;
  class = find_storage_class (use->storage->class);
  shape = sut_node_get_item (core.args, SUT_TORCH_ARG_SHAPE);
  if (sut_node_has_items (shape)
      && !sut_check_limit (SUT_LIMIT_RANK, shape->items.length, sut_file_get_path (archive->parent.file),
                           error))
    return NULL;
  if (class->quantised != NULL || !is_dense (core.function))
    return read_opaque (archive, &core, class->quantised != NULL ? class->quantised : "quantized", shape, key,
                        error);

  last = sut_node_get_item (core.args, SUT_TORCH_ARG_DTYPE_OR_FLAGS);
  if (!sut_node_is (last, SUT_NODE_GLOBAL))
    return read_view (archive, views, &core, class->dtype, last, key, error);
  /* torch's int4 and uint4 are placeholders without a layout. */
  if (!sut_dtype_from_name (last->name, &dtype) || dtype == SUT_DTYPE_INT4 || dtype == SUT_DTYPE_UINT4)
    return read_opaque (archive, &core, last->name, shape, key, error);
  return read_view (archive, views, &core, dtype,
                    sut_node_get_item (core.args, SUT_TORCH_ARG_DTYPE_OR_FLAGS + 1), key, error);
}

static const StorageClass *
find_class_for (SutDtype dtype)
{
  for (gsize i = 0; i < G_N_ELEMENTS (storage_classes); i++)
    if (storage_classes[i].dtype == dtype)
      return &storage_classes[i];
  return NULL;
}

SutNode *
sut_torch_new_storage_class (SutArena *arena, SutDtype dtype, gint64 *count)
{
  const StorageClass *class = find_class_for (dtype);

  if (class != NULL)
    return sut_node_new_global (arena, "torch", class->name);
  *count *= sut_dtype_size (dtype);
  return sut_node_new_global (arena, "torch.storage", "UntypedStorage");
}

SutNode *
sut_torch_new_strides (SutArena *arena, SutTensor *tensor)
{
  gint64 strides[SUT_MAX_RANK];

  sut_shape_get_strides (tensor->rank, tensor->shape, 1, strides);
  return sut_node_new_int_tuple (arena, strides, tensor->rank);
}

static gboolean
has_gradient (SutDtype dtype)
{
  return sut_dtype_kind (dtype) == SUT_KIND_FLOAT || sut_dtype_kind (dtype) == SUT_KIND_COMPLEX;
}

static SutNode *
new_hooks (SutArena *arena)
{
  return sut_node_new_call (arena, "collections", "OrderedDict", NULL);
}

/* @like: (nullable): the arguments of the call that it replaces. */
static SutNode *
new_core (SutArena *arena, SutTensor *tensor, const SutNode *like)
{
  SutNode *storage = sut_node_new (arena, SUT_NODE_PERSISTENT);
  SutStorageUse *use = sut_arena_alloc (arena, sizeof *use);
  gboolean typed = find_class_for (tensor->dtype) != NULL;
  SutNode *flag = sut_node_get_item (like, SUT_TORCH_ARG_REQUIRES_GRAD);
  gboolean requires_grad = sut_node_is (flag, SUT_NODE_BOOL) && flag->integer && has_gradient (tensor->dtype);
  SutNode *args =
      sut_node_copy (arena, SUT_TUPLE (arena, storage, sut_node_new_int (arena, 0),
                                       sut_node_new_int_tuple (arena, tensor->shape, tensor->rank),
                                       sut_torch_new_strides (arena, tensor),
                                       sut_node_new_bool (arena, requires_grad), new_hooks (arena)));

  use->tensor = tensor;
  storage->resolved = use;
  if (!typed)
    sut_node_list_add (arena, &args->items,
                       sut_node_new_global (arena, "torch", sut_dtype_name (tensor->dtype)));
  return sut_node_new_call (arena, UTILS, typed ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3", args);
}

SutNode *
sut_torch_new_parameter (SutArena *arena, SutNode *tensor, SutDtype dtype)
{
  return sut_node_new_call (
      arena, UTILS, "_rebuild_parameter",
      SUT_TUPLE (arena, tensor, sut_node_new_bool (arena, has_gradient (dtype)), new_hooks (arena)));
}

static SutNode *
rewrap (SutArena *arena, SutTensor *tensor, SutNode *like)
{
  SutNode *wrapped = sut_node_get_item (find_wrapped (like), 0);
  SutNode *inner;
  SutNode *copy;

  if (wrapped == NULL && !is_from_type (like))
    return new_core (arena, tensor, like->args);
  inner = wrapped != NULL ? rewrap (arena, tensor, wrapped)
                          : new_core (arena, tensor, sut_node_get_arg (like, 2));
  if (wrapped != NULL && !calls_parameter_utility (like))
    return sut_torch_is_parameter (like) ? sut_torch_new_parameter (arena, inner, tensor->dtype) : inner;

  copy = sut_node_copy (arena, like);
  copy->args = sut_node_copy (arena, like->args);
  copy->args->items.nodes[0] = wrapped != NULL ? inner : inner->callable;
  if (wrapped == NULL)
    copy->args->items.nodes[2] = inner->args;
  else if (!has_gradient (tensor->dtype) && copy->args->items.length > 1)
    copy->args->items.nodes[1] = sut_node_new_bool (arena, FALSE);
  return copy;
}

SutNode *
sut_torch_new_tensor (SutArena *arena, SutTensor *tensor, SutNode *like)
{
  return sut_torch_is_tensor (like) ? rewrap (arena, tensor, like) : new_core (arena, tensor, NULL);
}
