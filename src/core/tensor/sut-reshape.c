#include "core/io/sut-workers.h"
#include "core/tensor/sut-copy.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-view-private.h"
#include "core/tensor/sut-walk.h"

/* The most of the input that is held at once in order to pick from it. */
#define MAX_SPAN (16 * SUT_BLOCK_SIZE)
/* Each spill holds a descriptor and disk space, so only the latest few are kept. */
#define N_SPILLS 4

typedef struct
{
  SutTensor parent;
  gboolean spills; /* reading the input in C order would read it many times over */
  GMutex spilling;
} Reshape;

static GMutex spills_lock;
static guint next_spill;
static struct
{
  Reshape *owner;
  SutTensor *copy;
} spills[N_SPILLS];

/* Reads @count elements from @first on, in C order, as the few boxes that they make up. */
static gboolean
read_flat (SutTensor *input, gint64 first, gint64 count, guint8 *out, GError **error)
{
  gint64 strides[SUT_MAX_RANK];
  SutBox box = { .rank = input->rank };

  sut_shape_get_strides (input->rank, input->shape, 1, strides);
  while (count > 0)
    {
      gint64 taken;

      for (int axis = 0; axis < input->rank; axis++)
        {
          gboolean is_aligned = first % strides[axis] == 0 && count >= strides[axis];

          box.start[axis] = first / strides[axis] % input->shape[axis];
          box.size[axis] = is_aligned ? MIN (input->shape[axis] - box.start[axis], count / strides[axis]) : 1;
        }
      if (!sut_tensor_read (input, &box, out, error))
        return FALSE;
      taken = sut_box_count (&box);
      first += taken;
      count -= taken;
      out += taken * sut_dtype_size (input->dtype);
    }
  return TRUE;
}

static gboolean read_from_input (SutTensor *self, const SutBox *box, guint8 *out, GError **error);

static gboolean
read_halves (SutTensor *self, const SutBox *box, guint8 *out, GError **error)
{
  SutBox half = *box;
  int axis = 0;

  while (box->size[axis] == 1)
    axis++;
  half.size[axis] /= 2;
  if (!read_from_input (self, &half, out, error))
    return FALSE;
  out += sut_box_count (&half) * sut_dtype_size (self->dtype);
  half.start[axis] += half.size[axis];
  half.size[axis] = box->size[axis] - half.size[axis];
  return read_from_input (self, &half, out, error);
}

static gboolean
read_from_input (SutTensor *self, const SutBox *box, guint8 *out, GError **error)
{
  gint64 unit = sut_dtype_size (self->dtype);
  gint64 strides[SUT_MAX_RANK], out_strides[SUT_MAX_RANK];
  SutCopyAxis axes[SUT_MAX_RANK];
  g_autofree guint8 *buffer = NULL;
  gint64 count = sut_box_count (box), first = 0, span = 1;

  sut_shape_get_strides (self->rank, self->shape, 1, strides);
  sut_shape_get_strides (self->rank, box->size, unit, out_strides);
  for (int axis = 0; axis < self->rank; axis++)
    {
      first += box->start[axis] * strides[axis];
      span += (box->size[axis] - 1) * strides[axis];
      axes[axis] = (SutCopyAxis){ box->size[axis], strides[axis] * unit, out_strides[axis] };
    }
  if (span == count)
    return read_flat (_sut_view_get_input (self, 0), first, count, out, error);
  if (span * unit > MAX_SPAN || span > 16 * count + 4096)
    return read_halves (self, box, out, error);

  buffer = g_malloc ((gsize) (span * unit));
  if (!read_flat (_sut_view_get_input (self, 0), first, span, buffer, error))
    return FALSE;
  sut_copy_strided (axes, self->rank, unit, buffer, out);
  return TRUE;
}

/* Returns: (transfer full) (nullable): @self's spill, which stays listed unless @forget is set. */
static SutTensor *
find_spill (Reshape *self, gboolean forget)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&spills_lock);

  for (guint i = 0; i < N_SPILLS; i++)
    if (spills[i].owner == self)
      {
        spills[i].owner = forget ? NULL : self;
        return forget ? g_steal_pointer (&spills[i].copy) : sut_tensor_ref (spills[i].copy);
      }
  return NULL;
}

static SutTensor *
ensure_spill (Reshape *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->spilling);
  g_autoptr (SutTensor) evicted = NULL;
  g_autoptr (SutSource) source = NULL;
  SutTensor *copy = find_spill (self, FALSE);

  if (copy)
    return copy;
  source = sut_tensor_spill (_sut_view_get_input (&self->parent, 0), NULL, error);
  if (!source)
    return NULL;
  copy = sut_tensor_new_strided (source, 0, self->parent.dtype, self->parent.rank, self->parent.shape, NULL);

  g_mutex_lock (&spills_lock);
  next_spill = (next_spill + 1) % N_SPILLS;
  evicted = spills[next_spill].copy;
  spills[next_spill].owner = self;
  spills[next_spill].copy = sut_tensor_ref (copy);
  g_mutex_unlock (&spills_lock);
  return copy;
}

static gboolean
reshape_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  g_autoptr (SutTensor) copy = NULL;

  if (!((Reshape *) tensor)->spills)
    return read_from_input (tensor, box, out, error);
  copy = ensure_spill ((Reshape *) tensor, error);
  return copy && sut_tensor_read (copy, box, out, error);
}

static void
reshape_finalize (SutTensor *tensor)
{
  g_autoptr (SutTensor) copy = find_spill ((Reshape *) tensor, TRUE);

  g_mutex_clear (&((Reshape *) tensor)->spilling);
}

/* Finds strides for @shape over the same bytes, which works unless an axis spans two that do not run on. */
static gboolean
fold_strides (SutTensor *input, const gint64 *strides, int rank, const gint64 *shape, gint64 *folded)
{
  gint64 left = 1, stride = 1; /* of the input's run that is being shared out */
  int next = input->rank - 1;

  for (int axis = rank - 1; axis >= 0; axis--)
    {
      for (; left % shape[axis] != 0; next--)
        {
          if (left == 1)
            stride = strides[next];
          else if (input->shape[next] > 1 && strides[next] != stride * left)
            return FALSE;
          left *= input->shape[next];
        }
      folded[axis] = stride;
      stride *= shape[axis];
      left /= shape[axis];
    }
  return TRUE;
}

SutTensor *
sut_tensor_reshape (SutTensor *input, int rank, const gint64 *shape)
{
  static const SutTensorClass klass = { .read = reshape_read, .finalize = reshape_finalize };
  gint64 band = sut_tensor_get_band (input);
  gint64 folded[SUT_MAX_RANK];
  const gint64 *strides;
  gint64 offset;
  Reshape *self;

  if (input->count > 0 && sut_tensor_get_layout (input, &offset, &strides)
      && fold_strides (input, strides, rank, shape, folded))
    return sut_tensor_new_strided (input->source, offset, input->dtype, rank, shape, folded);

  self = sut_tensor_alloc (&klass, sizeof *self, input->dtype, rank, shape);
  sut_tensor_add_input (&self->parent, input);
  g_mutex_init (&self->spilling);
  self->spills = band * sut_dtype_size (input->dtype) > MAX_SPAN;
  for (int axis = rank - 1; axis >= 0 && !self->spills && band > 1; axis--)
    {
      self->parent.grain[axis] = MAX (self->parent.grain[axis], MIN (shape[axis], band));
      band = (band + self->parent.grain[axis] - 1) / self->parent.grain[axis];
    }
  return &self->parent;
}
