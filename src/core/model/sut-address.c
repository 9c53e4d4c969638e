#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-file.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-stage.h"
#include "core/model/sut-address.h"

#define REPOSITORY_PREFIX "models--"

static char *
replace_all (const char *text, const char *old, const char *new)
{
  g_auto (GStrv) parts = g_strsplit (text, old, -1);

  return g_strjoinv (new, parts);
}

/* As huggingface_hub finds it. */
static char *
dup_cache_folder (void)
{
  const char *cache =
      g_getenv ("HF_HUB_CACHE") ? g_getenv ("HF_HUB_CACHE") : g_getenv ("HUGGINGFACE_HUB_CACHE");

  if (cache)
    return sut_file_make_absolute (cache, NULL);
  if (g_getenv ("HF_HOME"))
    {
      g_autofree char *home = sut_file_make_absolute (g_getenv ("HF_HOME"), NULL);

      return g_build_filename (home, "hub", NULL);
    }
  return g_build_filename (g_get_user_cache_dir (), "huggingface", "hub", NULL);
}

/* @revision: NULL for `main`, or the only one there is. Returns: (nullable) */
static char *
find_snapshot (const char *repository, const char *revision)
{
  g_autofree char *snapshots = g_build_filename (repository, "snapshots", NULL);
  g_autofree char *ref = g_build_filename (repository, "refs", revision ? revision : "main", NULL);
  g_autoptr (GBytes) bytes = sut_file_load (ref, SUT_KIB, NULL);
  g_autofree char *wanted =
      bytes ? g_strstrip (g_strdup (g_bytes_get_data (bytes, NULL))) : g_strdup (revision);
  g_auto (GStrv) names = sut_file_list_folder (snapshots, NULL);

  for (guint i = 0; names && names[i]; i++)
    if (wanted ? *wanted && g_str_has_prefix (names[i], wanted) : g_strv_length (names) == 1)
      return g_build_filename (snapshots, names[i], NULL);
  return NULL;
}

/* @address is ORG/NAME[/PART][@REVISION]. */
static char *
resolve_cached (const char *address, GError **error)
{
  g_auto (GStrv) halves = g_strsplit (*address ? address : "?", "@", 2);
  g_auto (GStrv) parts = g_strsplit (*halves[0] ? halves[0] : "?", "/", 3);
  g_autofree char *id = parts[1] ? g_strconcat (parts[0], "/", parts[1], NULL) : g_strdup (parts[0]);
  g_autofree char *name = replace_all (id, "/", "--");
  g_autofree char *cache = dup_cache_folder ();
  g_autofree char *repository = g_strconcat (cache, "/" REPOSITORY_PREFIX, name, NULL);
  g_autofree char *snapshot = find_snapshot (repository, halves[1]);

  if (!snapshot)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("%s was not found in the Hugging Face cache at %s. Suture downloads nothing: fetch it "
           "first, with “hf download %s”."),
        address, cache, id);
  return sut_file_make_absolute (parts[1] && parts[2] ? parts[2] : ".", snapshot);
}

static gpointer
fail_absent (const char *address, const char *path, GError **error)
{
  g_autofree char *cached = g_path_is_absolute (address) ? NULL : resolve_cached (address, NULL);

  if (g_file_test (path, G_FILE_TEST_IS_SYMLINK))
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("%s is a link whose target was not found. Download or copy the file itself."),
                          path);
  if (cached)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("%s was not found. For the model of that name in the Hugging Face cache, write hf:%s."), path,
        address);
  return sut_fail_null (error, SUT_ERROR_NOT_FOUND, _ ("%s was not found. Check the path."), path);
}

/* A killed save may have moved aside a folder on the way to @path, or one in it, such as a run's latest step.
 */
static void
recover (const char *path)
{
  g_autofree char *parent = g_path_get_dirname (path);

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    recover (parent);
  sut_stage_sweep (path);
}

char *
sut_address_resolve (const char *address, GError **error)
{
  g_autofree char *path = NULL;
  g_autofree char *name = NULL;
  char *snapshot;

  if (!*address)
    return sut_fail_null (error, SUT_ERROR_USAGE,
                          _ ("The path is empty. Name a checkpoint file or a model's folder."));
  if (strstr (address, "://") && !g_file_test (address, G_FILE_TEST_EXISTS))
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is not a local path, and Suture reads only those. Mount it or copy it to this machine."),
        address);
  path = g_str_has_prefix (address, "hf:") && !g_file_test (address, G_FILE_TEST_EXISTS)
             ? resolve_cached (address + strlen ("hf:"), error)
             : sut_file_make_absolute (address, NULL);
  if (!path)
    return NULL;

  recover (path);
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return fail_absent (address, path, error);
  name = g_path_get_basename (path);
  snapshot = g_str_has_prefix (name, REPOSITORY_PREFIX) ? find_snapshot (path, NULL) : NULL;
  return snapshot ? snapshot : g_steal_pointer (&path);
}

gboolean
sut_address_is_cached (const char *path)
{
  const char *repository = g_strrstr (path, "/" REPOSITORY_PREFIX);
  const char *rest = repository ? strchr (repository + 1, '/') : NULL;

  return rest && g_str_has_prefix (rest, "/snapshots/");
}

char *
sut_address_get_name (const char *path)
{
  g_auto (GStrv) parts = NULL;
  g_autofree char *id = NULL;

  if (!sut_address_is_cached (path))
    return g_path_get_basename (path);
  /* ORG--NAME, snapshots, REVISION and what lies below */
  parts = g_strsplit (g_strrstr (path, "/" REPOSITORY_PREFIX) + strlen ("/" REPOSITORY_PREFIX), "/", 4);
  id = replace_all (parts[0], "--", "/");
  return g_build_filename (id, parts[3], NULL);
}
