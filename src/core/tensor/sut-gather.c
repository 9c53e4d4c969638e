#include "core/io/sut-workers.h"
#include "core/tensor/sut-view-private.h"

/* The most of the input that is held at once in order to pick from it. */
#define MAX_SPAN (8 * SUT_BLOCK_SIZE)
/* Reading over a gap this small is cheaper than a second read. */
#define BRIDGED_GAP (8 * SUT_KIB)

typedef struct
{
  SutTensor parent;
  int axis;
  gint64 *indices;
} Gather;

typedef struct
{
  gint64 index; /* in the input */
  gint64 place; /* in the box */
} Pick;

static int
compare_picks (const void *a, const void *b)
{
  gint64 x = ((const Pick *) a)->index, y = ((const Pick *) b)->index;

  return (x > y) - (x < y);
}

G_ALWAYS_INLINE static inline void
scatter (const Pick *picks, gint64 count, gint64 first, gint64 inner, const guint8 *in, guint8 *out)
{
  for (gint64 i = 0; i < count; i++)
    memcpy (out + picks[i].place * inner, in + (picks[i].index - first) * inner, (gsize) inner);
}

/* Reads the input from @first to @last at once, and hands out the @picks that lie there. */
static gboolean
read_span (Gather *self, const SutBox *box, const Pick *picks, gint64 count, gint64 first, gint64 last,
           guint8 *out, GError **error)
{
  SutAxisLayout layout = _sut_view_get_axis_layout (&self->parent, box, self->axis);
  g_autofree guint8 *buffer = NULL;
  SutBox span = *box;

  span.start[self->axis] = first;
  span.size[self->axis] = last - first + 1;
  if (count == 1 && first == last && layout.outer == 1)
    return sut_tensor_read (_sut_view_get_input (&self->parent, 0), &span, out + picks->place * layout.inner,
                            error);
  buffer = _sut_view_read_new (_sut_view_get_input (&self->parent, 0), &span, error);
  if (!buffer)
    return FALSE;
  for (gint64 block = 0; block < layout.outer; block++)
    {
      const guint8 *from = buffer + block * span.size[self->axis] * layout.inner;
      guint8 *to = out + block * box->size[self->axis] * layout.inner;

      /* A constant size makes each memcpy one move. */
      if (layout.inner == 2)
        scatter (picks, count, first, 2, from, to);
      else if (layout.inner == 4)
        scatter (picks, count, first, 4, from, to);
      else
        scatter (picks, count, first, layout.inner, from, to);
    }
  return TRUE;
}

static gboolean
gather_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  Gather *self = (Gather *) tensor;
  SutAxisLayout layout = _sut_view_get_axis_layout (tensor, box, self->axis);
  gint64 count = box->size[self->axis];
  gint64 max_span = MAX (1, MAX_SPAN / (layout.outer * layout.inner));
  gint64 max_gap = 1 + BRIDGED_GAP / layout.inner;
  g_autofree Pick *picks = g_new (Pick, (gsize) count);
  gint64 first = G_MAXINT64, last = 0;

  for (gint64 i = 0; i < count; i++)
    {
      picks[i] = (Pick){ self->indices[box->start[self->axis] + i], i };
      first = MIN (first, picks[i].index);
      last = MAX (last, picks[i].index);
    }
  if (last - first < MIN (max_span, count * max_gap))
    return read_span (self, box, picks, count, first, last, out, error);

  qsort (picks, (gsize) count, sizeof *picks, compare_picks);
  for (gint64 start = 0, end = 1; start < count; start = end++)
    {
      while (end < count && picks[end].index - picks[end - 1].index <= max_gap
             && picks[end].index - picks[start].index < max_span)
        end++;
      if (!read_span (self, box, picks + start, end - start, picks[start].index, picks[end - 1].index, out,
                      error))
        return FALSE;
    }
  return TRUE;
}

static void
gather_finalize (SutTensor *tensor)
{
  g_free (((Gather *) tensor)->indices);
}

SutTensor *
sut_tensor_gather (SutTensor *input, int axis, const gint64 *indices, gint64 count)
{
  static const SutTensorClass klass = { .read = gather_read, .finalize = gather_finalize };
  gint64 shape[SUT_MAX_RANK];
  gint64 slice = 1;
  Gather *self;

  if (input->klass->pick_rows && axis < input->rank - 1)
    return input->klass->pick_rows (input, axis, indices, count);
  _sut_view_resize_axis (input, axis, count, shape);
  self = _sut_view_alloc (&klass, sizeof *self, input, input->dtype, shape);
  self->axis = axis;
  self->indices = g_memdup2 (indices, (gsize) count * sizeof *indices);

  /* Where the axis is the one that runs along the file, picking is cheap only from all of it at once. */
  for (int after = axis + 1; after < input->rank; after++)
    slice *= input->grain[after];
  if (slice == 1 && input->grain[axis] > 1)
    self->parent.grain[axis] = MAX (count, 1);
  return &self->parent;
}
