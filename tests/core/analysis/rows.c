#include "core/analysis/sut-neighbours.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#include <math.h>

static const float values[][2] = { { 2, 0 }, { 0, 5 }, { 3, 4 }, { 0, 0 }, { -1, 0 }, { NAN, 1 }, { 9, 0 } };

/* The rows of @values, lying along @axis. */
static SutTensor *
new_table (int axis)
{
  g_autoptr (SutTensor) table = sut_tensor_new_for_data (SUT_DTYPE_FLOAT32, 2, (gint64[]){ 7, 2 }, values);

  return sut_tensor_permute (table, (int[]){ axis, 1 - axis });
}

static void
test_neighbours (gconstpointer data)
{
  int axis = GPOINTER_TO_INT (data);
  g_autoptr (SutTensor) table = new_table (axis);
  g_autoptr (GArray) all = sut_neighbours_find (table, axis, 6, 0, 10, NULL, NULL);
  g_autoptr (GArray) nearest = sut_neighbours_find (table, axis, 7, 0, 1, NULL, NULL);
  const SutNeighbour wanted[] = { { 2, 0.6 }, { 1, 0 }, { 4, -1 } };

  g_assert_cmpuint (all->len, ==, G_N_ELEMENTS (wanted));
  for (guint i = 0; i < all->len; i++)
    {
      g_assert_cmpint (g_array_index (all, SutNeighbour, i).row, ==, wanted[i].row);
      g_assert_cmpfloat_with_epsilon (g_array_index (all, SutNeighbour, i).cosine, wanted[i].cosine, 1e-12);
    }
  g_assert_cmpuint (nearest->len, ==, 1);
  g_assert_cmpint (g_array_index (nearest, SutNeighbour, 0).row, ==, 6);
  g_assert_null (sut_neighbours_find (table, axis, 6, 6, 1, NULL, NULL));
}

static void
test_average (gconstpointer data)
{
  int axis = GPOINTER_TO_INT (data);
  g_autoptr (SutTensor) table = new_table (axis);
  g_autoptr (SutTensor) means = sut_tensor_average (table, axis, (gint64[]){ 0, 2, 3, 5 }, 3);
  g_autoptr (SutTensor) later = sut_tensor_slice (means, axis, 1, 2, 1);
  g_autoptr (SutTensor) by_row = sut_tensor_permute (later, (int[]){ axis, 1 - axis });
  g_autoptr (GBytes) bytes = sut_tensor_read_all (by_row, NULL);
  const float wanted[] = { 3, 4, -0.5F, 0 };

  g_assert_cmpmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), wanted, sizeof wanted);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/neighbours/rows", GINT_TO_POINTER (0), test_neighbours);
  g_test_add_data_func ("/neighbours/columns", GINT_TO_POINTER (1), test_neighbours);
  g_test_add_data_func ("/average/rows", GINT_TO_POINTER (0), test_average);
  g_test_add_data_func ("/average/columns", GINT_TO_POINTER (1), test_average);
  return g_test_run ();
}
