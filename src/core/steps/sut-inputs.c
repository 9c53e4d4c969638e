#include "core/steps/sut-inputs.h"

#include "core/model/sut-side-files-find.h"

static void
collect_model (SutModel *model, GHashTable *files)
{
  sut_checkpoint_collect_files (model->checkpoint, files);
  for (guint i = 0; i < model->side_files->len; i++)
    {
      SutSideFile *side_file = g_ptr_array_index (model->side_files, i);

      if (side_file->file)
        g_hash_table_add (files, side_file->file);
    }
}

static GPtrArray *
list_files (GHashTable *files)
{
  GPtrArray *list = g_ptr_array_new_full (g_hash_table_size (files), (GDestroyNotify) sut_file_unref);
  GHashTableIter iter;
  gpointer file;

  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, NULL);)
    g_ptr_array_add (list, sut_file_ref (file));
  return list;
}

GPtrArray *
sut_inputs_of_model (SutModel *model)
{
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);

  collect_model (sut_model_get_opened (model), files);
  return list_files (files);
}

GPtrArray *
sut_inputs_of_history (SutHistory *history)
{
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);

  collect_model (sut_history_get_state (history, 0)->model, files);
  /* A step's log lacks what its workers opened. */
  collect_model (sut_history_get_current (history)->model, files);
  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    {
      const GPtrArray *read = sut_history_get_files (history, i);

      for (guint j = 0; j < read->len; j++)
        g_hash_table_add (files, g_ptr_array_index (read, j));
    }
  return list_files (files);
}

SutFile *
sut_inputs_find_changed (const GPtrArray *inputs)
{
  for (guint i = 0; i < inputs->len; i++)
    if (!sut_file_check (g_ptr_array_index (inputs, i), NULL))
      return g_ptr_array_index (inputs, i);
  return NULL;
}
