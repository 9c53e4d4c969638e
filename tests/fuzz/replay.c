/* Runs each file of findings/TARGET through that target, with any compiler. */
#include "fuzz.h"

static void
replay (gconstpointer data)
{
  const FuzzTarget *target = data;
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "tests/fuzz/findings", target->name, NULL);
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  fuzz_run (target, (const guint8 *) "", 0);
  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      g_autofree char *input = NULL;
      gsize size;

      g_test_message ("%s", path);
      g_assert_true (g_file_get_contents (path, &input, &size, NULL));
      fuzz_run (target, (const guint8 *) input, size);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  fuzz_init ();
  for (const FuzzTarget *target = fuzz_targets; target->name; target++)
    {
      g_autofree char *name = g_strconcat ("/fuzz/", target->name, NULL);

      g_test_add_data_func (name, target, replay);
    }
  return g_test_run ();
}
