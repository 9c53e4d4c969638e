/* Fails the first call that changes the disk, then the second, and so on; and kills the process at each. */
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/io/sut-disk.h"
#include "core/io/sut-output.h"
#include "core/io/sut-stage.h"

typedef struct
{
  const char *name;
  SutOutputFlags flags;
  gboolean has_exchange; /* else the disk behaves like NFS */
  const char *before;
  const char *after;
} Case;

static const char old_folder[] = "out/ out/a=old out/notes/ out/notes/mine=kept out/stale=old ";
static const char new_folder[] = "out/ out/a=new out/notes/ out/notes/mine=kept out/sub/ out/sub/b=new ";

static const Case cases[] = {
  { "new-file", SUT_OUTPUT_FILE, TRUE, "", "out=new " },
  { "new-file-nfs", SUT_OUTPUT_FILE, FALSE, "", "out=new " },
  { "replace-file", SUT_OUTPUT_REPLACE, TRUE, "out=old ", "out=new " },
  { "new-folder", SUT_OUTPUT_FOLDER, TRUE, "", "out/ out/a=new out/sub/ out/sub/b=new " },
  { "replace-folder", SUT_OUTPUT_FOLDER | SUT_OUTPUT_REPLACE, TRUE, old_folder, new_folder },
  { "replace-folder-nfs", SUT_OUTPUT_FOLDER | SUT_OUTPUT_REPLACE, FALSE, old_folder, new_folder },
};

static const Case *current;
static int calls_left;
static gboolean kills;

static int
inject (const char *call)
{
  if (!current->has_exchange && g_str_equal (call, "renameat2"))
    return EINVAL;
  if (calls_left-- != 0)
    return 0;
  if (kills)
    _exit (9);
  return EIO;
}

static char *
dup_path (const char *name)
{
  return g_build_filename (g_get_user_data_dir (), name, NULL);
}

static void
lay_out (const char *description)
{
  g_auto (GStrv) items = g_strsplit (description, " ", -1);

  sut_disk_remove_tree (g_get_user_data_dir ());
  g_mkdir_with_parents (g_get_user_data_dir (), 0700);
  for (guint i = 0; items[i] && *items[i]; i++)
    {
      g_auto (GStrv) halves = g_strsplit (items[i], "=", 2);
      g_autofree char *path = dup_path (halves[0]);

      if (halves[1])
        g_file_set_contents_full (path, halves[1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
      else
        g_mkdir_with_parents (path, 0700);
    }
}

static GString *
describe (const char *folder, GString *description)
{
  g_autofree char *path = dup_path (folder);
  g_auto (GStrv) names = sut_file_list_folder (path, NULL);

  for (guint i = 0; names[i]; i++)
    {
      g_autofree char *name = g_build_filename (folder, names[i], NULL);
      g_autofree char *child = dup_path (name);
      g_autofree char *text = NULL;

      if (g_file_get_contents (child, &text, NULL, NULL))
        g_string_append_printf (description, "%s=%s ", name, text);
      else
        {
          g_string_append_printf (description, "%s/ ", name);
          describe (name, description);
        }
    }
  return description;
}

static gboolean
is_stale (const char *name, gpointer data)
{
  return g_str_equal (name, "stale");
}

static gboolean
save (SutOutputFlags flags, GError **error)
{
  g_autofree char *path = dup_path ("out");
  g_autoptr (SutOutput) output = sut_output_begin (path, flags, 0, error);

  return output && sut_output_add_bytes (output, "a", "new", 3, error)
         && (!(flags & SUT_OUTPUT_FOLDER) || sut_output_add_bytes (output, "sub/b", "new", 3, error))
         && sut_output_commit (output, is_stale, NULL, error);
}

static GString *
sweep_and_describe (void)
{
  sut_disk_set_hook (NULL);
  sut_stage_sweep (g_get_user_data_dir ());
  return describe ("", g_string_new (NULL));
}

static void
test_each_failure (gconstpointer data)
{
  int failures = 0;

  current = data;
  kills = FALSE;
  calls_left = -1;
  for (int call = 0; calls_left < 0; call++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (GString) found = NULL;
      gboolean saved;

      lay_out (current->before);
      calls_left = call;
      sut_disk_set_hook (inject);
      saved = save (current->flags, &error);
      found = sweep_and_describe ();
      g_assert_cmpstr (found->str, ==, saved ? current->after : current->before);
      g_assert_true (saved == (error == NULL));
      failures += !saved;
    }
  g_assert_cmpint (failures, >=, 5);
}

static void
test_each_kill (gconstpointer data)
{
  int status = 1;

  current = data;
  kills = TRUE;
  for (calls_left = 0; status != 0; calls_left++)
    {
      g_autoptr (GString) found = NULL;
      pid_t child;

      lay_out (current->before);
      child = fork ();
      if (child == 0)
        {
          sut_disk_set_hook (inject);
          _exit (!save (current->flags, NULL));
        }
      waitpid (child, &status, 0);
      g_assert_true (WIFEXITED (status) && WEXITSTATUS (status) != 1);
      found = sweep_and_describe ();
      if (status == 0 || !g_str_equal (found->str, current->before))
        g_assert_cmpstr (found->str, ==, current->after);
    }
}

static void
test_never_replaces_unasked (void)
{
  g_autofree char *path = dup_path ("out");
  g_autoptr (GError) error = NULL;
  g_autoptr (SutOutput) slower = NULL;
  g_autoptr (GString) found = NULL;

  lay_out ("");
  slower = sut_output_begin (path, SUT_OUTPUT_FILE, 0, NULL);
  g_assert_true (sut_output_add_bytes (slower, "", "late", 4, NULL));
  g_assert_false (save (SUT_OUTPUT_FILE, NULL));
  g_assert_true (g_file_set_contents (path, "new", -1, NULL));
  g_assert_false (sut_output_commit (slower, NULL, NULL, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_EXISTS);
  g_clear_pointer (&slower, sut_output_free);
  g_assert_false (save (SUT_OUTPUT_FILE, NULL));
  found = describe ("", g_string_new (NULL));
  g_assert_cmpstr (found->str, ==, "out=new ");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *failing = g_strconcat ("/output/each-failure/", cases[i].name, NULL);
      g_autofree char *killing = g_strconcat ("/output/each-kill/", cases[i].name, NULL);

      g_test_add_data_func (failing, &cases[i], test_each_failure);
      g_test_add_data_func (killing, &cases[i], test_each_kill);
    }
  g_test_add_func ("/output/never-replaces-unasked", test_never_replaces_unasked);
  return g_test_run ();
}
