/* NumPy's arrays and scalars inside a pickle, and the bytes that they are made of. */
#include "config.h"

#include "core/formats/numpy/sut-npy-type.h"
#include "core/formats/pytorch/sut-latin1.h"
#include "core/formats/pytorch/sut-torch-tensor.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

/* Bytes in a pickle: @text has them as they are, or spelt in Latin-1. */
typedef struct
{
  const SutNode *text;
  gboolean latin1;
} Bytes;

typedef struct
{
  SutNode *shape, *dtype, *data;
  SutNode *axes; /* nullable: a permutation to apply */
  gboolean fortran;
} Array;

static gboolean
calls_numpy (const SutNode *node, const char *name)
{
  return sut_node_is_call (node) && sut_node_is (node->callable, SUT_NODE_GLOBAL)
         && g_str_equal (node->callable->name, name)
         && (g_str_has_prefix (node->callable->module, "numpy.core.")
             || g_str_has_prefix (node->callable->module, "numpy._core."));
}

static gboolean
find_bytes (const SutNode *node, Bytes *bytes)
{
  static const SutNode empty = { SUT_NODE_BYTES, .text = "" };

  if (sut_node_calls (node, "__builtin__", "bytearray") || sut_node_calls (node, "builtins", "bytearray")
      || sut_node_calls (node, "__builtin__", "bytes") || sut_node_calls (node, "builtins", "bytes"))
    node = node->args->items.length > 0 ? sut_node_get_arg (node, 0) : &empty;

  bytes->latin1 = sut_node_calls (node, "_codecs", "encode")
                  && g_strcmp0 (sut_node_get_string (sut_node_get_arg (node, 1)), "latin1") == 0;
  bytes->text = bytes->latin1 ? sut_node_get_arg (node, 0) : node;
  if (bytes->latin1)
    return sut_node_is (bytes->text, SUT_NODE_STRING);
  return sut_node_has_text (node) && node->kind >= SUT_NODE_OLD_STRING;
}

/* Returns: (transfer full) (nullable): NULL if they are far or misspelt. */
static GBytes *
load_bytes (const Bytes *bytes)
{
  const SutNode *text = bytes->text;
  g_autofree guint8 *decoded = NULL;
  gint64 size = text->length;

  if (text->text == NULL)
    return NULL;
  if (!bytes->latin1)
    return g_bytes_new (text->text, size);
  decoded = g_malloc (size + 1);
  if (sut_latin1_decode (text->text, text->length, decoded, &size) != text->length)
    return NULL;
  return g_bytes_new (decoded, size);
}

SutValue *
sut_torch_read_bytes (const SutNode *node)
{
  Bytes bytes;
  g_autoptr (GBytes) data = find_bytes (node, &bytes) ? load_bytes (&bytes) : NULL;

  if (data == NULL)
    return NULL;
  return sut_value_new_text (SUT_VALUE_BYTES,
                             g_bytes_get_size (data) > 0 ? g_bytes_get_data (data, NULL) : "",
                             (gssize) g_bytes_get_size (data));
}

/* numpy.dtype('f4', ...) has its byte order as the second item of its state. ml_dtypes gives a class. */
static SutNpyType
parse_dtype (const SutNode *node)
{
  const SutNode *first = sut_node_calls (node, "numpy", "dtype") ? sut_node_get_arg (node, 0) : NULL;
  const char *code = sut_node_is (first, SUT_NODE_GLOBAL) ? first->name : sut_node_get_string (first);
  SutNpyType type = sut_npy_type_parse (code != NULL && code[0] != 'V' ? code : "V");

  type.big_endian =
      g_strcmp0 (sut_node_get_string (sut_node_get_item (sut_node_get_state (node), 1)), ">") == 0;
  return type;
}

SutValue *
sut_torch_read_scalar (const SutNode *node)
{
  g_autoptr (GBytes) data = NULL;
  guint8 element[sizeof (gint64)];
  SutNpyType type;
  Bytes bytes;

  if (!calls_numpy (node, "scalar") || !find_bytes (sut_node_get_arg (node, 1), &bytes))
    return NULL;
  type = parse_dtype (sut_node_get_arg (node, 0));
  data = load_bytes (&bytes);
  if (type.encoding != NULL || sut_dtype_kind (type.dtype) == SUT_KIND_COMPLEX || data == NULL
      || (gint64) g_bytes_get_size (data) != type.size)
    return NULL;

  for (gint64 i = 0; i < type.size; i++)
    element[i] = ((const guint8 *) g_bytes_get_data (data, NULL))[type.big_endian ? type.size - 1 - i : i];
  return sut_value_new_element (type.dtype, element);
}

static gboolean
find_array (const SutNode *node, Array *array)
{
  const SutNode *state = sut_node_get_state (node);
  gint64 fortran = 0;

  if (calls_numpy (node, "_frombuffer"))
    {
      *array = (Array){ sut_node_get_arg (node, 2), sut_node_get_arg (node, 1), sut_node_get_arg (node, 0),
                        sut_node_get_arg (node, 4) };
      array->fortran = g_strcmp0 (sut_node_get_string (sut_node_get_arg (node, 3)), "F") == 0;
      return array->shape != NULL;
    }
  if (!calls_numpy (node, "_reconstruct") || !sut_node_get_int (sut_node_get_item (state, 3), &fortran))
    return FALSE;
  *array = (Array){ sut_node_get_item (state, 1), sut_node_get_item (state, 2), sut_node_get_item (state, 4),
                    NULL, fortran != 0 };
  return array->data != NULL;
}

gboolean
sut_torch_is_array (const SutNode *node)
{
  Array array;

  return find_array (node, &array);
}

/* Returns: (transfer full) (nullable): a source with the @size bytes at @offset. */
static SutSource *
open_bytes (const Bytes *bytes, gint64 size, gint64 *offset)
{
  const SutNode *text = bytes->text;
  g_autoptr (GBytes) data = load_bytes (bytes);

  *offset = 0;
  if (text->text != NULL)
    return data != NULL && (gint64) g_bytes_get_size (data) == size ? sut_source_new_for_bytes (data) : NULL;
  if (bytes->latin1)
    return size <= text->length
               ? sut_source_new_latin1 (text->far->source, text->far->offset, text->length, size)
               : NULL;
  *offset = text->far->offset;
  return text->length == size ? sut_source_ref (text->far->source) : NULL;
}

/* Returns: (transfer full) (nullable) */
static SutTensor *
apply_axes (SutTensor *tensor, const SutNode *node)
{
  gint64 order[SUT_MAX_RANK];
  int axes[SUT_MAX_RANK];
  guint64 seen = 0;

  if (!sut_node_has_items (node))
    return sut_tensor_ref (tensor);
  if (sut_node_get_sizes (node, order) != tensor->rank)
    return NULL;
  for (int i = 0; i < tensor->rank; i++)
    {
      if (order[i] >= tensor->rank || (seen >> order[i] & 1) != 0)
        return NULL;
      seen |= (guint64) 1 << order[i];
      axes[i] = (int) order[i];
    }
  return sut_tensor_permute (tensor, axes);
}

static SutTensor *
make_array (const Array *array)
{
  g_autoptr (SutSource) source = NULL;
  g_autoptr (SutTensor) tensor = NULL;
  SutNpyType type = parse_dtype (array->dtype);
  gint64 shape[SUT_MAX_RANK];
  int rank = sut_node_get_sizes (array->shape, shape);
  gint64 count, offset;
  Bytes bytes;

  if (!sut_shape_count (rank, shape, &count))
    return NULL;
  if (type.encoding != NULL)
    return sut_tensor_new_opaque (type.encoding, rank, shape, NULL);
  if (!find_bytes (array->data, &bytes) || (source = open_bytes (&bytes, count * type.size, &offset)) == NULL)
    return NULL;
  tensor = sut_npy_type_view (&type, source, offset, rank, shape, array->fortran);
  return tensor != NULL ? apply_axes (tensor, array->axes) : NULL;
}

SutTensor *
sut_torch_read_array (SutTorchArchive *archive, const SutNode *node, const char *key, GError **error)
{
  Array array;
  SutTensor *tensor = find_array (node, &array) ? make_array (&array) : NULL;

  if (tensor == NULL)
    sut_fail (
        error, SUT_ERROR_DAMAGED,
        _ ("%s is damaged: the bytes of the NumPy array “%s” do not fit its shape. Copy or download the "
           "file again."),
        sut_file_get_path (archive->parent.file), key);
  return tensor;
}

static SutNode *
new_encode_call (SutArena *arena, SutNode *text)
{
  return sut_node_new_call (arena, "_codecs", "encode",
                            SUT_TUPLE (arena, text, sut_node_new_string (arena, "latin1")));
}

SutNode *
sut_torch_new_bytes (SutArena *arena, const char *bytes, gsize size)
{
  g_autoptr (GString) text = sut_latin1_encode ((const guint8 *) bytes, (gint64) size);

  return new_encode_call (arena, sut_node_new_text (arena, SUT_NODE_STRING, text->str, (gssize) text->len));
}

static SutNode *
new_dtype (SutArena *arena, SutDtype dtype)
{
  const char *descr = sut_npy_type_get_descr (dtype);
  SutNode *none = sut_node_new (arena, SUT_NODE_NONE);
  SutNode *node =
      sut_node_new_call (arena, "numpy", "dtype",
                         SUT_TUPLE (arena, sut_node_new_string (arena, descr + 1),
                                    sut_node_new_bool (arena, FALSE), sut_node_new_bool (arena, TRUE)));

  sut_node_ensure_parts (arena, node)->state = SUT_TUPLE (
      arena, sut_node_new_int (arena, 3), sut_node_new_text (arena, SUT_NODE_STRING, descr, 1), none, none,
      none, sut_node_new_int (arena, -1), sut_node_new_int (arena, -1), sut_node_new_int (arena, 0));
  return node;
}

/* The tensor's elements, spelt as the bytes of @like are. They are read only when the pickle is written. */
static SutNode *
new_data (SutArena *arena, SutTensor *tensor, const SutNode *like)
{
  gboolean raw = like != NULL && (like->kind == SUT_NODE_BYTES || like->kind == SUT_NODE_BYTEARRAY);
  SutNode *text = sut_node_new (arena, raw ? like->kind : SUT_NODE_STRING);

  text->length = raw ? tensor->count * sut_dtype_size (tensor->dtype) : 0;
  text->far = sut_arena_alloc (arena, sizeof *text->far);
  text->far->tensor = tensor;
  return raw ? text : new_encode_call (arena, text);
}

SutNode *
sut_torch_new_array (SutArena *arena, SutTensor *tensor, const SutNode *like)
{
  SutNode *node = sut_node_copy (arena, like);
  SutNode *shape = sut_node_new_int_tuple (arena, tensor->shape, tensor->rank);
  SutNode *dtype = new_dtype (arena, tensor->dtype);
  Array old = { 0 };

  find_array (like, &old);
  if (calls_numpy (like, "_frombuffer"))
    node->args =
        SUT_TUPLE (arena, new_data (arena, tensor, old.data), dtype, shape, sut_node_new_string (arena, "C"));
  else
    node->parts->state = SUT_TUPLE (arena, sut_node_new_int (arena, 1), shape, dtype,
                                    sut_node_new_bool (arena, FALSE), new_data (arena, tensor, old.data));
  return node;
}
