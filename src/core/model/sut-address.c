#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-file.h"
#include "core/io/sut-sandbox.h"
#include "core/io/sut-stage.h"
#include "core/model/sut-address.h"
#include "core/model/sut-hub-cache.h"

static char *
replace_all (const char *text, const char *old, const char *new)
{
  g_auto (GStrv) parts = g_strsplit (text, old, -1);

  return g_strjoinv (new, parts);
}

/* @address is ORG/NAME[/PART][@REVISION]. */
static char *
resolve_cached (const char *address, GError **error)
{
  g_auto (GStrv) halves = g_strsplit (*address ? address : "?", "@", 2);
  g_auto (GStrv) parts = g_strsplit (*halves[0] ? halves[0] : "?", "/", 3);
  g_autofree char *id = parts[1] ? g_strconcat (parts[0], "/", parts[1], NULL) : g_strdup (parts[0]);
  g_autofree char *name = replace_all (id, "/", "--");
  g_autofree char *cache = sut_hub_cache_dup_folder ();
  g_autofree char *repository = g_strconcat (cache, "/" SUT_HUB_CACHE_PREFIX, name, NULL);
  g_autofree char *snapshot = sut_hub_cache_find_snapshot (repository, halves[1]);

  if (!snapshot)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("%s was not found in the Hugging Face cache at %s. Suture downloads nothing: fetch it "
           "first, with “hf download %s”."),
        address, cache, id);
  return sut_file_make_absolute (parts[1] && parts[2] ? parts[2] : ".", snapshot);
}

/* A snapshot's files are links to ../../blobs, and a sandbox that was given the snapshot has not those. */
static gpointer
fail_dangling (const char *path, GError **error)
{
  g_autofree char *target = g_file_read_link (path, NULL);
  gboolean is_in_snapshot = target && strstr (target, "../blobs/");

  if (sut_sandbox_is_lent (path) && is_in_snapshot)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("%s is a link that leads out of the folder which Suture was given. Open the "
                             "folder “models--…” above it, which holds both “snapshots” and “blobs”, or let "
                             "Suture read your files with “flatpak override --user --filesystem=host %s”."),
                          path, APP_ID);
  if (sut_sandbox_is_lent (path))
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("%s is a link that leads out of the folder which Suture was given. Open the "
                             "folder that it leads to, or let Suture read your files with “flatpak override "
                             "--user --filesystem=host %s”."),
                          path, APP_ID);
  if (is_in_snapshot)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("%s is a link whose target was not found in the Hugging Face cache. Download the "
           "model again or, if this is a copy of a snapshot, copy it with “cp -rL”."),
        path);
  return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                        _ ("%s is a link whose target was not found. Download or copy the file itself."),
                        path);
}

static gpointer
fail_absent (const char *address, const char *path, GError **error)
{
  g_autofree char *cached = g_path_is_absolute (address) ? NULL : resolve_cached (address, NULL);

  if (g_file_test (path, G_FILE_TEST_IS_SYMLINK))
    return fail_dangling (path, error);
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
  snapshot = g_str_has_prefix (name, SUT_HUB_CACHE_PREFIX) ? sut_hub_cache_find_snapshot (path, NULL) : NULL;
  return snapshot ? snapshot : g_steal_pointer (&path);
}

gboolean
sut_address_is_cached (const char *path)
{
  const char *repository = g_strrstr (path, "/" SUT_HUB_CACHE_PREFIX);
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
  /* models--ORG--NAME, snapshots, REVISION and what lies below */
  parts = g_strsplit (g_strrstr (path, "/" SUT_HUB_CACHE_PREFIX) + 1, "/", 4);
  id = sut_hub_cache_dup_name (parts[0]);
  return g_build_filename (id, parts[3], NULL);
}
