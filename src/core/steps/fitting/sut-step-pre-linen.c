#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-text.h"
#include "core/steps/sut-mover.h"
#include "core/steps/sut-step.h"

/* Returns: the length of @node up to and with the last `_` of a name such as `LayerNorm_2`, else 0. */
static gsize
measure_stem (const char *node, gsize length)
{
  gsize stem = length;

  while (stem > 0 && g_ascii_isdigit (node[stem - 1]))
    stem--;
  return stem > 0 && stem < length && node[stem - 1] == '_' ? stem : 0;
}

static int
compare_nodes (gconstpointer a, gconstpointer b)
{
  return sut_text_compare_natural (a, b);
}

/* Returns: each numbered node, by its whole key, with its new number plus one. */
static GHashTable *
renumber (SutCheckpoint *checkpoint)
{
  GHashTable *numbers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GList) nodes = NULL;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const char *key = sut_checkpoint_get (checkpoint, i)->path->key;

      for (gsize end = 0, length = strlen (key); end <= length; end++)
        if ((key[end] == '/' || end == length) && measure_stem (key, end) > 0)
          g_hash_table_insert (numbers, g_strndup (key, end), NULL);
    }
  nodes = g_list_sort (g_hash_table_get_keys (numbers), compare_nodes);
  for (GList *link = nodes; link; link = link->next)
    {
      const char *node = link->data;
      char *stem = g_strndup (node, measure_stem (node, strlen (node)));
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, stem)) + 1;

      g_hash_table_insert (counts, stem, GUINT_TO_POINTER (count));
      g_hash_table_insert (numbers, g_strdup (node), GUINT_TO_POINTER (count));
    }
  return numbers;
}

static char *
make_key (const char *key, GHashTable *numbers)
{
  GString *result = g_string_new (NULL);
  gsize copied = 0;

  for (gsize end = 0, length = strlen (key); end <= length; end++)
    {
      gsize stem = key[end] == '/' || end == length ? measure_stem (key, end) : 0;
      g_autofree char *node = stem > 0 ? g_strndup (key, end) : NULL;

      if (!node)
        continue;
      g_string_append_len (result, key + copied, (gssize) (stem - copied));
      g_string_append_printf (result, "%u", GPOINTER_TO_UINT (g_hash_table_lookup (numbers, node)) - 1);
      copied = end;
    }
  return g_string_free (g_string_append (result, key + copied), FALSE);
}

static SutState *
pre_linen_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (GHashTable) numbers = renumber (before);
  g_autoptr (SutMover) mover = sut_mover_new (before);
  g_autoptr (SutCheckpoint) after = NULL;
  guint renamed = 0;
  SutState *result;

  for (guint i = 0; i < before->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (before, i);
      g_autofree char *key = make_key (entry->path->key, numbers);

      renamed += !g_str_equal (key, entry->path->key);
      if (!sut_mover_add (mover, entry, key, error))
        return NULL;
    }
  after = sut_mover_finish (mover, error);
  if (!after)
    return NULL;
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("Renumbered %u key.", "Renumbered %u keys.", renamed), renamed);
  return result;
}

static const SutOption options[] = { { NULL } };

const SutStepType sut_step_pre_linen = {
  .name = "pre-linen",
  .summary = N_ ("Renumbers an old Flax checkpoint's modules class by class, as convert_pre_linen does."),
  .example = "pre-linen",
  .options = options,
  .apply = pre_linen_apply,
};
