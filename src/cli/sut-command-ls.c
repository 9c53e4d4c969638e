#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-table.h"
#include "core/analysis/sut-hash.h"
#include "core/model/sut-hub-cache.h"

#include <glib/gi18n-lib.h>

/* Returns: (transfer full): a hash for each entry that holds a tensor, in order. */
static SutHash *
hash_tensors (SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();
  g_autofree SutHash *hashes = NULL;
  gboolean done;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (sut_checkpoint_get (checkpoint, i)->tensor != NULL)
      g_ptr_array_add (tensors, sut_checkpoint_get (checkpoint, i)->tensor);

  hashes = g_new (SutHash, MAX (1, tensors->len));
  done = sut_hash_compute_all (tensors, hashes, sut_progress_begin (_ ("Hashing")), error);
  sut_progress_end ();
  return done ? g_steal_pointer (&hashes) : NULL;
}

static void
write_tensor (SutJsonWriter *json, const SutEntry *entry, const SutHash *hash)
{
  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "key", entry->path->key);
  sut_json_write_string (json, "dtype", sut_tensor_get_type_name (entry->tensor));
  sut_json_write_ints (json, "shape", entry->tensor->shape, entry->tensor->rank);
  if (sut_tensor_is_opaque (entry->tensor))
    sut_json_write_bool (json, "opaque", TRUE);
  if (hash != NULL && hash->sha256[0] != '\0')
    sut_json_write_string (json, "sha256", hash->sha256);
  if (hash != NULL && hash->sha256_f32[0] != '\0')
    sut_json_write_string (json, "sha256_f32", hash->sha256_f32);
  sut_json_write_end (json);
  sut_console_drain (json);
}

static void
write_ties (SutJsonWriter *json, const GPtrArray *ties)
{
  sut_json_write_array (json, "tied");
  for (guint i = 0; i < ties->len; i++)
    {
      const GPtrArray *group = ties->pdata[i];

      sut_json_write_array (json, NULL);
      for (guint j = 0; j < group->len; j++)
        sut_json_write_string (json, NULL, ((SutEntry *) group->pdata[j])->path->key);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
}

static void
write_values (SutJsonWriter *json, const char *name, const GPtrArray *entries)
{
  sut_json_write_object (json, name);
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];

      if (entry->value != NULL)
        sut_value_write_json (entry->value, json, entry->path->key);
    }
  sut_json_write_end (json);
}

static void
write_json (SutJsonWriter *json, SutModel *model, const SutHash *hashes)
{
  g_autofree char *index_hash = sut_hash_index (model->checkpoint);
  SutCheckpoint *checkpoint = model->checkpoint;
  SutTotals totals = sut_checkpoint_get_totals (checkpoint);

  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "format", model->location->format->id);
  sut_json_write_int (json, "parameters", totals.parameters);
  sut_json_write_int (json, "bytes", totals.size);
  sut_json_write_string (json, "index_sha256", index_hash);
  sut_json_write_array (json, "tensors");
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (sut_checkpoint_get (checkpoint, i)->tensor != NULL)
      write_tensor (json, sut_checkpoint_get (checkpoint, i), hashes != NULL ? hashes++ : NULL);
  sut_json_write_end (json);
  write_ties (json, sut_checkpoint_get_ties (checkpoint));
  write_values (json, "values", checkpoint->entries);
  write_values (json, "metadata", checkpoint->metadata);
  sut_json_write_array (json, "side_files");
  for (guint i = 0; i < model->side_files->len; i++)
    sut_json_write_string (json, NULL, ((SutSideFile *) model->side_files->pdata[i])->name);
  sut_json_write_end (json);
  sut_json_write_end (json);
}

static char *
remark_on (SutCheckpoint *checkpoint, const SutEntry *entry)
{
  const GPtrArray *tie = sut_checkpoint_get_tie (checkpoint, entry->tensor);

  if (tie != NULL && tie->pdata[0] != entry)
    return g_strdup_printf (_ ("tied to %s"), ((SutEntry *) tie->pdata[0])->path->key);
  return g_strdup (sut_tensor_is_opaque (entry->tensor) ? _ ("values cannot be read") : "");
}

static void
print_tensors (SutCheckpoint *checkpoint, const SutHash *hashes)
{
  const char *headings[] = { _ ("KEY"), _ ("TYPE"), _ ("SHAPE"), _ ("SIZE"), "SHA-256", "" };
  g_autoptr (SutTable) table = sut_table_new ("lllrll");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (entry->tensor == NULL)
        continue;
      sut_table_add (table, entry->path->key);
      sut_table_add (table, sut_tensor_get_type_name (entry->tensor));
      sut_table_take (table, sut_tensor_dup_shape_text (entry->tensor));
      sut_table_take (table, g_format_size (sut_tensor_get_size (entry->tensor)));
      sut_table_add (table, hashes != NULL ? (hashes++)->sha256 : "");
      sut_table_take (table, remark_on (checkpoint, entry));
    }
  sut_table_sort (table);
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
}

static void
print_values (const char *heading, const GPtrArray *entries)
{
  const char *headings[] = { heading, _ ("TYPE"), _ ("VALUE") };
  g_autoptr (SutTable) table = sut_table_new ("lll");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];

      if (entry->value == NULL)
        continue;
      sut_table_add (table, entry->path->key);
      sut_table_add (table, sut_value_get_type_name (entry->value));
      sut_table_take (table, sut_value_to_text (entry->value));
    }
  sut_table_sort (table);
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
}

static void
print_summary (SutModel *model)
{
  SutTotals totals = sut_checkpoint_get_totals (model->checkpoint);
  g_autofree char *tensors = sut_console_format_count (totals.tensors);
  g_autofree char *parameters = sut_console_format_count (totals.parameters);
  g_autofree char *size = g_format_size (totals.size);
  g_autoptr (GString) side_files = g_string_new (NULL);
  g_autoptr (SutTable) table = sut_table_new ("ll");

  for (guint i = 0; i < model->side_files->len; i++)
    g_string_append_printf (side_files, "%s%s", i > 0 ? ", " : "",
                            ((SutSideFile *) model->side_files->pdata[i])->name);

  const char *facts[][2] = {
    { _ ("Format:"), model->location->format->title },
    { _ ("Tensors:"), tensors },
    { _ ("Parameters:"), parameters },
    { _ ("Size:"), size },
    { _ ("Side files:"), side_files->str },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (facts); i++)
    if (*facts[i][1] != '\0')
      {
        sut_table_add (table, facts[i][0]);
        sut_table_add (table, facts[i][1]);
      }
  sut_table_print (table, 0);
}

static void
write_cache (SutJsonWriter *json, const char *folder, const GPtrArray *models)
{
  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "cache", folder);
  sut_json_write_array (json, "models");
  for (guint i = 0; i < models->len; i++)
    {
      const SutCachedModel *model = models->pdata[i];

      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "address", model->address);
      sut_json_write_string (json, "path", model->path);
      sut_json_write_int (json, "bytes", model->size);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
  sut_json_write_end (json);
}

static void
print_cache (const char *folder, const GPtrArray *models)
{
  const char *headings[] = { _ ("MODEL"), _ ("SIZE") };
  g_autoptr (SutTable) table = sut_table_new ("lr");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < models->len; i++)
    {
      const SutCachedModel *model = models->pdata[i];

      sut_table_add (table, model->address);
      sut_table_take (table, g_format_size (model->size));
    }
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
  sut_console_line (ngettext ("%u model in %s", "%u models in %s", models->len), models->len, folder);
}

static SutExit
list_cache (SutCall *call, GError **error)
{
  g_autofree char *folder = sut_hub_cache_dup_folder ();
  g_autoptr (GPtrArray) models = NULL;

  for (guint i = 0; i < call->given->len; i++)
    {
      const char *name = g_array_index (call->given, SutGivenOption, i).option->name;

      if (g_str_equal (name, "json"))
        continue;
      sut_fail (error, SUT_ERROR_USAGE, _ ("--%s applies to one model. Name it, as hf:ORG/NAME."), name);
      return SUT_EXIT_ERROR;
    }
  models = sut_hub_cache_list (NULL, error);
  if (models == NULL)
    return SUT_EXIT_ERROR;
  if (call->json != NULL)
    write_cache (call->json, folder, models);
  else
    print_cache (folder, models);
  return SUT_EXIT_FINE;
}

static SutExit
list_model (SutCall *call, GError **error)
{
  g_autoptr (SutModel) model = sut_call_open_first (call, sut_call_get_operand (call, 0), error);
  g_autofree SutHash *hashes = NULL;

  if (model == NULL)
    return SUT_EXIT_ERROR;
  if (sut_call_has (call, "hash"))
    {
      hashes = hash_tensors (model->checkpoint, error);
      if (hashes == NULL)
        return SUT_EXIT_ERROR;
    }

  if (call->json != NULL)
    {
      write_json (call->json, model, hashes);
      return SUT_EXIT_FINE;
    }
  print_tensors (model->checkpoint, hashes);
  print_values (_ ("KEY"), model->checkpoint->entries);
  print_values (_ ("METADATA"), model->checkpoint->metadata);
  print_summary (model);
  return SUT_EXIT_FINE;
}

static SutExit
run (SutCall *call, GError **error)
{
  return g_str_equal (sut_call_get_operand (call, 0), "hf:") ? list_cache (call, error)
                                                             : list_model (call, error);
}

static const SutCommandOption options[] = {
  { "hash", 0, NULL, N_ ("Read every tensor and add its SHA-256") },
  { NULL },
};

const SutCommand sut_command_ls = {
  .name = "ls",
  .synopsis = "PATH [--hash]",
  .summary = N_ ("List a model's tensors, plain values and metadata"),
  .details =
      N_ ("Only the index is read, so the model's size does not matter. A hash covers a tensor's elements "
          "in C order and little-endian, so it is the same in every format. With “hf:” alone as PATH, it "
          "lists the models in the Hugging Face cache."),
  .examples = "suture-cli ls t5-small/\n"
              "suture-cli ls model.safetensors --hash --json\n"
              "suture-cli ls hf:\n"
              "suture-cli ls last.ckpt -e 'select state_dict' -e 'keep encoder.*'",
  .min_operands = 1,
  .max_operands = 1,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
