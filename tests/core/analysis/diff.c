#include "core/analysis/sut-diff.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

#define LENGTH 1000

static SutCheckpoint *
make_checkpoint (void)
{
  g_autoptr (SutStructure) structure = sut_structure_alloc (sizeof (SutStructure), NULL, NULL, NULL);

  return sut_checkpoint_new (structure);
}

static SutTensor *
make_filled (double value)
{
  return sut_tensor_new_filled (SUT_DTYPE_FLOAT32, 1, (gint64[]){ LENGTH }, value);
}

static SutTensor *
make_opaque (const char *bytes)
{
  g_autoptr (GBytes) held = g_bytes_new (bytes, strlen (bytes));
  g_autoptr (SutSource) source = sut_source_new_for_bytes (held);

  return sut_tensor_new_opaque ("str", 0, NULL, *bytes != '\0' ? source : NULL);
}

/* Takes over @tensor. */
static void
add (SutCheckpoint *checkpoint, const char *key, SutTensor *tensor)
{
  sut_checkpoint_add_stored (checkpoint, sut_path_new_nested (key), tensor, NULL, NULL);
}

static void
assert_statuses (SutDiff *diff, const char *wanted)
{
  g_autoptr (GString) found = g_string_new (NULL);

  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    g_string_append_printf (found, "%s%s:%s", i > 0 ? " " : "", sut_diff_get_pair (diff, i)->key,
                            sut_diff_status_name (sut_diff_get_result (diff, i)->status));
  g_assert_cmpstr (found->str, ==, wanted);
}

static void
test_pairs (void)
{
  g_autoptr (SutCheckpoint) a = make_checkpoint ();
  g_autoptr (SutCheckpoint) b = make_checkpoint ();
  g_autoptr (SutDiff) diff = NULL;

  add (a, "x/w", make_filled (1));
  add (a, "v", make_filled (1));
  add (a, "gone", make_filled (1));
  add (a, "kind", make_filled (1));
  sut_checkpoint_add_stored (a, sut_path_new_flat ("step"), NULL, sut_value_new_int (1), NULL);
  add (b, "new", make_filled (1));
  add (b, "v", make_filled (1));
  sut_checkpoint_add_stored (b, sut_path_new_flat ("x/w"), make_filled (3), NULL, NULL);
  sut_checkpoint_add_stored (b, sut_path_new_flat ("kind"), NULL, sut_value_new_int (1), NULL);
  sut_checkpoint_add_stored (b, sut_path_new_flat ("step"), NULL, sut_value_new_int (2), NULL);

  diff = sut_diff_new (a, b, NULL);
  assert_statuses (diff, "x/w:pending v:pending gone:only_a kind:shape step:changed new:only_b");
  g_assert_true (sut_diff_run_pair (diff, 1, NULL, NULL));
  assert_statuses (diff, "x/w:pending v:same gone:only_a kind:shape step:changed new:only_b");
  g_assert_true (sut_diff_run (diff, NULL, NULL));
  assert_statuses (diff, "x/w:changed v:same gone:only_a kind:shape step:changed new:only_b");
  g_assert_cmpuint (sut_diff_count (diff, SUT_DIFF_CHANGED), ==, 2);
  g_assert_cmpuint (sut_diff_count (diff, SUT_DIFF_PENDING), ==, 0);
  g_assert_cmpfloat (sut_diff_get_result (diff, 0)->rel_l2, ==, 2);
}

static void
test_ties_are_read_once (void)
{
  g_autoptr (SutCheckpoint) a = make_checkpoint ();
  g_autoptr (SutCheckpoint) b = make_checkpoint ();
  g_autoptr (SutTensor) tied_a = make_filled (1);
  g_autoptr (SutTensor) tied_b = make_filled (2);
  g_autoptr (SutJob) job = sut_job_new (NULL);
  g_autoptr (SutDiff) diff = NULL;
  gint64 done, total;

  add (a, "in", sut_tensor_ref (tied_a));
  add (a, "out", sut_tensor_ref (tied_a));
  add (a, "shared", sut_tensor_ref (tied_a));
  add (b, "in", sut_tensor_ref (tied_b));
  add (b, "out", sut_tensor_ref (tied_b));
  add (b, "shared", sut_tensor_ref (tied_a));

  diff = sut_diff_new (a, b, NULL);
  g_assert_true (sut_diff_run (diff, job, NULL));
  assert_statuses (diff, "in:changed out:changed shared:same");
  g_assert_cmpuint (sut_diff_count (diff, SUT_DIFF_CHANGED), ==, 2);
  sut_job_get_progress (job, &done, &total);
  g_assert_cmpint (done, ==, 2 * sut_tensor_get_size (tied_a));
  g_assert_cmpint (total, ==, done);
}

static void
test_opaque (void)
{
  g_autoptr (SutCheckpoint) a = make_checkpoint ();
  g_autoptr (SutCheckpoint) b = make_checkpoint ();
  g_autoptr (SutDiff) diff = NULL;

  add (a, "p", make_opaque ("cat"));
  add (b, "p", make_opaque ("cat"));
  add (a, "q", make_opaque ("cat"));
  add (b, "q", make_opaque ("dog"));
  add (a, "r", make_opaque (""));
  add (b, "r", make_opaque (""));

  diff = sut_diff_new (a, b, NULL);
  g_assert_true (sut_diff_run (diff, NULL, NULL));
  assert_statuses (diff, "p:same q:changed r:opaque");
  g_assert_false (sut_diff_get_result (diff, 1)->has_figures);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/diff/pairs", test_pairs);
  g_test_add_func ("/diff/ties-are-read-once", test_ties_are_read_once);
  g_test_add_func ("/diff/opaque", test_opaque);
  return g_test_run ();
}
