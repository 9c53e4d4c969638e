#include "core/analysis/match/sut-layout.h"

#include <string.h>

SutSizes
sut_sizes_of (const SutTensor *tensor)
{
  SutSizes sizes = { tensor->rank, { 0 } };

  if (tensor->rank > SUT_LAYOUT_MAX_RANK)
    return (SutSizes){ 1, { tensor->count } };
  for (int i = 0; i < tensor->rank; i++)
    sizes.size[i] = tensor->shape[i];
  return sizes;
}

gint64
sut_sizes_count (const SutSizes *self)
{
  guint64 count = 1;

  for (int i = 0; i < self->rank; i++)
    count *= (guint64) self->size[i];
  return (gint64) count;
}

static SutSizes
squeeze (const SutSizes *self)
{
  SutSizes result = { 0 };

  for (int i = 0; i < self->rank; i++)
    if (self->size[i] != 1)
      result.size[result.rank++] = self->size[i];
  return result;
}

int
sut_sizes_count_long_axes (const SutSizes *self)
{
  return squeeze (self).rank;
}

gboolean
sut_sizes_have (const SutSizes *self, gint64 size)
{
  for (int i = 0; i < self->rank; i++)
    if (self->size[i] == size)
      return TRUE;
  return FALSE;
}

guint
sut_sizes_hash (gconstpointer self)
{
  const SutSizes *sizes = self;
  guint hash = (guint) sizes->rank;

  for (int i = 0; i < sizes->rank; i++)
    hash = hash * 1000003U + (guint) sizes->size[i];
  return hash;
}

gboolean
sut_sizes_equal (gconstpointer self, gconstpointer other)
{
  const SutSizes *a = self, *b = other;

  return a->rank == b->rank && memcmp (a->size, b->size, (gsize) a->rank * sizeof (gint64)) == 0;
}

/* Whether joining neighbouring axes of @fine gives @coarse. Both have as many elements, and more than none.
 */
static gboolean
joins_into (const SutSizes *fine, const SutSizes *coarse)
{
  int next = 0;

  for (int i = 0; i < coarse->rank; i++)
    {
      gint64 size = 1;

      while (size < coarse->size[i] && next < fine->rank)
        size *= fine->size[next++];
      if (size != coarse->size[i])
        return FALSE;
    }
  return TRUE;
}

void
sut_layout_init (SutLayout *self, const SutSizes *shape)
{
  self->shape = *shape;
  self->n_moves = 0;
}

static void
reshape (SutLayout *self, const SutSizes *shape)
{
  if (!sut_sizes_equal (&self->shape, shape))
    self->moves[self->n_moves++] = (SutMove){ SUT_MOVE_RESHAPE, *shape, self->shape };
  self->shape = *shape;
}

static SutSizes
permuted (const SutSizes *shape, const SutSizes *axes)
{
  SutSizes result = { axes->rank, { 0 } };

  for (int i = 0; i < axes->rank; i++)
    result.size[i] = shape->size[axes->size[i]];
  return result;
}

static void
permute (SutLayout *self, const SutSizes *axes)
{
  self->moves[self->n_moves++] = (SutMove){ SUT_MOVE_PERMUTE, *axes, self->shape };
  self->shape = permuted (&self->shape, axes);
}

static int
get_turned_axis (SutTurn turn, int rank, int axis)
{
  switch (turn)
    {
    case SUT_TURN_FROM_KERNEL:
      return axis < 2 ? rank - 1 - axis : axis - 2;
    case SUT_TURN_TO_KERNEL:
      return axis < rank - 2 ? axis + 2 : rank - 1 - axis;
    case SUT_TURN_DEPTHWISE:
      return (axis + rank - 2) % rank;
    case SUT_TURN_CHANNELS_LAST:
      return axis == 0 ? 0 : axis % (rank - 1) + 1;
    default:
      return axis == 0 ? 0 : (axis + rank - 3) % (rank - 1) + 1;
    }
}

static gboolean
fit_convolution (SutLayout *self, const SutSizes *wanted, SutTurn turn)
{
  SutSizes axes = { wanted->rank, { 0 } }, result;

  for (int i = 0; i < axes.rank; i++)
    axes.size[i] = get_turned_axis (turn, axes.rank, i);
  result = permuted (&self->shape, &axes);
  if (!sut_sizes_equal (&result, wanted))
    return FALSE;
  permute (self, &axes);
  return TRUE;
}

/* One of the two is a matrix. The other may have an axis for the heads, or axes of length 1. */
static gboolean
fit_matrix (SutLayout *self, const SutSizes *wanted)
{
  static const SutSizes swap = { 2, { 1, 0 } };
  gboolean from_matrix = self->shape.rank == 2;
  SutSizes turned = permuted (from_matrix ? &self->shape : wanted, &swap);

  if (!joins_into (from_matrix ? wanted : &self->shape, &turned))
    return FALSE;
  if (!from_matrix)
    reshape (self, &turned);
  permute (self, &swap);
  reshape (self, wanted);
  return TRUE;
}

gboolean
sut_layout_fit (SutLayout *self, const SutSizes *wanted, SutTurn turn)
{
  SutSizes from = squeeze (&self->shape), to = squeeze (wanted);
  gint64 count = sut_sizes_count (wanted);

  if (turn == SUT_TURN_NONE && sut_sizes_equal (&self->shape, wanted))
    return TRUE;
  if (count == 0 || count != sut_sizes_count (&self->shape) || wanted->rank == 0)
    return FALSE;
  if (turn == SUT_TURN_NONE)
    {
      if (!joins_into (&from, &to) && !joins_into (&to, &from))
        return FALSE;
      reshape (self, wanted);
      return TRUE;
    }
  if (from.rank < 2 || to.rank < 2)
    return FALSE;
  if (self->shape.rank == 2 || wanted->rank == 2)
    return fit_matrix (self, wanted);
  return self->shape.rank == wanted->rank && fit_convolution (self, wanted, turn);
}

gboolean
sut_layout_fit_heads (SutLayout *self, const SutSizes *wanted, gboolean inputs_first)
{
  SutSizes axes = inputs_first ? (SutSizes){ 3, { 1, 0, 2 } } : (SutSizes){ 3, { 0, 2, 1 } };
  gboolean from_matrix = self->shape.rank == 2;
  const SutSizes *matrix = from_matrix ? &self->shape : wanted, *heads = from_matrix ? wanted : &self->shape;
  SutSizes parted;

  if (matrix->rank != 2 || heads->rank != 3 || heads->size[1] != matrix->size[!inputs_first]
      || sut_sizes_count (heads) != sut_sizes_count (matrix))
    return FALSE;
  parted = permuted (heads, &axes);
  if (from_matrix)
    reshape (self, &parted);
  permute (self, &axes);
  reshape (self, wanted);
  return TRUE;
}

gboolean
sut_layout_reorder_heads (SutLayout *self, gint64 head_size, gboolean back)
{
  SutSizes shape = self->shape;

  if (shape.rank < 1 || shape.rank > 2 || head_size < 4 || head_size % 2 != 0 || shape.size[0] == 0
      || shape.size[0] % head_size != 0)
    return FALSE;
  self->moves[self->n_moves++] =
      (SutMove){ back ? SUT_MOVE_UNROTARY : SUT_MOVE_ROTARY, { 1, { shape.size[0] / head_size } }, shape };
  return TRUE;
}

gboolean
sut_layout_gather_heads (SutLayout *self, int axis, gint64 head_size, gboolean back)
{
  SutSizes shape = self->shape, parted = { 0 }, axes = { shape.rank + 2, { 0, 1, 2, 3 } };

  if (shape.rank > 2 || axis >= shape.rank || shape.size[axis] % 3 != 0 || shape.size[axis] / 3 <= head_size
      || shape.size[axis] / 3 % head_size != 0 || self->n_moves + 3 > SUT_LAYOUT_MAX_MOVES)
    return FALSE;
  for (int i = 0; i < shape.rank; i++)
    {
      if (i == axis)
        {
          parted.size[parted.rank + back] = shape.size[axis] / 3 / head_size;
          parted.size[parted.rank + !back] = 3;
          parted.rank += 2;
        }
      parted.size[parted.rank++] = i == axis ? head_size : shape.size[i];
    }
  axes.size[axis] = axis + 1;
  axes.size[axis + 1] = axis;
  reshape (self, &parted);
  permute (self, &axes);
  reshape (self, &shape);
  return TRUE;
}

static SutSizes
prepend (const SutSizes *self, gint64 first, gint64 shift)
{
  SutSizes result = { self->rank + 1, { first } };

  for (int i = 0; i < self->rank; i++)
    result.size[i + 1] = self->size[i] + shift;
  return result;
}

/* A reshape right before it would be in vain. */
static void
end_with_shape (SutLayout *self, const SutSizes *shape)
{
  if (self->n_moves > 0 && self->moves[self->n_moves - 1].kind == SUT_MOVE_RESHAPE)
    self->shape = self->moves[--self->n_moves].before;
  reshape (self, shape);
}

void
sut_layout_add_axis (SutLayout *self)
{
  SutSizes shape = prepend (&self->shape, 1, 0);

  end_with_shape (self, &shape);
}

void
sut_layout_repeat (SutLayout *self, gint64 count)
{
  SutSizes joined = self->shape;

  for (guint i = 0; i < self->n_moves; i++)
    {
      SutMove *move = &self->moves[i];

      move->before = prepend (&move->before, count, 0);
      move->values =
          move->kind == SUT_MOVE_PERMUTE ? prepend (&move->values, 0, 1) : prepend (&move->values, count, 0);
    }
  self->shape = prepend (&self->shape, count, 0);
  joined.size[0] *= count;
  end_with_shape (self, &joined);
}

static gint64
trace_permute (const SutMove *move, gint64 index)
{
  gint64 strides[SUT_LAYOUT_MAX_RANK];
  gint64 origin = 0;

  sut_shape_get_strides (move->before.rank, move->before.size, 1, strides);
  for (int i = move->values.rank; i-- > 0;)
    {
      gint64 axis = move->values.size[i];

      origin += index % move->before.size[axis] * strides[axis];
      index /= move->before.size[axis];
    }
  return origin;
}

static gint64
trace_rotary (const SutMove *move, gint64 index)
{
  gint64 width = move->before.rank == 2 ? move->before.size[1] : 1;
  gint64 head_size = move->before.size[0] / move->values.size[0];
  gint64 row = index / width % head_size;
  gint64 half = head_size / 2;
  gint64 origin = move->kind == SUT_MOVE_ROTARY ? row % half * 2 + row / half : row % 2 * half + row / 2;

  return index + (origin - row) * width;
}

gint64
sut_layout_trace (const SutLayout *self, gint64 index)
{
  for (guint i = self->n_moves; i-- > 0;)
    if (self->moves[i].kind == SUT_MOVE_PERMUTE)
      index = trace_permute (&self->moves[i], index);
    else if (self->moves[i].kind != SUT_MOVE_RESHAPE)
      index = trace_rotary (&self->moves[i], index);
  return index;
}

static char *
dup_word (const SutMove *move)
{
  static const char *const names[] = { "reshape", "permute", "rotary", "unrotary" };
  GString *word;

  if (move->kind == SUT_MOVE_PERMUTE && move->values.rank == 2)
    return g_strdup ("transpose");
  word = g_string_new (names[move->kind]);
  for (int i = 0; i < move->values.rank; i++)
    g_string_append_printf (word, "%c%" G_GINT64_FORMAT, i == 0 ? '=' : ',', move->values.size[i]);
  return g_string_free (word, FALSE);
}

GStrv
sut_layout_dup_words (const SutLayout *self)
{
  GStrv words = g_new0 (char *, self->n_moves + 1);

  for (guint i = 0; i < self->n_moves; i++)
    words[i] = dup_word (&self->moves[i]);
  return words;
}

gboolean
sut_layout_has_same_moves (const SutLayout *self, const SutLayout *other)
{
  for (guint i = 0; i < self->n_moves && self->n_moves == other->n_moves; i++)
    if (self->moves[i].kind != other->moves[i].kind
        || !sut_sizes_equal (&self->moves[i].values, &other->moves[i].values))
      return FALSE;
  return self->n_moves == other->n_moves;
}
