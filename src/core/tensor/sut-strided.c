#include "core/tensor/sut-strided.h"
#include "core/io/sut-workers.h"
#include "core/tensor/sut-copy.h"

/* Reading over a gap this small is cheaper than a second read. */
#define BRIDGED_GAP (4 * SUT_KIB)

typedef struct
{
  SutTensor parent;
  gint64 offset;
  gint64 strides[];
} Strided;

/* Returns: the bytes from the first element to the end of the last. */
static gint64
measure_span (const SutCopyAxis *axes, int rank, gint64 unit, gboolean *is_dense)
{
  gint64 span = unit;

  *is_dense = TRUE;
  for (int i = rank - 1; i >= 0; i--)
    {
      *is_dense &= axes[i].size == 1 || axes[i].in_stride - span <= BRIDGED_GAP;
      span += (axes[i].size - 1) * axes[i].in_stride;
    }
  return span;
}

/* @axes are in the order of the file. */
static gboolean
read_axes (SutSource *source, gint64 offset, SutCopyAxis *axes, int rank, gint64 unit, guint8 *out,
           GError **error)
{
  gboolean is_dense;
  gint64 span = measure_span (axes, rank, unit, &is_dense);
  gint64 size, part = 1;
  gboolean done = TRUE;

  if (rank == 0 || (rank == 1 && axes[0].in_stride == unit && axes[0].out_stride == unit))
    return sut_source_read (source, offset, out, span, error);
  if (is_dense && span <= SUT_BLOCK_SIZE)
    {
      g_autofree guint8 *buffer = g_malloc ((gsize) span);

      if (!sut_source_read (source, offset, buffer, span, error))
        return FALSE;
      sut_copy_strided (axes, rank, unit, buffer, out);
      return TRUE;
    }

  size = axes[0].size;
  if (is_dense)
    part = CLAMP (SUT_BLOCK_SIZE / axes[0].in_stride, 1, (size + 1) / 2);
  for (gint64 i = 0; done && i < size; i += part)
    {
      int skipped = part == 1;

      axes[0].size = MIN (part, size - i);
      done = read_axes (source, offset + i * axes[0].in_stride, axes + skipped, rank - skipped, unit,
                        out + i * axes[0].out_stride, error);
    }
  axes[0].size = size;
  return done;
}

/* Scattering each run as it arrives would miss the cache on every element, so the box is read as it lies and
 * then reordered. */
static gboolean
read_reordered (SutSource *source, gint64 offset, SutCopyAxis *axes, int rank, gint64 unit, void *out,
                GError **error)
{
  SutCopyAxis packed[SUT_MAX_RANK];
  g_autofree guint8 *buffer = NULL;
  gint64 size = unit;

  for (int i = rank - 1; i >= 0; i--)
    {
      packed[i] = (SutCopyAxis){ axes[i].size, axes[i].in_stride, size };
      axes[i].in_stride = size;
      size *= axes[i].size;
    }
  buffer = g_malloc ((gsize) size);
  if (!read_axes (source, offset, packed, sut_copy_simplify (packed, rank), unit, buffer, error))
    return FALSE;
  sut_copy_strided (axes, rank, unit, buffer, out);
  return TRUE;
}

static gboolean
strided_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Strided *self = (Strided *) tensor;
  gint64 unit = sut_dtype_size (tensor->dtype);
  gint64 offset = self->offset;
  gint64 out_strides[SUT_MAX_RANK];
  SutCopyAxis axes[SUT_MAX_RANK];
  int rank;

  sut_shape_get_strides (box->rank, box->size, unit, out_strides);
  for (int axis = 0; axis < box->rank; axis++)
    {
      axes[axis] = (SutCopyAxis){ box->size[axis], self->strides[axis] * unit, out_strides[axis] };
      offset += box->start[axis] * axes[axis].in_stride;
    }
  rank = sut_copy_simplify (axes, box->rank);
  if (rank > 1 && axes[rank - 1].out_stride != unit)
    return read_reordered (tensor->source, offset, axes, rank, unit, out, error);
  return read_axes (tensor->source, offset, axes, rank, unit, out, error);
}

static const SutTensorClass strided_class = { .read = strided_read };

static gboolean
fits (SutSource *source, gint64 offset, gint64 unit, int rank, const gint64 *shape, const gint64 *strides)
{
  gint64 room;

  if (offset < 0 || offset > source->size)
    return FALSE;
  room = (source->size - offset) / unit - 1;
  for (int axis = 0; axis < rank && room >= 0; axis++)
    {
      if (shape[axis] == 1)
        continue;
      if (strides[axis] < 0 || strides[axis] > room / (shape[axis] - 1))
        return FALSE;
      room -= strides[axis] * (shape[axis] - 1);
    }
  return room >= 0;
}

SutTensor *
sut_tensor_new_strided (SutSource *source, gint64 offset, SutDtype dtype, int rank, const gint64 *shape,
                        const gint64 *strides)
{
  gint64 packed[SUT_MAX_RANK];
  gint64 count;
  Strided *self;

  if (!sut_shape_count (rank, shape, &count))
    return NULL;
  sut_shape_get_strides (rank, shape, 1, packed);
  if (!strides || count == 0)
    strides = packed;
  if (count > 0 && !fits (source, offset, sut_dtype_size (dtype), rank, shape, strides))
    return NULL;

  self = sut_tensor_alloc (&strided_class, sizeof *self + (gsize) rank * sizeof (gint64), dtype, rank, shape);
  self->parent.source = sut_source_ref (source);
  self->offset = CLAMP (offset, 0, source->size);
  /* A stride that is never taken has not been checked, so it is replaced. */
  for (int axis = 0; axis < rank; axis++)
    self->strides[axis] = shape[axis] == 1 ? packed[axis] : strides[axis];
  sut_tensor_set_grain_for_strides (&self->parent, self->strides);
  return &self->parent;
}

SutTensor *
sut_tensor_new_for_data (SutDtype dtype, int rank, const gint64 *shape, const void *data)
{
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (SutSource) source = NULL;
  gint64 count;

  if (!sut_shape_count (rank, shape, &count))
    return NULL;
  bytes = g_bytes_new (data, (gsize) (count * sut_dtype_size (dtype)));
  source = sut_source_new_for_bytes (bytes);
  return sut_tensor_new_strided (source, 0, dtype, rank, shape, NULL);
}

gboolean
sut_tensor_get_layout (SutTensor *self, gint64 *offset, const gint64 **strides)
{
  if (self->klass != &strided_class)
    return FALSE;
  *offset = ((Strided *) self)->offset;
  *strides = ((Strided *) self)->strides;
  return TRUE;
}
