#include "core/steps/sut-account.h"
#include "core/steps/sut-recipe.h"

#include <glib/gstdio.h>
#include <string.h>

static SutHistory *
push (SutHistory *history, const char *text, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (char **line = lines; *line; line++)
    g_ptr_array_add (steps, sut_step_parse (*line, g_test_get_dir (G_TEST_DIST), NULL));
  return sut_history_push (history, steps, NULL, error);
}

static SutHistory *
edit_sample (const char *text)
{
  g_autoptr (SutModel) model =
      sut_model_open (g_test_get_filename (G_TEST_DIST, "data/sample/base", NULL), NULL, NULL, NULL);
  g_autoptr (SutHistory) empty = sut_history_new (model);
  SutHistory *history = push (empty, text, NULL);

  g_assert_nonnull (history);
  return history;
}

static gboolean
has_key (SutHistory *history, const char *key)
{
  return sut_checkpoint_lookup (sut_history_get_current (history)->model->checkpoint, key) != NULL;
}

static void
test_undo (void)
{
  g_autoptr (SutHistory) both = edit_sample ("rename shared a\nrename a b");
  g_autoptr (SutHistory) undone = sut_history_move (both, 1);
  g_autoptr (SutHistory) redone = sut_history_move (undone, 2);
  g_autoptr (SutHistory) branched = push (undone, "rename a c", NULL);

  g_assert_true (has_key (undone, "a.weight"));
  g_assert_true (sut_history_get_current (redone) == sut_history_get_current (both));
  g_assert_true (has_key (branched, "c.weight"));
  g_assert_cmpuint (sut_history_get_length (branched), ==, 2);
  g_assert_true (has_key (both, "b.weight"));
}

static void
test_push_is_all_or_none (void)
{
  g_autoptr (SutHistory) history = edit_sample ("rename shared a");
  g_autoptr (GError) error = NULL;

  g_assert_null (push (history, "rename a b\ndrop nothing", &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_NOT_FOUND);
  g_assert_nonnull (strstr (error->message, "drop nothing"));
  g_assert_true (has_key (history, "a.weight"));
}

static void
test_replace (void)
{
  g_autoptr (SutHistory) history = edit_sample ("rename shared a\nrename a b\ndrop encoder");
  g_autoptr (SutHistory) broken = sut_history_splice (history, 0, 1, &(GPtrArray){ 0 }, NULL, NULL);
  g_autoptr (SutStep) step = sut_step_parse ("rename shared c", NULL, NULL);
  g_autoptr (SutHistory) mended =
      sut_history_splice (broken, 0, 1, &(GPtrArray){ (gpointer *) &step, 1 }, NULL, NULL);

  g_assert_error (sut_history_get_error (broken, 0), SUT_ERROR, SUT_ERROR_NOT_FOUND);
  g_assert_true (has_key (broken, "shared.weight"));
  g_assert_false (has_key (broken, "encoder.final_layer_norm.weight"));
  g_assert_false (sut_history_check_finished (broken, NULL));
  g_assert_true (has_key (mended, "c.weight"));
  g_assert_true (sut_history_check_finished (mended, NULL));
}

static void
test_cancel (void)
{
  g_autoptr (SutHistory) history = edit_sample ("drop decoder\ncast '*' float16");
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (SutJob) job = sut_job_new (cancellable);
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_null (sut_history_splice (history, 0, 1, &(GPtrArray){ 0 }, job, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void
test_links_leave_earlier_states_alone (void)
{
  g_autoptr (SutHistory) history = edit_sample ("template data/sample/base\nlink --same\nunlink '*'");

  g_assert_null (sut_links_get (sut_history_get_state (history, 1)->links, 0));
  g_assert_nonnull (sut_links_get (sut_history_get_state (history, 2)->links, 0));
  g_assert_null (sut_links_get (sut_history_get_state (history, 3)->links, 0));
}

static void
test_recipe (void)
{
  g_autoptr (SutHistory) all = edit_sample ("rename shared $'a\\nb #'\ndrop encoder");
  g_autoptr (SutHistory) history = sut_history_move (all, 1);
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "a.recipe", NULL);
  g_autofree char *text = NULL;
  g_autoptr (GPtrArray) steps = NULL;

  g_assert_true (sut_recipe_save (history, path, FALSE, NULL));
  g_assert_false (sut_recipe_save (history, path, FALSE, NULL));
  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  g_assert_cmpstr (text, ==, "# suture recipe 1\nrename shared $'a\\nb #'\n");
  steps = sut_recipe_load (path, NULL);
  g_assert_cmpuint (steps->len, ==, 1);
  g_assert_cmpstr (sut_step_get (steps->pdata[0], "to"), ==, "a\nb #");
  g_remove (path);
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/history/undo", test_undo);
  g_test_add_func ("/history/push-is-all-or-none", test_push_is_all_or_none);
  g_test_add_func ("/history/replace", test_replace);
  g_test_add_func ("/history/cancel", test_cancel);
  g_test_add_func ("/history/links-leave-earlier-states-alone", test_links_leave_earlier_states_alone);
  g_test_add_func ("/history/recipe", test_recipe);
  return g_test_run ();
}
