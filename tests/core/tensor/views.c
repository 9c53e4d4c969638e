/* Random chains of views against the same operations done element by element. */
#include <math.h>

#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#define MAX_RANK 6

/* A tensor and the values that it must have. */
typedef struct
{
  SutTensor *tensor;
  gint32 *values;
} Pair;

static void
pair_set (Pair *pair, SutTensor *tensor, gint32 *values)
{
  g_clear_pointer (&pair->tensor, sut_tensor_unref);
  g_free (pair->values);
  *pair = (Pair){ tensor, values };
}

static void
pair_init (Pair *pair, int rank, const gint64 *shape)
{
  gint64 count;
  gint32 *values;

  g_assert_true (sut_shape_count (rank, shape, &count));
  values = g_new0 (gint32, (gsize) count);
  for (gint64 i = 0; i < count; i++)
    values[i] = (gint32) i;
  pair_set (pair, sut_tensor_new_for_data (SUT_DTYPE_INT32, rank, shape, values), values);
}

/* Makes @result the pair's tensor. Its axis i is the old axis @axes[i], picked by @indices along @picked. */
static void
follow (Pair *pair, SutTensor *result, const int *axes, int picked, const gint64 *indices)
{
  gint32 *values = g_new (gint32, (gsize) result->count);
  gint64 strides[MAX_RANK];

  sut_shape_get_strides (pair->tensor->rank, pair->tensor->shape, 1, strides);
  for (gint64 i = 0; i < result->count; i++)
    {
      gint64 rest = i, from = 0;

      for (int axis = result->rank - 1; axis >= 0; rest /= result->shape[axis--])
        {
          gint64 at = rest % result->shape[axis];

          from += (axis == picked ? indices[at] : at) * strides[axes ? axes[axis] : axis];
        }
      values[i] = pair->values[from];
    }
  pair_set (pair, result, values);
}

static void
keep_values (Pair *pair, SutTensor *result)
{
  pair_set (pair, result, g_steal_pointer (&pair->values));
}

static gint64
below (GRand *random, gint64 end)
{
  return g_rand_int_range (random, 0, (gint32) end);
}

static void
pick_at_random (Pair *pair, GRand *random)
{
  SutTensor *input = pair->tensor;
  int axis = (int) below (random, input->rank);
  gint64 length = input->shape[axis], start = below (random, length) / 4, step = 1 + below (random, 3);
  gint64 count = (length - start + step - 1) / step;
  g_autofree gint64 *indices = g_new (gint64, (gsize) (2 * length));
  gint64 kind = below (random, 3);

  if (kind == 0)
    {
      for (gint64 i = 0; i < count; i++)
        indices[i] = start + i * step;
      follow (pair, sut_tensor_slice (input, axis, start, count, step), NULL, axis, indices);
    }
  else if (kind == 1)
    {
      for (gint64 i = 0; i < count; i++)
        indices[i] = below (random, length);
      follow (pair, sut_tensor_gather (input, axis, indices, count), NULL, axis, indices);
    }
  else
    {
      g_autoptr (SutTensor) head = sut_tensor_slice (input, axis, 0, start, 1);

      for (gint64 i = 0; i < length + start; i++)
        indices[i] = i < start ? i : i - start;
      follow (pair, sut_tensor_concat ((SutTensor *[]){ head, input }, 2, axis), NULL, axis, indices);
    }
}

static void
permute_at_random (Pair *pair, GRand *random)
{
  int axes[MAX_RANK] = { 0 };

  for (int axis = 0; axis < pair->tensor->rank; axis++)
    {
      gint64 other = below (random, axis + 1);

      axes[axis] = axes[other];
      axes[other] = axis;
    }
  follow (pair, sut_tensor_permute (pair->tensor, axes), axes, -1, NULL);
}

static void
reshape_at_random (Pair *pair, GRand *random)
{
  gint64 shape[MAX_RANK] = { 1, 1, 1, 1, 1, 1 };
  int rank = 1 + (int) below (random, 4);
  gint64 rest = pair->tensor->count;

  for (gint64 factor = 2; rest > 1; factor++)
    for (; rest % factor == 0; rest /= factor)
      shape[below (random, rank)] *= factor;
  keep_values (pair, sut_tensor_reshape (pair->tensor, rank, shape));
}

static void
check_box (Pair *pair, const SutBox *box)
{
  g_autofree gint32 *read = g_new (gint32, (gsize) sut_box_count (box));
  gint64 strides[MAX_RANK];

  sut_shape_get_strides (pair->tensor->rank, pair->tensor->shape, 1, strides);
  g_assert_true (sut_tensor_read (pair->tensor, box, read, NULL));
  for (gint64 i = 0, count = sut_box_count (box); i < count; i++)
    g_assert_cmpint (read[i], ==, pair->values[sut_box_locate (box, strides, i)]);
}

static gboolean
compare_piece (const void *data, gint64 size, gpointer cursor, GError **error)
{
  g_assert_cmpmem (data, size, *(guint8 **) cursor, size);
  *(guint8 **) cursor += size;
  return TRUE;
}

static void
check_stream (Pair *pair)
{
  gint32 *cursor = pair->values;

  g_assert_true (sut_tensor_stream (pair->tensor, compare_piece, (gpointer) &cursor, NULL, NULL));
  g_assert_cmpint (cursor - pair->values, ==, pair->tensor->count);
}

static void
check_walk (Pair *pair, gint64 elements)
{
  g_autofree guint8 *visits = g_malloc0 ((gsize) pair->tensor->count);
  gint64 strides[MAX_RANK];
  SutWalk walk;
  SutBox box;

  sut_shape_get_strides (pair->tensor->rank, pair->tensor->shape, 1, strides);
  sut_walk_init (&walk, pair->tensor, NULL, elements);
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      sut_walk_get_box (&walk, i, &box);
      g_assert_cmpint (sut_box_count (&box), >, 0);
      g_assert_cmpint (sut_box_count (&box), <=, walk.block_count);
      for (gint64 k = 0, count = sut_box_count (&box); k < count; k++)
        visits[sut_box_locate (&box, strides, k)]++;
    }
  for (gint64 i = 0; i < pair->tensor->count; i++)
    g_assert_cmpint (visits[i], ==, 1);
}

static void
run_chain (GRand *random, gint64 count)
{
  Pair pair = { 0 };
  SutBox box;

  pair_init (&pair, 1, &count);
  reshape_at_random (&pair, random);
  for (gint64 steps = 1 + below (random, 5); steps > 0; steps--)
    {
      gint64 kind = below (random, 6);

      if (kind == 0)
        keep_values (&pair, sut_tensor_alias (pair.tensor));
      else
        (kind == 1 ? reshape_at_random : kind < 4 ? permute_at_random : pick_at_random) (&pair, random);
    }
  box.rank = pair.tensor->rank;
  for (int axis = 0; axis < box.rank; axis++)
    {
      box.start[axis] = below (random, pair.tensor->shape[axis]);
      box.size[axis] = 1 + below (random, pair.tensor->shape[axis] - box.start[axis]);
    }
  check_box (&pair, &box);
  check_stream (&pair);
  check_walk (&pair, 1 + below (random, 5000));
  pair_set (&pair, NULL, NULL);
}

static void
test_random_chains (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 2000; i++)
    run_chain (random, i % 100 == 0 ? 907200 : i % 2 ? 5040 : 36);
}

/* Too wide to be read in C order through memory: it is written by boxes, and reshaped through a spill. */
static void
test_large_transpose (void)
{
  Pair pair = { 0 };

  pair_init (&pair, 2, (gint64[]){ 9001, 1100 });
  keep_values (&pair, sut_tensor_alias (pair.tensor));
  follow (&pair, sut_tensor_permute (pair.tensor, (int[]){ 1, 0 }), (int[]){ 1, 0 }, -1, NULL);
  g_assert_cmpint (sut_tensor_get_band (pair.tensor), ==, (gint64) 1024 * 9001);
  check_stream (&pair);
  keep_values (&pair, sut_tensor_reshape (pair.tensor, 2, (gint64[]){ 90010, 110 }));
  check_stream (&pair);

  /* Grains too large for one box, which do not divide the shape. */
  pair.tensor->grain[0] = 61000;
  pair.tensor->grain[1] = 80;
  check_walk (&pair, 1000);
  pair_set (&pair, NULL, NULL);
}

static void
test_views_outside_the_source (void)
{
  g_autoptr (GBytes) bytes = g_bytes_new_take (g_malloc0 (24), 24);
  g_autoptr (SutSource) source = sut_source_new_for_bytes (bytes);
  g_autoptr (SutTensor) fitting =
      sut_tensor_new_strided (source, 4, SUT_DTYPE_INT32, 2, (gint64[]){ 9, 3 }, (gint64[]){ 0, 2 });

  g_assert_nonnull (fitting);
  g_assert_null (
      sut_tensor_new_strided (source, 5, SUT_DTYPE_INT32, 2, (gint64[]){ 9, 3 }, (gint64[]){ 0, 2 }));
  g_assert_null (
      sut_tensor_new_strided (source, 0, SUT_DTYPE_INT32, 1, (gint64[]){ 5 }, (gint64[]){ G_MAXINT64 / 2 }));
  g_assert_null (
      sut_tensor_new_strided (source, 0, SUT_DTYPE_INT32, 2, (gint64[]){ 1LL << 32, 1LL << 32 }, NULL));
}

static void
test_normal (void)
{
  const gint64 shape[] = { 500, 400 };
  g_autoptr (SutTensor) tensor = sut_tensor_new_normal (SUT_DTYPE_FLOAT64, 2, shape, 3, 2, 7, "key");
  g_autoptr (SutTensor) other = sut_tensor_new_normal (SUT_DTYPE_FLOAT64, 2, shape, 3, 2, 7, "kez");
  g_autoptr (GBytes) bytes = sut_tensor_read_all (tensor, NULL);
  const double *values = g_bytes_get_data (bytes, NULL);
  SutBox box = { 2, { 123, 45 }, { 1, 1 } };
  double sum = 0, squares = 0, within_one = 0, one;

  for (gint64 i = 0; i < tensor->count; i++)
    {
      sum += values[i];
      squares += (values[i] - 3) * (values[i] - 3);
      within_one += fabs (values[i] - 3) < 2;
    }
  g_assert_cmpfloat_with_epsilon (sum / 200000, 3, 0.02);
  g_assert_cmpfloat_with_epsilon (sqrt (squares / 200000), 2, 0.02);
  g_assert_cmpfloat_with_epsilon (within_one / 200000, 0.6827, 0.005);

  g_assert_true (sut_tensor_read (tensor, &box, &one, NULL));
  g_assert_cmpfloat (one, ==, values[123 * 400 + 45]);
  /* Stored recipes depend on this value. */
  g_assert_cmpfloat_with_epsilon (one, 3.47805315, 1e-8);
  g_assert_true (sut_tensor_read (other, &box, &one, NULL));
  g_assert_cmpfloat (one, !=, values[123 * 400 + 45]);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/views/random-chains", test_random_chains);
  g_test_add_func ("/views/large-transpose", test_large_transpose);
  g_test_add_func ("/views/outside-the-source", test_views_outside_the_source);
  g_test_add_func ("/views/normal", test_normal);
  return g_test_run ();
}
