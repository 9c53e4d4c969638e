#include "core/formats/zarr/sut-store.h"

#include "core/io/sut-symlink.h"

SutStore *
sut_store_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) sut_source_unref);
}

static gboolean
add_folder (SutStore *self, const char *root, const char *folder, SutStoreSkipFunc skip, SutJob *job,
            GError **error)
{
  g_autofree char *folder_path = g_build_filename (root, folder, NULL);
  g_auto (GStrv) children = sut_file_list_folder (folder_path, error);

  if (children == NULL || !sut_job_check (job, error))
    return FALSE;
  for (guint i = 0; children[i] != NULL; i++)
    {
      g_autofree char *name = g_build_filename (folder, children[i], NULL);
      g_autofree char *path = g_build_filename (root, name, NULL);
      g_autoptr (SutFile) file = NULL;

      if (skip != NULL && skip (root, name))
        continue;
      /* Links to folders are not followed, since they can form loops. */
      if ((file = sut_file_open_lazily (path, NULL)) != NULL)
        g_hash_table_insert (self, g_steal_pointer (&name),
                             sut_source_new_for_file (file, 0, sut_file_get_size (file)));
      else if (g_file_test (path, G_FILE_TEST_IS_DIR) && !g_file_test (path, G_FILE_TEST_IS_SYMLINK)
               && !add_folder (self, root, name, skip, job, error))
        return FALSE;
    }
  return TRUE;
}

SutStore *
sut_store_list (const char *folder, SutStoreSkipFunc skip, SutJob *job, GError **error)
{
  g_autoptr (SutStore) self = sut_store_new ();

  if (g_file_test (folder, G_FILE_TEST_EXISTS) && !add_folder (self, folder, "", skip, job, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
sut_store_drop_strays (SutStore *self, const char *folder, SutNotes *notes)
{
  GHashTableIter iter;
  SutSource *source;

  g_hash_table_iter_init (&iter, self);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &source))
    if (sut_symlink_leave_out (sut_file_get_path (source->file), folder, notes))
      g_hash_table_iter_remove (&iter);
}

gboolean
sut_store_copy_range (SutSource *source, gint64 offset, gint64 size, const SutTarget *target,
                      const char *name, GError **error)
{
  if (source->file != NULL && size == sut_file_get_size (source->file))
    return sut_output_copy (target->output, name, source->file, target->job, error);

  SutSink *sink = sut_output_create (target->output, name, error);

  return sink != NULL && sut_sink_write_source (sink, source, offset, size, target->job, error)
         && sut_sink_close (sink, error);
}

gboolean
sut_store_copy (SutStore *self, const SutTarget *target, GError **error)
{
  /* These bytes are no tensor's, so the job does not expect them. */
  const SutTarget unwatched = { .output = target->output };
  GHashTableIter iter;
  const char *name;
  SutSource *source;

  g_hash_table_iter_init (&iter, self);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &source))
    {
      g_autofree char *path = g_build_filename (target->name, name, NULL);

      if (target->reserved != NULL && g_hash_table_contains (target->reserved, path))
        continue;
      if (!sut_job_check (target->job, error)
          || !sut_store_copy_range (source, 0, source->size, &unwatched, path, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
sut_store_folder_has (const char *folder, const char *name, GFileTest test)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return g_file_test (path, test);
}

gboolean
sut_store_is_array_folder (const char *path)
{
  if (sut_store_folder_has (path, ".zarray", G_FILE_TEST_EXISTS)
      || sut_store_folder_has (path, "zarr.json", G_FILE_TEST_EXISTS))
    return TRUE;

  /* Without its description, only a dotted name and nothing but chunks tell it from a user's folder. */
  g_autofree char *name = g_path_get_basename (path);
  g_auto (GStrv) children = strchr (name, '.') != NULL ? sut_file_list_folder (path, NULL) : NULL;

  for (guint i = 0; children != NULL && children[i] != NULL; i++)
    if (children[i][strspn (children[i], "0123456789.")] != '\0'
        || !sut_store_folder_has (path, children[i], G_FILE_TEST_IS_REGULAR))
      return FALSE;
  return children != NULL && children[0] != NULL;
}
