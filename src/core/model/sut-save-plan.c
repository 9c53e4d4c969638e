#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-shards.h"
#include "core/io/sut-text.h"
#include "core/model/sut-save-private.h"

static void
item_clear (gpointer data)
{
  SutSaveItem *item = data;

  g_free (item->name);
  g_clear_pointer (&item->weights, sut_checkpoint_unref);
  g_clear_pointer (&item->file, sut_file_unref);
  g_clear_pointer (&item->bytes, g_bytes_unref);
}

static void
planned_file_clear (gpointer data)
{
  g_free (((SutPlannedFile *) data)->name);
}

static gint64
measure_weights (SutCheckpoint *weights, const SutFormat *format)
{
  gint64 size = 0;

  if (format->holds_ties)
    return sut_checkpoint_get_totals (weights).size;
  for (guint i = 0; i < weights->entries->len; i++)
    if (sut_checkpoint_get (weights, i)->tensor)
      size = MIN (size + sut_tensor_get_size (sut_checkpoint_get (weights, i)->tensor), G_MAXINT64 / 4);
  return size;
}

void
_sut_save_add_item (SutSaveWork *work, const char *folder, const char *name, SutSaveItem item)
{
  SutSavePlan *plan = &work->public;
  SutPlannedFile file = { .action = item.file ? SUT_FILE_COPIED : SUT_FILE_WRITTEN };

  item.name = g_build_filename (folder, name, NULL);
  file.name = *item.name ? g_strdup (item.name) : g_path_get_basename (plan->path);
  file.size = item.weights ? measure_weights (item.weights, plan->format)
              : item.file  ? sut_file_get_size (item.file)
                           : (gint64) g_bytes_get_size (item.bytes);
  plan->size = MIN (plan->size + file.size, G_MAXINT64 / 4);
  g_hash_table_add (work->reserved, g_strdup (item.name));
  g_array_append_val (work->items, item);
  g_array_append_val (plan->files, file);
}

static gboolean
is_as_stored (SutSaveWork *work, SutCheckpoint *weights)
{
  return weights->structure->format == work->public.format && sut_checkpoint_is_untouched (weights);
}

/* The name of the file or index that the weights' layout comes from, which after `conform` is the template's.
 */
static char *
dup_original_name (SutSaveWork *work)
{
  SutFile *file = work->in_place ? NULL : work->model->checkpoint->structure->file;

  return g_path_get_basename (file ? sut_file_get_path (file) : work->model->location->weights_path);
}

/* Whether the result is still for Meta's code, which looks for its weights under their old name. */
static gboolean
is_in_meta_layout (SutModel *model, const char *name)
{
  return sut_is_meta_weights (name) && sut_model_get_side_file (model, SUT_META_CONFIG_NAME)
         && sut_checkpoint_lookup (model->checkpoint, "tok_embeddings.weight");
}

/* Returns: what unsharded weights are called in the folder. */
static char *
choose_weights_name (SutSaveWork *work)
{
  const SutFormat *format = work->public.format;
  g_autofree char *original = dup_original_name (work);
  const char *standard = sut_get_weights_name (sut_get_weights_family (original, TRUE), format);
  gboolean is_same_format = format == work->model->location->format;

  if (is_same_format
      && (work->in_place || !standard
          || (sut_format_for_suffix (original) == format && is_in_meta_layout (work->model, original)))
      && !g_str_has_suffix (original, ".json"))
    return sut_shards_strip_name (original);
  return standard ? g_strdup (standard) : g_strconcat ("model", format->suffixes[0], NULL);
}

/* Returns: (transfer full): @part as it is written, when it is number @index of the @count parts of @whole.
 */
static SutCheckpoint *
label (SutSaveWork *work, SutCheckpoint *whole, SutCheckpoint *part, guint index, guint count)
{
  const SutFormat *format = work->public.format;

  return format->label_shard ? format->label_shard (whole, part, index, count) : sut_checkpoint_ref (part);
}

static gboolean
add_shards (SutSaveWork *work, SutCheckpoint *weights, const GPtrArray *parts, const char *weights_name,
            GError **error)
{
  const SutFormat *format = work->public.format;
  SutShards *shards = sut_checkpoint_get_shards (weights);
  gboolean keeps_names = shards && work->options.shard_size == 0 && shards->names->len == parts->len
                         && weights->format == format;
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *index_name = keeps_names ? g_path_get_basename (sut_file_get_path (shards->parent.file))
                                            : g_strconcat (weights_name, ".index.json", NULL);

  for (guint i = 0; !format->label_shard && i < weights->entries->len; i++)
    if (!g_utf8_validate (sut_checkpoint_get (weights, i)->path->key, -1, NULL))
      return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                       _ ("%s cannot hold the name “%s”, which is not valid UTF-8. Rename it first."),
                       index_name, sut_checkpoint_get (weights, i)->path->key);
  for (guint i = 0; i < parts->len; i++)
    {
      g_autoptr (SutCheckpoint) part = label (work, weights, g_ptr_array_index (parts, i), i, parts->len);
      SutSaveItem item = { 0 };

      g_ptr_array_add (names, keeps_names ? g_strdup (g_ptr_array_index (shards->names, i))
                                          : sut_shards_make_name (weights_name, i, parts->len));
      if (is_as_stored (work, part))
        item.file = sut_file_ref (part->structure->file);
      else
        item.weights = format->adapt (part, NULL, error);
      if (!item.file && !item.weights)
        return FALSE;
      _sut_save_add_item (work, work->weights_folder, g_ptr_array_index (names, i), item);
    }
  if (!format->label_shard)
    _sut_save_add_item (work, work->weights_folder, index_name,
                        (SutSaveItem){ .bytes = sut_shards_make_index (weights, parts, names) });
  return TRUE;
}

static gboolean
add_weights (SutSaveWork *work, GError **error)
{
  SutSavePlan *plan = &work->public;
  SutCheckpoint *checkpoint = work->model->checkpoint;
  g_autoptr (SutCheckpoint) weights = plan->format->adapt (checkpoint, plan->notes, error);
  g_autofree char *name = work->step_name                               ? g_strdup (work->step_name)
                          : plan->is_folder && !plan->format->is_folder ? choose_weights_name (work)
                                                                        : g_strdup ("");
  g_autoptr (GPtrArray) parts = NULL;

  if (!weights)
    return FALSE;
  plan->totals = sut_checkpoint_get_totals (weights);
  if (*name && (plan->format->weights_name || plan->format->label_shard))
    parts = sut_shards_split (weights, work->options.shard_size);
  else if (work->options.shard_size > 0)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("%s cannot be split into shards. Leave out the shard size."),
                     plan->format->title);

  if (parts && parts->len > 1)
    return add_shards (work, weights, parts, name, error);
  if (work->in_place && *name && plan->format->weights_name && is_as_stored (work, checkpoint))
    _sut_save_add_item (work, work->weights_folder, name,
                        (SutSaveItem){ .file = sut_file_ref (checkpoint->structure->file) });
  else
    _sut_save_add_item (work, work->weights_folder, name,
                        (SutSaveItem){ .weights = label (work, weights, weights, 0, 1) });
  return TRUE;
}

gboolean
_sut_save_is_planned (SutSaveWork *work, const char *name)
{
  for (guint i = 0; i < work->items->len; i++)
    if (g_str_equal (g_array_index (work->items, SutSaveItem, i).name, name))
      return TRUE;
  return FALSE;
}

const char *
_sut_save_get_folder_for (SutSaveWork *work, const char *name)
{
  return sut_is_tokenizer_file (name) ? work->tokenizer_folder : work->weights_folder;
}

/* Python's libraries do not load a configuration or a tokenizer that has a byte-order mark or is UTF-16.
 * Returns: (transfer full) (nullable): the text of such a file as UTF-8. */
static GBytes *
recode (SutSaveWork *work, SutSideFile *file)
{
  g_autoptr (GBytes) bytes = NULL;
  GBytes *text;
  char head[8];

  if (!(sut_is_tokenizer_part (file->name) || g_str_has_suffix (file->name, "config.json")
        || g_str_has_suffix (file->name, ".gin"))
      || !sut_file_read (file->file, 0, head, sizeof head, NULL)
      || (memcmp (head, SUT_UTF8_MARK, strlen (SUT_UTF8_MARK)) != 0
          && !sut_text_find_wide_encoding (head, sizeof head)))
    return NULL;
  bytes = sut_side_file_read (file, NULL);
  text = bytes ? sut_text_decode (bytes, file->name, NULL) : NULL;
  if (text)
    sut_notes_add (work->public.notes, SUT_NOTE_INFO,
                   _ ("%s is written as UTF-8 without a byte-order mark, which is what loaders read."),
                   file->name);
  return text;
}

static void
add_side_files (SutSaveWork *work)
{
  for (guint i = 0; i < work->model->side_files->len; i++)
    {
      SutSideFile *file = g_ptr_array_index (work->model->side_files, i);
      g_autofree char *name =
          g_build_filename (_sut_save_get_folder_for (work, file->name), file->name, NULL);
      GBytes *bytes;

      if (_sut_save_is_planned (work, name))
        continue;
      bytes = file->bytes ? g_bytes_ref (file->bytes) : recode (work, file);
      _sut_save_add_item (work, "", name,
                          (SutSaveItem){ .file = bytes ? NULL : sut_file_ref (file->file),
                                         .bytes = bytes,
                                         .is_side_file = TRUE });
    }
}

/* An Orbax CheckpointManager keeps this beside its steps. */
static void
add_run_metadata (SutSaveWork *work)
{
  static const char name[] = "metadata/_ROOT_METADATA";
  const SutLocation *location = work->model->location;
  g_autofree char *path = g_build_filename (location->path, name, NULL);
  SutFile *file = work->public.format == location->format && !_sut_save_is_planned (work, name)
                      ? sut_file_open (path, NULL)
                      : NULL;

  if (file)
    _sut_save_add_item (work, "", name, (SutSaveItem){ .file = file });
}

/* A recipe that is there already tells of another model, so it is neither carried along nor kept. */
static void
add_recipe (SutSaveWork *work, const SutSaveOptions *options)
{
  const char *folders[] = { work->weights_folder, work->step_name, NULL };

  if (options->make_recipe && !options->no_side_files)
    _sut_save_add_item (
        work, work->weights_folder, SUT_RECIPE_FILE_NAME,
        (SutSaveItem){ .bytes = options->make_recipe (options->recipe_data), .is_recipe = TRUE });
  for (guint i = 0; folders[i]; i++)
    {
      g_autofree char *name = g_build_filename (folders[i], SUT_RECIPE_FILE_NAME, NULL);
      g_autofree char *path = g_build_filename (work->public.path, name, NULL);

      g_hash_table_add (work->reserved, g_strdup (name));
      if (!_sut_save_is_planned (work, name) && g_file_test (path, G_FILE_TEST_EXISTS))
        g_hash_table_add (work->stale, g_steal_pointer (&name));
    }
}

SutSavePlan *
sut_save_plan_new (SutModel *model, const SutSaveOptions *options, GError **error)
{
  SutSaveWork *work = g_new0 (SutSaveWork, 1);
  g_autoptr (SutSavePlan) self = &work->public;

  self->notes = sut_notes_new ();
  self->files = g_array_new (FALSE, FALSE, sizeof (SutPlannedFile));
  g_array_set_clear_func (self->files, planned_file_clear);
  work->model = sut_model_ref (model);
  work->options = *options;
  work->options.path = NULL;
  work->options.make_recipe = NULL;
  work->items = g_array_new (FALSE, FALSE, sizeof (SutSaveItem));
  g_array_set_clear_func (work->items, item_clear);
  work->stale = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  work->reserved = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (!_sut_save_choose_place (work, options, error) || !add_weights (work, error))
    return NULL;
  self->verifies = options->verify && self->format->open;
  if (work->with_side_files)
    add_side_files (work);
  if (work->step_name)
    add_run_metadata (work);
  if (self->is_folder)
    {
      work->folder_identity = _sut_save_identify_folder (self->path);
      add_recipe (work, options);
      _sut_save_plan_replacing (work);
      _sut_save_find_stale_arrays (work);
    }
  return g_steal_pointer (&self);
}

void
sut_save_plan_free (SutSavePlan *self)
{
  SutSaveWork *work = (SutSaveWork *) self;

  g_free (self->path);
  g_array_unref (self->files);
  g_ptr_array_unref (self->notes);
  sut_model_unref (work->model);
  g_free (work->weights_folder);
  g_free (work->tokenizer_folder);
  g_array_unref (work->items);
  g_hash_table_unref (work->stale);
  g_hash_table_unref (work->reserved);
  g_free (work->step_name);
  g_free (work);
}
