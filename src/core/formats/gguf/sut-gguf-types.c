#include "core/formats/gguf/sut-gguf-types.h"
#include "core/formats/gguf/sut-gguf-blocks.h"
#include "core/formats/sut-adapt.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

#define MAX_BLOCK_COUNT 256
#define UNKNOWN_PREFIX "ggml_type_"

static const SutGgmlType types[] = {
  { 0, NULL, SUT_DTYPE_FLOAT32, 1, 4 },
  { 1, NULL, SUT_DTYPE_FLOAT16, 1, 2 },
  { 24, NULL, SUT_DTYPE_INT8, 1, 1 },
  { 25, NULL, SUT_DTYPE_INT16, 1, 2 },
  { 26, NULL, SUT_DTYPE_INT32, 1, 4 },
  { 27, NULL, SUT_DTYPE_INT64, 1, 8 },
  { 28, NULL, SUT_DTYPE_FLOAT64, 1, 8 },
  { 30, NULL, SUT_DTYPE_BFLOAT16, 1, 2 },
  { 2, "q4_0", SUT_DTYPE_FLOAT32, 32, 18, sut_decode_q4_0 },
  { 3, "q4_1", SUT_DTYPE_FLOAT32, 32, 20, sut_decode_q4_1 },
  { 6, "q5_0", SUT_DTYPE_FLOAT32, 32, 22, sut_decode_q5_0 },
  { 7, "q5_1", SUT_DTYPE_FLOAT32, 32, 24, sut_decode_q5_1 },
  { 8, "q8_0", SUT_DTYPE_FLOAT32, 32, 34, sut_decode_q8_0 },
  { 10, "q2_k", SUT_DTYPE_FLOAT32, 256, 84, sut_decode_q2_k },
  { 11, "q3_k", SUT_DTYPE_FLOAT32, 256, 110, sut_decode_q3_k },
  { 12, "q4_k", SUT_DTYPE_FLOAT32, 256, 144, sut_decode_q4_k },
  { 13, "q5_k", SUT_DTYPE_FLOAT32, 256, 176, sut_decode_q5_k },
  { 14, "q6_k", SUT_DTYPE_FLOAT32, 256, 210, sut_decode_q6_k },
  { 15, "q8_k", SUT_DTYPE_FLOAT32, 256, 292, sut_decode_q8_k },
  { 20, "iq4_nl", SUT_DTYPE_FLOAT32, 32, 18, sut_decode_iq4_nl },
  { 16, "iq2_xxs", SUT_DTYPE_FLOAT32, 256, 66 },
  { 17, "iq2_xs", SUT_DTYPE_FLOAT32, 256, 74 },
  { 18, "iq3_xxs", SUT_DTYPE_FLOAT32, 256, 98 },
  { 19, "iq1_s", SUT_DTYPE_FLOAT32, 256, 50 },
  { 21, "iq3_s", SUT_DTYPE_FLOAT32, 256, 110 },
  { 22, "iq2_s", SUT_DTYPE_FLOAT32, 256, 82 },
  { 23, "iq4_xs", SUT_DTYPE_FLOAT32, 256, 136 },
  { 29, "iq1_m", SUT_DTYPE_FLOAT32, 256, 56 },
  { 34, "tq1_0", SUT_DTYPE_FLOAT32, 256, 54 },
  { 35, "tq2_0", SUT_DTYPE_FLOAT32, 256, 66 },
  { 39, "mxfp4", SUT_DTYPE_FLOAT32, 32, 17 },
  { 40, "nvfp4", SUT_DTYPE_FLOAT32, 64, 36 },
  { 41, "q1_0", SUT_DTYPE_FLOAT32, 128, 18 },
};

const SutGgmlType *
sut_ggml_type_find (guint32 id)
{
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].id == id)
      return &types[i];
  return NULL;
}

gboolean
sut_ggml_type_of_tensor (SutTensor *tensor, guint32 *id)
{
  if (tensor->encoding && g_str_has_prefix (tensor->encoding, UNKNOWN_PREFIX))
    {
      *id = (guint32) g_ascii_strtoull (tensor->encoding + strlen (UNKNOWN_PREFIX), NULL, 10);
      return tensor->source != NULL;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_strcmp0 (types[i].name, tensor->encoding) == 0
        && (tensor->encoding ? tensor->source != NULL : types[i].dtype == tensor->dtype))
      {
        *id = types[i].id;
        return TRUE;
      }
  return FALSE;
}

guint32
sut_ggml_list_dtypes (void)
{
  guint32 dtypes = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    dtypes |= SUT_BIT (types[i].dtype);
  return dtypes;
}

/* Its one input is the blocks as uint8, in the same shape but for the last axis. */
typedef struct
{
  SutTensor parent;
  const SutGgmlType *type;
} Quantised;

static gboolean
quantised_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  const SutGgmlType *type = ((Quantised *) tensor)->type;
  int last = box->rank - 1;
  gint64 start = box->start[last], end = start + box->size[last];
  gint64 first = start / type->block_count, n_blocks = (end - 1) / type->block_count + 1 - first;
  g_autofree guint8 *bytes = NULL;
  float values[MAX_BLOCK_COUNT];
  guint8 *next = out;
  SutBox blocks = *box;

  blocks.start[last] = first * type->block_size;
  blocks.size[last] = n_blocks * type->block_size;
  bytes = g_malloc ((gsize) sut_box_count (&blocks));
  if (!sut_tensor_read (g_ptr_array_index (tensor->inputs, 0), &blocks, bytes, error))
    return FALSE;

  for (gint64 i = 0, count = sut_box_count (&blocks) / type->block_size; i < count; i++)
    {
      gint64 base = (first + i % n_blocks) * type->block_count;
      gint64 from = MAX (start - base, 0);
      gsize size = (gsize) (MIN (end - base, type->block_count) - from) * sizeof (float);

      type->decode (bytes + i * type->block_size, values);
      memcpy (next, values + from, size);
      next += size;
    }
  return TRUE;
}

typedef struct
{
  SutSource parent;
  SutTensor *bytes; /* of rank 1 */
} TensorSource;

static gboolean
tensor_source_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  return sut_tensor_read (((TensorSource *) source)->bytes, &(SutBox){ 1, { offset }, { size } }, buffer,
                          error);
}

static void
tensor_source_finalize (SutSource *source)
{
  sut_tensor_unref (((TensorSource *) source)->bytes);
}

static SutTensor *quantised_new (const SutGgmlType *type, SutTensor *blocks);

static SutTensor *
quantised_pick_rows (SutTensor *tensor, int axis, const gint64 *indices, gint64 count)
{
  g_autoptr (SutTensor) blocks =
      sut_tensor_gather (g_ptr_array_index (tensor->inputs, 0), axis, indices, count);

  return quantised_new (((Quantised *) tensor)->type, blocks);
}

static SutTensor *
quantised_new (const SutGgmlType *type, SutTensor *blocks)
{
  static const SutTensorClass klass = { .read = quantised_read, .pick_rows = quantised_pick_rows };
  static const SutTensorClass undecoded_class = { .pick_rows = quantised_pick_rows };
  static const SutSourceClass source_class = { .read = tensor_source_read,
                                               .finalize = tensor_source_finalize };
  TensorSource *source = sut_source_alloc (&source_class, sizeof *source, blocks->count, NULL);
  int last = blocks->rank - 1;
  gint64 shape[SUT_MAX_RANK];
  Quantised *self;

  source->bytes = sut_tensor_reshape (blocks, 1, &blocks->count);
  memcpy (shape, blocks->shape, (gsize) blocks->rank * sizeof *shape);
  shape[last] = blocks->shape[last] / type->block_size * type->block_count;
  self = type->decode
             ? sut_tensor_alloc (&klass, sizeof *self, SUT_DTYPE_FLOAT32, blocks->rank, shape)
             : sut_tensor_alloc (&undecoded_class, sizeof *self, SUT_DTYPE_UINT8, blocks->rank, shape);
  self->type = type;
  self->parent.encoding = g_strdup (type->name);
  self->parent.source = &source->parent;
  sut_tensor_add_input (&self->parent, blocks);
  return &self->parent;
}

SutTensor *
sut_ggml_tensor_new (guint32 id, int rank, const gint64 *shape, SutSource *bytes)
{
  const SutGgmlType *type = sut_ggml_type_find (id);
  g_autofree char *unknown = type ? NULL : g_strdup_printf (UNKNOWN_PREFIX "%u", id);
  g_autoptr (SutTensor) blocks = NULL;
  gint64 stored[SUT_MAX_RANK];

  if (type && !type->name)
    return sut_tensor_new_strided (bytes, 0, type->dtype, rank, shape, NULL);
  if (type)
    {
      memcpy (stored, shape, (gsize) rank * sizeof *shape);
      stored[rank - 1] = shape[rank - 1] / type->block_count * type->block_size;
      blocks = sut_tensor_new_strided (bytes, 0, SUT_DTYPE_UINT8, rank, stored, NULL);
    }
  return blocks ? quantised_new (type, blocks) : sut_tensor_new_opaque (unknown, rank, shape, bytes);
}
