#include <libdeflate.h>

#include "core/io/sut-workers.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-walk.h"

/* A grain of more elements than this is visited in parts. */
#define MAX_BLOCK_COUNT ((gint64) 1 << 22)
/* Beyond this many bytes a band is not held in memory, and the tensor is written by boxes instead. */
#define MAX_BAND (32 * SUT_BLOCK_SIZE)

static gint64
divide_up (gint64 a, gint64 b)
{
  return (a + b - 1) / b;
}

/* Makes @block the longest run in C order, within @bounds, of at most @elements. */
static void
fit_run (int rank, const gint64 *bounds, gint64 elements, gint64 *block)
{
  for (int axis = rank - 1; axis >= 0; axis--)
    {
      block[axis] = MAX (1, MIN (elements, bounds[axis]));
      elements = block[axis] < bounds[axis] ? 1 : elements / block[axis];
    }
}

static gint64
count_along (const SutWalk *self, int axis)
{
  return self->shape[axis] / self->tile[axis] * divide_up (self->tile[axis], self->block[axis])
         + divide_up (self->shape[axis] % self->tile[axis], self->block[axis]);
}

/* Cuts the tiles, which the caller has set, into boxes of at most @elements. */
static void
finish_walk (SutWalk *self, SutTensor *tensor, gint64 elements)
{
  self->rank = tensor->rank;
  self->block_count = 1;
  self->n_boxes = 1;
  fit_run (self->rank, self->tile, elements, self->block);
  for (int axis = 0; axis < self->rank; axis++)
    {
      self->shape[axis] = tensor->shape[axis];
      /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): fit_run () has set it */
      self->block_count *= self->block[axis];
      self->n_boxes *= count_along (self, axis);
    }
}

void
sut_walk_init (SutWalk *self, SutTensor *tensor, SutTensor *partner, gint64 elements)
{
  gint64 count = 1;

  for (int axis = 0; axis < tensor->rank; axis++)
    {
      gint64 grain = MAX (tensor->grain[axis], partner ? partner->grain[axis] : 1);

      self->tile[axis] = MAX (1, MIN (grain, tensor->shape[axis]));
      count *= self->tile[axis];
    }
  for (int axis = tensor->rank - 1; axis >= 0 && count < elements; axis--)
    {
      gint64 others = count / self->tile[axis];

      self->tile[axis] = MAX (1, MIN (self->tile[axis] * (elements / count), tensor->shape[axis]));
      count = others * self->tile[axis];
    }
  finish_walk (self, tensor, MAX (elements, MAX_BLOCK_COUNT));
}

static void
init_in_order (SutWalk *self, SutTensor *tensor, gint64 elements)
{
  for (int axis = 0; axis < tensor->rank; axis++)
    self->tile[axis] = MAX (1, tensor->shape[axis]);
  finish_walk (self, tensor, elements);
}

void
sut_walk_get_box (const SutWalk *self, gint64 index, SutBox *box)
{
  gint64 counts[SUT_MAX_RANK];
  gint64 remaining = self->n_boxes; /* boxes in the tiles that are still in question */

  box->rank = self->rank;
  for (int axis = 0; axis < self->rank; axis++)
    {
      gint64 others = remaining / count_along (self, axis);
      gint64 per_tile = others * divide_up (self->tile[axis], self->block[axis]);

      box->start[axis] = index / per_tile * self->tile[axis];
      box->size[axis] = MIN (self->tile[axis], self->shape[axis] - box->start[axis]);
      index %= per_tile;
      counts[axis] = divide_up (box->size[axis], self->block[axis]);
      remaining = others * counts[axis];
    }
  for (int axis = self->rank; axis-- > 0;)
    {
      gint64 skipped = index % counts[axis] * self->block[axis];

      index /= counts[axis];
      box->start[axis] += skipped;
      box->size[axis] = MIN (self->block[axis], box->size[axis] - skipped);
    }
}

gint64
sut_tensor_get_band (SutTensor *self)
{
  gint64 band = 1, slice = 1;
  gboolean is_split = FALSE; /* a later axis has more than one grain */

  for (int axis = self->rank - 1; axis >= 0; axis--)
    {
      if (is_split && self->grain[axis] > 1)
        band = slice * self->grain[axis];
      is_split |= self->grain[axis] < self->shape[axis];
      slice *= self->shape[axis];
    }
  return MAX (band, 1);
}

static gboolean
streams_well (SutTensor *self)
{
  return sut_tensor_get_band (self) * sut_dtype_size (self->dtype) <= MAX_BAND;
}

static gboolean
stream_in_order (SutTensor *self, SutStreamFunc func, gpointer user_data, SutJob *job, GError **error)
{
  gint64 unit = sut_dtype_size (self->dtype);
  gint64 band = sut_tensor_get_band (self);
  g_autofree void *buffer = NULL;
  SutWalk walk;
  SutBox box;

  init_in_order (&walk, self, band * MAX (1, SUT_BLOCK_SIZE / unit / band));
  buffer = g_malloc ((gsize) (walk.block_count * unit));
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      sut_walk_get_box (&walk, i, &box);
      if (!sut_tensor_read (self, &box, buffer, error)
          || !func (buffer, sut_box_count (&box) * unit, user_data, error)
          || !sut_job_advance (job, sut_box_count (&box) * unit, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_box (SutTensor *self, const SutBox *box, const guint8 *data, SutSink *sink, gint64 base, GError **error)
{
  gint64 unit = sut_dtype_size (self->dtype);
  gint64 count = sut_box_count (box), run = 1;
  gint64 strides[SUT_MAX_RANK];

  sut_shape_get_strides (self->rank, self->shape, 1, strides);
  for (int axis = self->rank - 1; axis >= 0 && run == strides[axis]; axis--)
    run *= box->size[axis];
  for (gint64 done = 0; done < count; done += run)
    if (!sut_sink_write_at (sink, base + sut_box_locate (box, strides, done) * unit, data + done * unit,
                            run * unit, error))
      return FALSE;
  return TRUE;
}

/* @weight: 1 to count the bytes as progress, else 0. */
static gboolean
write_by_boxes (SutTensor *self, SutSink *sink, SutJob *job, int weight, GError **error)
{
  gint64 unit = sut_dtype_size (self->dtype);
  gint64 base = sut_sink_get_size (sink);
  g_autofree guint8 *buffer = NULL;
  SutWalk walk;
  SutBox box;

  if (!sut_sink_skip (sink, self->count * unit, error))
    return FALSE;
  sut_walk_init (&walk, self, NULL, MAX_BAND / 2 / unit);
  buffer = g_malloc ((gsize) (walk.block_count * unit));
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      sut_walk_get_box (&walk, i, &box);
      if (!sut_tensor_read (self, &box, buffer, error) || !write_box (self, &box, buffer, sink, base, error)
          || !sut_job_advance (job, weight * sut_box_count (&box) * unit, error))
        return FALSE;
    }
  return TRUE;
}

SutSource *
sut_tensor_spill (SutTensor *self, SutJob *job, GError **error)
{
  SutSink *sink = sut_sink_new_scratch (error);

  if (!sink)
    return NULL;
  if (write_by_boxes (self, sink, job, 0, error))
    return sut_sink_finish_scratch (sink, error);
  sut_sink_discard (sink);
  return NULL;
}

gboolean
sut_tensor_stream (SutTensor *self, SutStreamFunc func, gpointer user_data, SutJob *job, GError **error)
{
  g_autoptr (SutSource) source = NULL;
  g_autoptr (SutTensor) copy = NULL;

  if (streams_well (self))
    return stream_in_order (self, func, user_data, job, error);
  source = sut_tensor_spill (self, job, error);
  if (!source)
    return FALSE;
  copy = sut_tensor_new_strided (source, 0, self->dtype, self->rank, self->shape, NULL);
  return stream_in_order (copy, func, user_data, job, error);
}

typedef struct
{
  SutSink *sink;
  guint32 *crc;
} Writing;

static gboolean
write_piece (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Writing *writing = user_data;

  if (writing->crc)
    *writing->crc = libdeflate_crc32 (*writing->crc, data, (gsize) size);
  return sut_sink_write (writing->sink, data, size, error);
}

gboolean
sut_tensor_write (SutTensor *self, SutSink *sink, guint32 *crc, SutJob *job, GError **error)
{
  Writing writing = { sink, crc };

  if (!crc && !streams_well (self))
    return write_by_boxes (self, sink, job, 1, error);
  return sut_tensor_stream (self, write_piece, &writing, job, error);
}

gboolean
sut_tensor_write_stored (SutTensor *self, SutSink *sink, SutJob *job, GError **error)
{
  if (self->encoding)
    return sut_sink_write_source (sink, self->source, 0, self->source->size, job, error);
  return sut_tensor_write (self, sink, NULL, job, error);
}

GBytes *
sut_tensor_read_all (SutTensor *self, GError **error)
{
  gsize size = (gsize) (self->count * sut_dtype_size (self->dtype));
  g_autofree void *data = g_malloc (size);
  SutBox box;

  sut_tensor_get_box (self, &box);
  if (!sut_tensor_read (self, &box, data, error))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&data), size);
}
