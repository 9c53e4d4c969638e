#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/fitting/sut-stack.h"

#define MAX_DIGITS 5

gboolean
sut_key_find_layer (const char *key, guint depth, gsize *start, gsize *end, guint *layer)
{
  SutCapture number = { key, 0 };

  while (sut_keys_next_number (key, &number))
    if (number.length <= MAX_DIGITS && (number.start == key || number.start[-1] != '-') && depth-- == 0)
      {
        *start = (gsize) (number.start - key);
        *end = *start + number.length;
        *layer = (guint) g_ascii_strtoull (number.start, NULL, 10);
        return TRUE;
      }
  return FALSE;
}

/* Returns: each prefix with the set of its layer numbers. @order gets the prefixes as they come. */
static GHashTable *
collect (const GPtrArray *entries, guint depth, GPtrArray *order)
{
  GHashTable *layers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref);

  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];
      g_autofree char *prefix = NULL;
      GHashTable *numbers;
      gsize start, end;
      guint layer;

      if (!entry->tensor || !sut_key_find_layer (entry->path->key, depth, &start, &end, &layer))
        continue;
      prefix = g_strndup (entry->path->key, start);
      numbers = g_hash_table_lookup (layers, prefix);
      if (!numbers)
        {
          numbers = g_hash_table_new (NULL, NULL);
          g_ptr_array_add (order, prefix);
          g_hash_table_insert (layers, g_steal_pointer (&prefix), numbers);
        }
      g_hash_table_add (numbers, GUINT_TO_POINTER (layer));
    }
  return layers;
}

/* Returns: 0 unless the layers run from 0 without a gap, unlike `ln_1` and `ln_2`. */
static guint
count_layers (GHashTable *layers, const char *prefix)
{
  GHashTable *numbers = g_hash_table_lookup (layers, prefix);

  for (guint i = 0; i < g_hash_table_size (numbers); i++)
    if (!g_hash_table_contains (numbers, GUINT_TO_POINTER (i)))
      return 0;
  return g_hash_table_size (numbers);
}

/* Makes a stack of @numbers that lacks some layers count up to its last. */
static void
fill_gaps (GHashTable *numbers)
{
  GHashTableIter iter;
  gpointer number;
  guint last = 0;

  for (g_hash_table_iter_init (&iter, numbers); g_hash_table_iter_next (&iter, &number, NULL);)
    last = MAX (last, GPOINTER_TO_UINT (number));
  for (guint i = 0; i < last; i++)
    g_hash_table_add (numbers, GUINT_TO_POINTER (i));
}

/* Leaves in @prefixes the stacks; one of a single layer only if there is no other. */
static void
keep_stacks (GHashTable *layers, GPtrArray *prefixes)
{
  guint least = 1;

  for (guint i = 0; i < prefixes->len; i++)
    least = count_layers (layers, prefixes->pdata[i]) > 1 ? 2 : least;
  for (guint i = prefixes->len; i-- > 0;)
    if (count_layers (layers, prefixes->pdata[i]) < least)
      g_ptr_array_remove_index (prefixes, i);
}

static gpointer
fail_ambiguous (GHashTable *layers, const GPtrArray *prefixes, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;

  for (guint i = 0; i < prefixes->len; i++)
    g_ptr_array_add (names, g_strdup_printf ("%s* (%u)", (const char *) prefixes->pdata[i],
                                             count_layers (layers, prefixes->pdata[i])));
  list = sut_notes_list_names (names);
  return sut_fail_null (error, SUT_ERROR_MISMATCH,
                        _ ("The model has several stacks of layers: %s. Name one with --stack."), list);
}

/* A stack goes by its own name too: `decoder` for `model.decoder`. */
static GPtrArray *
match_stack (SutCheckpoint *checkpoint, const char *pattern, GError **error)
{
  g_autofree char *inner = g_strconcat ("*.", pattern, NULL);
  GPtrArray *entries = sut_keys_match_tensors (checkpoint, pattern, NULL);

  entries = entries ? entries : sut_keys_match_tensors (checkpoint, inner, NULL);
  return entries ? entries : sut_keys_match_tensors (checkpoint, pattern, error);
}

/* Whether @entries lie in one of several stages, and have numbered blocks there. */
static gboolean
is_one_stage (SutCheckpoint *checkpoint, const GPtrArray *entries, guint depth)
{
  g_autoptr (GPtrArray) prefixes = g_ptr_array_new ();
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  g_autoptr (GHashTable) stages = collect (entries, depth, prefixes);
  g_autoptr (GHashTable) all_stages = collect (checkpoint->entries, depth, others);
  g_autoptr (GHashTable) blocks = collect (entries, depth + 1, others);

  return prefixes->len == 1 && g_hash_table_size (g_hash_table_lookup (stages, prefixes->pdata[0])) == 1
         && count_layers (all_stages, prefixes->pdata[0]) > 1 && g_hash_table_size (blocks) > 0;
}

static guint
find_depth (SutCheckpoint *checkpoint, const GPtrArray *entries)
{
  guint depth = 0;

  while (is_one_stage (checkpoint, entries, depth))
    depth++;
  return depth;
}

SutStack *
sut_stack_find (SutCheckpoint *checkpoint, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) entries =
      pattern ? match_stack (checkpoint, pattern, error) : g_ptr_array_ref (checkpoint->entries);
  guint depth = entries && pattern ? find_depth (checkpoint, entries) : 0;
  g_autoptr (GPtrArray) prefixes = g_ptr_array_new ();
  g_autoptr (GPtrArray) all_prefixes = g_ptr_array_new ();
  g_autoptr (GHashTable) layers = entries ? collect (entries, depth, prefixes) : NULL;
  g_autoptr (GHashTable) all_layers = collect (checkpoint->entries, depth, all_prefixes);
  g_autoptr (SutStack) self = NULL;

  if (!layers)
    return NULL;
  if (pattern && prefixes->len == 1)
    fill_gaps (g_hash_table_lookup (all_layers, prefixes->pdata[0]));
  keep_stacks (all_layers, prefixes);
  keep_stacks (all_layers, all_prefixes);
  if (prefixes->len == 0)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("No stack of layers numbered from 0 was found. If it has gaps, name it with --stack."));

  self = g_new0 (SutStack, 1);
  self->prefixes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->count = count_layers (all_layers, prefixes->pdata[0]);
  self->depth = depth;
  self->has_rivals = all_prefixes->len > prefixes->len;
  for (guint i = prefixes->len; i-- > 0;)
    {
      char *prefix;

      if (i > 0 && (!pattern || count_layers (all_layers, prefixes->pdata[i]) != self->count))
        return fail_ambiguous (all_layers, prefixes, error);
      self->first = prefix = g_strdup (prefixes->pdata[i]);
      g_hash_table_add (self->prefixes, prefix);
    }
  return g_steal_pointer (&self);
}

void
sut_stack_free (SutStack *self)
{
  g_hash_table_unref (self->prefixes);
  g_free (self);
}
