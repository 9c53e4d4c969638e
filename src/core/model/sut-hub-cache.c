#include "core/model/sut-hub-cache.h"

#include <sys/stat.h>

#include "core/formats/sut-format.h"
#include "core/io/sut-file.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-text.h"

#define MAX_DEPTH 8

typedef struct
{
  gint64 size;
  gboolean has_weights;
} Contents;

/* Returns: (nullable): the variable's value, unless it is empty. */
static const char *
get_setting (const char *name)
{
  const char *value = g_getenv (name);

  return value && *value ? value : NULL;
}

/* The libraries expand a `~` that the shell has not. */
static char *
expand (const char *path)
{
  return sut_file_make_absolute (g_str_has_prefix (path, "~/") ? path + strlen ("~/") : path,
                                 g_str_has_prefix (path, "~/") ? g_get_home_dir () : NULL);
}

/* A Flatpak has a cache folder of its own, but the downloads are the host's. */
static char *
dup_user_cache (void)
{
  if (!get_setting ("FLATPAK_ID"))
    return g_strdup (g_get_user_cache_dir ());
  return expand (get_setting ("HOST_XDG_CACHE_HOME") ? get_setting ("HOST_XDG_CACHE_HOME") : "~/.cache");
}

char *
sut_hub_cache_dup_folder (void)
{
  const char *home = get_setting ("HF_HOME");
  g_autofree char *parent = NULL;

  if (get_setting ("HF_HUB_CACHE"))
    return expand (get_setting ("HF_HUB_CACHE"));
  if (get_setting ("HUGGINGFACE_HUB_CACHE"))
    return expand (get_setting ("HUGGINGFACE_HUB_CACHE"));
  parent = home ? expand (home) : dup_user_cache ();
  return g_build_filename (parent, home ? "hub" : "huggingface/hub", NULL);
}

char *
sut_hub_cache_find_snapshot (const char *repository, const char *revision)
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

char *
sut_hub_cache_dup_name (const char *repository_name)
{
  g_auto (GStrv) parts = g_strsplit (repository_name + strlen (SUT_HUB_CACHE_PREFIX), "--", -1);

  return g_strjoinv ("/", parts);
}

/* Follows links to files, which is how a snapshot holds them, but none to a folder. */
static void
measure (const char *folder, int depth, Contents *contents)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      const SutFormat *format = sut_format_for_suffix (names[i]);
      struct stat status;

      if (stat (path, &status) != 0)
        continue;
      if (S_ISREG (status.st_mode))
        {
          contents->size += MIN (status.st_size, G_MAXINT64 - contents->size);
          contents->has_weights |= format && format->open && !g_str_equal (names[i], "training_args.bin");
        }
      else if (S_ISDIR (status.st_mode) && depth < MAX_DEPTH && !g_file_test (path, G_FILE_TEST_IS_SYMLINK))
        measure (path, depth + 1, contents);
    }
  if (!contents->has_weights && depth <= 1)
    contents->has_weights = sut_checkpoint_is_folder (folder);
}

static void
cached_model_free (gpointer data)
{
  SutCachedModel *self = data;

  g_free (self->name);
  g_free (self->address);
  g_free (self->path);
  g_free (self);
}

static void
add_snapshot (GPtrArray *models, const char *name, const char *path)
{
  Contents contents = { 0 };
  SutCachedModel *model;

  measure (path, 0, &contents);
  if (!contents.has_weights)
    return;
  model = g_new (SutCachedModel, 1);
  *model =
      (SutCachedModel){ g_strdup (name), g_strconcat ("hf:", name, NULL), g_strdup (path), contents.size };
  g_ptr_array_add (models, model);
}

static void
add_repository (GPtrArray *models, const char *cache, const char *repository_name)
{
  g_autofree char *repository = g_build_filename (cache, repository_name, NULL);
  g_autofree char *name = sut_hub_cache_dup_name (repository_name);
  g_autofree char *latest = sut_hub_cache_find_snapshot (repository, NULL);
  g_autofree char *snapshots = g_build_filename (repository, "snapshots", NULL);
  guint count = models->len;
  g_auto (GStrv) revisions = NULL;

  if (latest)
    add_snapshot (models, name, latest);
  /* Fetching a tokenizer alone moves `main` on, and leaves the weights in an older snapshot. */
  revisions = models->len == count ? sut_file_list_folder (snapshots, NULL) : NULL;
  for (guint i = 0; revisions && revisions[i]; i++)
    {
      g_autofree char *pinned = g_strconcat (name, "@", revisions[i], NULL);
      g_autofree char *path = g_build_filename (snapshots, revisions[i], NULL);

      add_snapshot (models, pinned, path);
    }
}

static int
compare_models (gconstpointer a, gconstpointer b)
{
  g_autofree char *first = g_ascii_strdown ((*(SutCachedModel *const *) a)->name, -1);
  g_autofree char *second = g_ascii_strdown ((*(SutCachedModel *const *) b)->name, -1);

  return sut_text_compare_natural (first, second);
}

GPtrArray *
sut_hub_cache_list (SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) models = g_ptr_array_new_with_free_func (cached_model_free);
  g_autofree char *cache = sut_hub_cache_dup_folder ();
  g_auto (GStrv) names = NULL;

  if (!g_file_test (cache, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&models);
  names = sut_file_list_folder (cache, error);
  if (!names)
    return NULL;
  for (guint i = 0; names[i]; i++)
    {
      if (!sut_job_check (job, error))
        return NULL;
      if (g_str_has_prefix (names[i], SUT_HUB_CACHE_PREFIX))
        add_repository (models, cache, names[i]);
    }
  g_ptr_array_sort (models, compare_models);
  return g_steal_pointer (&models);
}
