/* What becomes of the files in the folder that a save replaces. Those of the model that is replaced go with
 * it. Any other stays, under a new name if it is in the way. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-shards.h"
#include "core/model/sut-save-private.h"
#include "core/model/sut-side-files-find.h"

/* Larger files are taken to differ, unread. */
#define MAX_COMPARED_SIZE (64 * SUT_MIB)

typedef struct
{
  SutSaveWork *work;
  SutWeightsFamily family; /* of the weights that loaders would take for the new ones */
  gboolean holds_model;
  GPtrArray *removed; /* names */
  GPtrArray *aside;   /* their new names */
} Replacing;

/* Whether @name, left in the folder that is replaced, would be loaded along with the new model or instead of
 * it. */
static gboolean
would_mislead (SutSaveWork *work, const char *name, SutWeightsFamily family)
{
  static const char *const tokenizer_models[] = { "spiece.model", "tokenizer.model",
                                                  "sentencepiece.bpe.model", "spm.model", NULL };
  SutModel *model = work->model;
  g_autofree char *written = sut_shards_strip_name (g_array_index (work->items, SutSaveItem, 0).name);
  g_autofree char *found = sut_shards_strip_name (name);

  if (g_str_equal (found, written)
      || (family != SUT_WEIGHTS_NONE && sut_get_weights_family (name, FALSE) == family))
    return TRUE;
  if (!work->with_side_files)
    return FALSE;
  if (sut_is_tokenizer_file (name)
      && (!g_str_has_suffix (name, ".model") || g_strv_contains (tokenizer_models, name)))
    return sut_model_has_tokenizer_file (model);
  return g_str_equal (name, "generation_config.json") && sut_model_get_side_file (model, "config.json");
}

/* Another precision, such as `model.fp16.safetensors`, which a loader takes only when asked to. */
static gboolean
is_variant (const char *name, SutWeightsFamily family)
{
  return family != SUT_WEIGHTS_NONE && sut_get_weights_family (name, TRUE) == family
         && sut_get_weights_family (name, FALSE) != family;
}

/* transformers applies an adapter to the weights that it finds beside it. */
static gboolean
is_stray_adapter (const Replacing *self, const char *name)
{
  SutSaveWork *work = self->work;

  return self->family == SUT_WEIGHTS_TRANSFORMERS && sut_is_adapter_file (name)
         && !sut_model_get_side_file (work->model, SUT_ADAPTER_CONFIG_NAME);
}

/* Returns: whether @name is kept. A link need not be, since its target stays. */
static gboolean
set_aside (Replacing *self, const char *name)
{
  const char *folder = self->work->public.path;
  g_autofree char *path = g_build_filename (folder, name, NULL);
  SutFile *file = g_file_test (path, G_FILE_TEST_IS_SYMLINK) ? NULL : sut_file_open (path, NULL);

  for (int number = 1; file; number++)
    {
      g_autofree char *new_name = number == 1 ? g_strconcat (name, SUT_SET_ASIDE_SUFFIX, NULL)
                                              : g_strdup_printf ("%s.%d" SUT_SET_ASIDE_SUFFIX, name, number);
      g_autofree char *new_path = g_build_filename (folder, new_name, NULL);

      if (g_file_test (new_path, G_FILE_TEST_EXISTS))
        continue;
      _sut_save_add_item (self->work, "", new_name, (SutSaveItem){ .file = file });
      g_ptr_array_add (self->aside, g_steal_pointer (&new_name));
      return TRUE;
    }
  return FALSE;
}

static void
find_stale_in (Replacing *self, const char *folder)
{
  SutSaveWork *work = self->work;
  SutModel *opened = sut_model_get_opened (work->model);
  g_autofree char *path = g_build_filename (work->public.path, folder, NULL);
  g_auto (GStrv) names = sut_file_list_folder (path, NULL);
  g_autoptr (GHashTable) weights = sut_checkpoint_list_paths (opened->checkpoint);

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *name = g_build_filename (folder, names[i], NULL);
      g_autofree char *absolute = g_build_filename (path, names[i], NULL);
      gboolean was_weights =
          work->in_place && !work->public.format->is_folder && g_hash_table_contains (weights, absolute);
      gboolean is_in_the_way = is_variant (names[i], self->family) || is_stray_adapter (self, names[i]);
      gboolean is_models =
          was_weights
          || (!is_in_the_way
              && (work->in_place ? sut_model_get_side_file (opened, names[i]) != NULL : self->holds_model));

      if (_sut_save_is_planned (work, name) || g_hash_table_contains (work->stale, name)
          || !(was_weights || is_in_the_way || would_mislead (work, names[i], self->family)))
        continue;
      g_hash_table_add (work->stale, g_strdup (name));
      if (is_models || !set_aside (self, name))
        g_ptr_array_add (self->removed, g_steal_pointer (&name));
    }
}

static gboolean
would_overwrite (SutSaveWork *work, const SutSaveItem *item)
{
  g_autofree char *path = g_build_filename (work->public.path, item->name, NULL);
  g_autoptr (GBytes) old = NULL;
  g_autoptr (GBytes) new = NULL;

  if (item->weights || item->is_recipe || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return FALSE;
  old = sut_file_load (path, MAX_COMPARED_SIZE, NULL);
  new = item->file ? sut_file_read_all (item->file, MAX_COMPARED_SIZE, NULL) : g_bytes_ref (item->bytes);
  if (old && new)
    return !g_bytes_equal (old, new);
  return !item->file || !sut_file_is_at (item->file, path);
}

/* Whether a file under the name of @item is a part of the model there, unlike notes, logs and results. */
static gboolean
is_loaded (const SutSaveItem *item)
{
  g_autofree char *name = g_path_get_basename (item->name);
  const SutFormat *format = sut_format_for_suffix (name);

  return !item->is_side_file || (format && format->open) || sut_is_tokenizer_part (name)
         || g_str_has_suffix (name, "config.json") || g_str_has_suffix (name, ".gin");
}

static void
set_aside_namesakes (Replacing *self)
{
  for (guint i = 0, count = self->work->items->len; i < count; i++)
    {
      /* A copy, since setting aside adds items. */
      SutSaveItem item = g_array_index (self->work->items, SutSaveItem, i);

      if (!(self->holds_model && is_loaded (&item)) && would_overwrite (self->work, &item))
        set_aside (self, item.name);
    }
}

/* Other steps of a run are not the model that is replaced. Nor is an adapter, unless by another. */
static gboolean
holds_model (SutSaveWork *work)
{
  const char *first = g_array_index (work->items, SutSaveItem, 0).name;
  g_autofree char *weights = g_build_filename (work->public.path, first, NULL);
  g_autofree char *folder = g_build_filename (work->public.path, work->weights_folder, NULL);
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    if (sut_get_weights_family (names[i], FALSE) != SUT_WEIGHTS_NONE
        && sut_is_adapter_file (names[i]) == sut_is_adapter_file (first))
      return TRUE;
  return sut_checkpoint_is_folder (folder) || (*first && g_file_test (weights, G_FILE_TEST_EXISTS));
}

static SutWeightsFamily
find_rival_family (SutSaveWork *work)
{
  g_autofree char *name = g_path_get_basename (g_array_index (work->items, SutSaveItem, 0).name);

  /* While no tensor changes, the folder's other copies of the weights are as good as they were. */
  if (work->in_place && work->public.format == work->model->location->format
      && sut_checkpoint_is_untouched (work->model->checkpoint))
    return SUT_WEIGHTS_NONE;
  return work->public.format->is_folder && !work->in_place ? SUT_WEIGHTS_TRANSFORMERS
                                                           : sut_get_weights_family (name, FALSE);
}

/* They may well fit, as when a run's latest weights go into a folder that was made for them. */
static void
warn_of_inherited (SutSaveWork *work)
{
  g_auto (GStrv) names = sut_file_list_folder (work->public.path, NULL);
  g_autoptr (GPtrArray) kept = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; names && names[i]; i++)
    if ((sut_is_tokenizer_file (names[i]) || g_str_equal (names[i], "config.json"))
        && !_sut_save_is_planned (work, names[i]) && !g_hash_table_contains (work->stale, names[i]))
      g_ptr_array_add (kept, names[i]);
  list = sut_notes_list_names (kept);
  if (kept->len > 0)
    sut_notes_add (work->public.notes, SUT_NOTE_WARNING,
                   _ ("These files of the old model stay in %s and will be loaded with the new one, so check "
                      "that they fit it: %s."),
                   work->public.path, list);
}

static void
list_removed (SutSaveWork *work, const char *name)
{
  SutPlannedFile file = { g_strdup (name), SUT_FILE_REMOVED };

  g_array_append_val (work->public.files, file);
}

void
_sut_save_plan_replacing (SutSaveWork *work)
{
  SutModel *opened = sut_model_get_opened (work->model);
  g_autoptr (GPtrArray) removed = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) aside = g_ptr_array_new_with_free_func (g_free);
  Replacing self = { work, find_rival_family (work), work->in_place || holds_model (work), removed, aside };
  g_autofree char *removed_names = NULL;
  g_autofree char *aside_names = NULL;

  work->public.joins = !self.holds_model;
  if (!work->in_place)
    set_aside_namesakes (&self);
  find_stale_in (&self, work->weights_folder);
  if (!g_str_equal (work->tokenizer_folder, work->weights_folder))
    find_stale_in (&self, work->tokenizer_folder);
  for (guint i = 0; i < removed->len; i++)
    list_removed (work, g_ptr_array_index (removed, i));
  removed_names = sut_notes_list_names (removed);
  aside_names = sut_notes_list_names (aside);
  if (removed->len > 0)
    sut_notes_add (work->public.notes, SUT_NOTE_WARNING,
                   _ ("Deleted from %s, since they would no longer match the model: %s."), work->public.path,
                   removed_names);
  if (aside->len > 0)
    sut_notes_add (work->public.notes, SUT_NOTE_WARNING,
                   _ ("Files in %s that are in the model's way are kept under new names: %s."),
                   work->public.path, aside_names);
  if (self.holds_model && !work->in_place && work->with_side_files)
    warn_of_inherited (work);

  /* Of the side files that steps left out, only a tokenizer's must not stay where it is. */
  for (guint i = 0; work->with_side_files && i < opened->side_files->len; i++)
    {
      const char *own = ((SutSideFile *) g_ptr_array_index (opened->side_files, i))->name;
      g_autofree char *name = g_build_filename (_sut_save_get_folder_for (work, own), own, NULL);

      if (sut_model_get_side_file (work->model, own) || g_hash_table_contains (work->stale, name)
          || (work->in_place && !sut_is_tokenizer_file (own)))
        continue;
      list_removed (work, name);
      if (work->in_place)
        g_hash_table_add (work->stale, g_steal_pointer (&name));
    }
}

gboolean
_sut_save_is_stale (const char *name, gpointer data)
{
  SutSaveWork *work = data;

  return g_hash_table_contains (work->stale, name);
}
