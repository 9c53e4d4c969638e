#include <glib/gstdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/io/sut-source.h"
#include "core/io/sut-workers.h"

#define N_FILES 600

static char *
make_file (const char *name, const char *text)
{
  char *path = g_build_filename (g_get_user_data_dir (), name, NULL);

  g_mkdir_with_parents (g_get_user_data_dir (), 0700);
  g_assert_true (g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}

static gboolean
read_own_number (gint64 index, int worker, gpointer files, GError **error)
{
  gint64 number = index * 7 % N_FILES;
  g_autoptr (GBytes) bytes = sut_file_read_all (g_ptr_array_index ((GPtrArray *) files, number), 16, error);

  return bytes && g_ascii_strtoll (g_bytes_get_data (bytes, NULL), NULL, 10) == number;
}

static void
test_more_files_than_descriptors (void)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_file_unref);
  g_autoptr (GError) error = NULL;
  struct rlimit limit;

  g_assert_cmpint (getrlimit (RLIMIT_NOFILE, &limit), ==, 0);
  limit.rlim_cur = 128;
  g_assert_cmpint (setrlimit (RLIMIT_NOFILE, &limit), ==, 0);
  for (int i = 0; i < N_FILES; i++)
    {
      g_autofree char *number = g_strdup_printf ("%d", i);
      g_autofree char *path = make_file (number, number);

      g_ptr_array_add (files, sut_file_open (path, &error));
      g_assert_no_error (error);
    }
  g_assert_true (sut_workers_run ((gint64) 5 * N_FILES, read_own_number, files, NULL, &error));

  /* File 0 has lost its descriptor by now, so it must be found again by its path. */
  for (int i = 1; i < 100; i++)
    g_assert_true (read_own_number (i, 0, files, NULL));
  g_unlink (sut_file_get_path (g_ptr_array_index (files, 0)));
  g_assert_false (read_own_number (0, 0, files, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_CHANGED);
}

static void
test_overwrite_is_noticed (void)
{
  g_autofree char *path = make_file ("weights", "old bytes");
  g_autoptr (SutFile) file = sut_file_open (path, NULL);
  g_autoptr (GError) error = NULL;
  char buffer[3];

  g_assert_true (sut_file_read (file, 0, buffer, 3, NULL));
  g_free (make_file ("weights", "newer bytes"));
  g_assert_false (sut_file_read (file, 0, buffer, 3, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_CHANGED);
  g_assert_false (sut_file_check (file, NULL));
}

static void
test_checksum (void)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static ("123456789", 9);
  g_autoptr (SutSource) plain = sut_source_new_for_bytes (bytes);
  g_autoptr (SutSource) good = sut_source_new_checked (plain, 0xCBF43926, "good");
  g_autoptr (SutSource) bad = sut_source_new_checked (plain, 0xCBF43927, "bad");
  g_autoptr (GError) error = NULL;
  char buffer[9];

  g_assert_true (sut_source_read (good, 0, buffer, 4, NULL));
  g_assert_true (sut_source_read (good, 6, buffer, 3, NULL));
  g_assert_true (sut_source_verify (good, NULL, NULL));
  g_assert_true (sut_source_read (bad, 6, buffer, 3, NULL));
  g_assert_false (sut_source_verify (bad, NULL, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_DAMAGED);
}

static void
test_paths (void)
{
  g_autofree char *marker = make_file ("marker", "");
  g_autofree char *real = g_build_filename (g_get_user_data_dir (), "deep", "real", NULL);
  g_autofree char *link = g_build_filename (g_get_user_data_dir (), "link", NULL);
  g_autofree char *through = NULL;
  g_autofree char *beside = NULL;

  g_mkdir_with_parents (real, 0700);
  g_assert_cmpint (symlink (real, link), ==, 0);
  through = sut_file_make_absolute ("../x", link);
  beside = sut_file_make_absolute ("./x/", link);
  g_assert_true (g_str_has_suffix (through, "/deep/x"));
  g_assert_true (g_str_has_suffix (beside, "/link/x"));
  g_assert_null (sut_file_resolve_inside (real, "a/../../b", marker, NULL));
  g_assert_null (sut_file_resolve_inside (real, "/b", marker, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/file/more-files-than-descriptors", test_more_files_than_descriptors);
  g_test_add_func ("/file/overwrite-is-noticed", test_overwrite_is_noticed);
  g_test_add_func ("/file/checksum", test_checksum);
  g_test_add_func ("/file/paths", test_paths);
  return g_test_run ();
}
