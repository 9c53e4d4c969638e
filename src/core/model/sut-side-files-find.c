#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-shards.h"
#include "core/io/sut-symlink.h"
#include "core/model/sut-address.h"
#include "core/model/sut-gin.h"
#include "core/model/sut-run.h"
#include "core/model/sut-side-files-find.h"

/* A folder with more is not just a model's. */
#define MAX_SIDE_FILES 4096
#define MAX_DEPTH 8

typedef gboolean (*NameFilter) (const char *name);

typedef struct
{
  SutModel *model;
  GHashTable *weights; /* paths */
  GHashTable *rivals;  /* the names of a T5X or Orbax checkpoint that shares the folder */
  SutWeightsFamily family;
  GPtrArray *editions; /* names of other copies of the weights */
} Search;

void
sut_checkpoint_collect_files (SutCheckpoint *checkpoint, GHashTable *files)
{
  if (checkpoint->structure->file)
    g_hash_table_add (files, checkpoint->structure->file);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (sut_checkpoint_get (checkpoint, i)->tensor)
      sut_tensor_collect_files (sut_checkpoint_get (checkpoint, i)->tensor, files);
}

GHashTable *
sut_checkpoint_list_paths (SutCheckpoint *checkpoint)
{
  GHashTable *paths = g_hash_table_new (g_str_hash, g_str_equal);
  SutCheckpoint *opened = sut_checkpoint_get_opened (checkpoint);
  g_autoptr (GHashTable) files = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  gpointer file;

  sut_checkpoint_collect_files (opened, files);
  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &file, NULL);)
    g_hash_table_add (paths, (gpointer) sut_file_get_path (file));
  return paths;
}

gboolean
sut_model_has_tokenizer_file (SutModel *model)
{
  for (guint i = 0; i < model->side_files->len; i++)
    if (sut_is_tokenizer_file (((SutSideFile *) g_ptr_array_index (model->side_files, i))->name))
      return TRUE;
  return FALSE;
}

/* A JSON document is written anew each time, whatever it is called. */
static gboolean
is_log (const char *name)
{
  g_autofree char *text = g_utf8_make_valid (name, -1);

  return !g_str_has_suffix (name, ".json")
         && g_regex_match_simple ("(^|[/_.-])logs?($|[/_.-])|\\.(out|err|wandb)$|tfevents", text, 0, 0);
}

static gboolean
add_file (SutModel *model, const char *name, const char *path, GError **error)
{
  g_autoptr (SutFile) file = sut_file_open (path, error);
  g_autoptr (SutSideFile) side_file = file ? sut_side_file_new (name, file) : NULL;

  if (!side_file)
    return FALSE;
  if (sut_is_tokenizer_file (name) || g_str_equal (name, "config.json")
      || g_str_equal (name, SUT_GIN_FILE_NAME))
    sut_file_protect (file);
  else if (is_log (name))
    sut_file_allow_growth (file);
  sut_model_set_side_file (model, side_file);
  return TRUE;
}

static void
add_or_warn (SutModel *model, const char *name, const char *path)
{
  g_autoptr (GError) error = NULL;

  if (!add_file (model, name, path, &error))
    /* Translators: the end is an error message */
    sut_notes_add (model->notes, SUT_NOTE_WARNING, _ ("A file of the model's folder is left out. %s"),
                   error->message);
}

/* People link a model's configuration and tokenizer from elsewhere, so those are followed wherever they lead.
 */
static void
add_found (SutModel *model, const char *name, const char *folder)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *target = sut_symlink_find_stray (path, folder);

  if (!sut_is_tokenizer_part (name) && !g_str_has_suffix (name, "config.json")
      && !g_str_equal (name, SUT_GIN_FILE_NAME) && sut_symlink_leave_out (path, folder, model->notes))
    return;
  if (target)
    sut_notes_add (model->notes, SUT_NOTE_WARNING,
                   _ ("%s is a link to %s, outside the model's folder. Saving copies that file."), path,
                   target);
  add_or_warn (model, name, path);
}

static void
add_matching (SutModel *model, const char *folder, NameFilter filter)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    if (filter (names[i]))
      add_found (model, names[i], folder);
}

static gboolean
is_edition (Search *search, const char *name)
{
  return sut_is_other_edition (name)
         || sut_get_weights_family (name, TRUE) == MAX (search->family, SUT_WEIGHTS_TRANSFORMERS);
}

static void
add_all (Search *search, const char *prefix, int depth)
{
  SutModel *model = search->model;
  g_autofree char *folder = g_build_filename (model->location->folder, prefix, NULL);
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *name = g_build_filename (prefix, names[i], NULL);
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);

      if (g_hash_table_contains (search->weights, path) || (is_folder && names[i][0] == '.')
          || sut_run_holds_weights (model->location, name) || g_str_equal (name, SUT_RECIPE_FILE_NAME)
          || g_str_has_suffix (name, SUT_SET_ASIDE_SUFFIX))
        continue;
      if (g_hash_table_contains (search->rivals, name) || (depth == 0 && is_edition (search, name)))
        g_ptr_array_add (search->editions, g_steal_pointer (&name));
      else if (is_folder ? depth == MAX_DEPTH || g_file_test (path, G_FILE_TEST_IS_SYMLINK)
                         : depth > 0 && model->side_files->len >= MAX_SIDE_FILES)
        sut_notes_add (
            model->notes, SUT_NOTE_WARNING,
            _ ("Not all of %s is taken as part of the model: it is a link, or too deep or too large."),
            is_folder ? path : folder);
      else if (is_folder)
        add_all (search, name, depth + 1);
      else
        add_found (model, name, model->location->folder);
    }
}

static void
add_folder (SutModel *model, SutWeightsFamily family)
{
  g_autoptr (GHashTable) weights = sut_checkpoint_list_paths (model->checkpoint);
  g_autoptr (GPtrArray) editions = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *read = g_path_get_basename (model->location->weights_path);
  g_autoptr (GHashTable) rivals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *names = NULL;

  /* Copied along, it would open instead of the saved weights. */
  sut_run_list_step (model->location->folder, "", rivals);
  add_all (&(Search){ model, weights, rivals, family, editions }, "", 0);
  names = sut_notes_list_names (editions);
  if (editions->len > 0)
    sut_notes_add (
        model->notes, SUT_NOTE_INFO,
        _ ("The weights are read from %s. The folder's other copies of them are neither read nor saved: %s."),
        read, names);
}

static gboolean
has_file (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

/* `text_encoder_2` goes with `tokenizer_2`. */
static void
add_pipeline_tokenizer (SutModel *model)
{
  g_autofree char *parent = g_path_get_dirname (model->location->folder);
  g_autofree char *name = g_path_get_basename (model->location->folder);
  g_autofree char *folder = NULL;

  if (!g_str_has_prefix (name, "text_encoder") || sut_model_has_tokenizer_file (model))
    return;
  folder = g_strconcat (parent, "/tokenizer", name + strlen ("text_encoder"), NULL);
  if (!g_file_test (folder, G_FILE_TEST_IS_DIR))
    return;
  add_matching (model, folder, sut_is_tokenizer_file);
  model->location->tokenizer_folder = g_steal_pointer (&folder);
}

static void
find_beside_weights (SutModel *model)
{
  SutLocation *location = model->location;
  g_autofree char *folder = g_path_get_dirname (location->weights_path);
  g_autofree char *name = g_path_get_basename (location->weights_path);
  SutWeightsFamily family = sut_get_weights_family (name, TRUE);
  gboolean is_sharded = sut_checkpoint_get_shards (model->checkpoint) != NULL;
  gboolean has_config = has_file (folder, "config.json") || has_file (folder, SUT_ADAPTER_CONFIG_NAME);

  if (!is_sharded && family != SUT_WEIGHTS_NONE && strstr (name, "-of-"))
    {
      sut_notes_add (model->notes, SUT_NOTE_WARNING,
                     _ ("%s is one shard of a model. Open its folder to get all of them."), name);
      return;
    }
  if (sut_is_meta_weights (name) && has_file (folder, SUT_META_CONFIG_NAME)
      && !(has_config && location->named_folder))
    add_found (model, SUT_META_CONFIG_NAME, folder);
  /* A file under any other name may only happen to lie there. */
  if (!location->named_folder && !is_sharded && family == SUT_WEIGHTS_NONE)
    return;

  location->folder = g_strdup (folder);
  if (has_config || (location->named_folder && family != SUT_WEIGHTS_NONE))
    add_folder (model, family);
  else
    add_matching (model, folder, sut_is_tokenizer_file);
  add_pipeline_tokenizer (model);
  if (family == SUT_WEIGHTS_TRANSFORMERS && has_file (folder, SUT_ADAPTER_CONFIG_NAME))
    sut_notes_add (model->notes, SUT_NOTE_WARNING,
                   _ ("%s also holds an adapter, which transformers applies to these weights when it loads "
                      "them. The step “lora” folds it in."),
                   folder);
}

static void
add_gin (SutModel *model)
{
  g_autofree char *tokenizer = NULL;
  g_autoptr (GString) text = NULL;
  g_autoptr (GError) error = NULL;
  SutSideFile *gin;

  add_found (model, SUT_GIN_FILE_NAME, model->location->folder);
  gin = sut_model_get_side_file (model, SUT_GIN_FILE_NAME);
  text = gin ? sut_gin_load (gin, &error) : NULL;
  if (error)
    sut_notes_add (model->notes, SUT_NOTE_WARNING, "%s", error->message);
  tokenizer = text ? sut_run_find_tokenizer (model->location->folder, text) : NULL;
  if (tokenizer)
    {
      g_autofree char *folder = g_path_get_dirname (tokenizer);

      add_found (model, strrchr (tokenizer, '/') + 1, folder);
    }
}

/* A step's side files lie in its run, or else in the step itself. */
static void
find_around_step (SutModel *model)
{
  SutLocation *location = model->location;

  location->folder = g_strdup (location->run_folder ? location->run_folder : location->weights_path);
  if (has_file (location->folder, "config.json") && (!location->run_folder || sut_run_was_named (location)))
    add_folder (model, SUT_WEIGHTS_NONE);
  else if (has_file (location->folder, SUT_GIN_FILE_NAME))
    add_gin (model);
  else
    add_matching (model, location->folder, sut_is_tokenizer_file);
}

static gboolean
is_bpe_pair (const char *name)
{
  return g_str_equal (name, "vocab.json") || g_str_equal (name, "merges.txt");
}

static gboolean
use_tokenizer (SutModel *model, const char *address, GError **error)
{
  g_autofree char *path = sut_address_resolve (address, error);
  g_autofree char *name = path ? g_path_get_basename (path) : NULL;
  g_autofree char *folder = path ? g_path_get_dirname (path) : NULL;
  guint others;

  if (!path)
    return FALSE;
  for (guint i = model->side_files->len; i-- > 0;)
    if (sut_is_tokenizer_file (((SutSideFile *) g_ptr_array_index (model->side_files, i))->name))
      g_ptr_array_remove_index (model->side_files, i);
  others = model->side_files->len;

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      add_matching (model, path, sut_is_tokenizer_file);
      return model->side_files->len > others
             || sut_fail (error, SUT_ERROR_NOT_FOUND,
                          _ ("%s holds no tokenizer. Name the tokenizer's file or folder."), path);
    }
  add_matching (model, folder, sut_is_tokenizer_settings);
  if (is_bpe_pair (name))
    add_matching (model, folder, is_bpe_pair);
  if (sut_is_tokenizer_file (name))
    return add_file (model, name, path, error);
  return add_file (model,
                   g_str_has_suffix (name, ".json")  ? "tokenizer.json"
                   : g_str_has_suffix (name, ".txt") ? "vocab.txt"
                                                     : "tokenizer.model",
                   path, error);
}

gboolean
sut_model_find_side_files (SutModel *model, const SutOpenOptions *options, GError **error)
{
  if (model->location->run_folder || g_file_test (model->location->weights_path, G_FILE_TEST_IS_DIR))
    find_around_step (model);
  else
    find_beside_weights (model);
  if (options && options->tokenizer && !use_tokenizer (model, options->tokenizer, error))
    return FALSE;
  return !options || !options->config
         || add_file (model, g_str_has_suffix (options->config, ".gin") ? "config.gin" : "config.json",
                      options->config, error);
}
