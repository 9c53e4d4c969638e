#include "config.h"

#include "core/formats/flax/sut-pytree.h"

#include "core/formats/sut-tree.h"

#include <glib/gi18n-lib.h>

/* Flax's msgpack saves the tuples of an optax state as maps, and a stage without state as an empty map.
 * Orbax saves sequences and None. Each library restores only its own spelling, and a file does not say
 * which maps were tuples, so this is translated under the name that TrainState gives it. */
#define OPTIMIZER_STATE "opt_state"

typedef struct
{
  const SutFormat *format;
  SutCheckpoint *result;
  gboolean keeps_lists;
  gboolean to_orbax, from_orbax; /* from and to msgpack */
  gboolean translated, stringified, unlisted;
  SutLevel levels[SUT_MAX_NESTING];
} Rebuild;

/* Returns: (transfer full) (nullable): its children in order, if their names are 0, 1, 2, ... */
static GPtrArray *
order_by_number (const SutTree *tree)
{
  g_autoptr (GPtrArray) ordered = g_ptr_array_new ();

  for (guint i = 0; i < tree->children->len; i++)
    {
      char name[16];
      SutLevel level = { ((SutTree *) g_ptr_array_index (tree->children, 0))->level.kind, name };
      SutTree *child;

      g_snprintf (name, sizeof name, "%u", i);
      if ((child = sut_tree_find (tree, &level)) == NULL)
        return NULL;
      g_ptr_array_add (ordered, child);
    }
  return g_steal_pointer (&ordered);
}

static void
add_leaf (Rebuild *self, SutEntry *entry, gboolean is_stage)
{
  g_autoptr (SutPath) path = sut_path_new (self->levels, entry->path->depth);
  g_autoptr (SutEntry) result = NULL;
  g_autoptr (SutValue) respelt = NULL;

  if (is_stage && entry->value != NULL && self->to_orbax && entry->value->kind == SUT_VALUE_EMPTY_MAP)
    respelt = sut_value_new (SUT_VALUE_NULL);
  if (is_stage && entry->value != NULL && self->from_orbax && entry->value->kind == SUT_VALUE_NULL)
    respelt = sut_value_new (SUT_VALUE_EMPTY_MAP);

  self->translated |= respelt != NULL;
  if (respelt != NULL)
    result = sut_entry_new (path, NULL, respelt);
  else
    result =
        sut_path_equal (path, entry->path) ? sut_entry_ref (entry) : sut_entry_derive (entry, path, NULL);
  sut_checkpoint_add (self->result, result);
}

static gboolean
check_name (Rebuild *self, const char *name, GHashTable *siblings, GError **error)
{
  if (!g_utf8_validate (name, -1, NULL))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s cannot hold the name “%s”, which is not valid UTF-8. Rename it first."),
                     self->format->title, name);
  return g_hash_table_add (siblings, (char *) name)
         || sut_fail (
             error, SUT_ERROR_UNSUPPORTED,
             _ ("%s has only text keys, and cannot tell the two keys “%s” apart. Rename or drop one."),
             self->format->title, name);
}

static gboolean
add_children (Rebuild *self, const SutTree *tree, gboolean in_optimizer, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) numbered = order_by_number (tree);
  const GPtrArray *children = tree->children;
  gboolean is_list = FALSE;

  if (numbered != NULL && numbered->len > 0)
    {
      gboolean was_list = ((SutTree *) g_ptr_array_index (numbered, 0))->level.kind == SUT_LEVEL_INDEX;

      is_list = was_list ? self->keeps_lists : in_optimizer && self->to_orbax;
      self->translated |= is_list && !was_list;
      children = is_list ? numbered : children;
    }

  for (guint i = 0; i < children->len; i++)
    {
      const SutTree *child = g_ptr_array_index (children, i);
      gboolean is_optimizer = g_str_equal (child->level.name, OPTIMIZER_STATE);

      if (!check_name (self, child->level.name, names, error))
        return FALSE;
      self->stringified |= child->level.kind == SUT_LEVEL_INTEGER || child->level.kind == SUT_LEVEL_OTHER;
      self->unlisted |= self->keeps_lists && !is_list && child->level.kind == SUT_LEVEL_INDEX;
      self->levels[tree->depth] = (SutLevel){ is_list ? SUT_LEVEL_INDEX : SUT_LEVEL_NAME, child->level.name };
      if (child->entry != NULL)
        add_leaf (self, child->entry, is_optimizer || (in_optimizer && numbered != NULL));
      else if (!add_children (self, child, in_optimizer || is_optimizer, error))
        return FALSE;
    }
  return TRUE;
}

SutCheckpoint *
sut_pytree_adapt (SutCheckpoint *checkpoint, const SutCapacity *capacity, SutNotes *notes, GError **error)
{
  g_autoptr (SutCheckpoint) fitted = sut_checkpoint_adapt (checkpoint, capacity, notes, error);
  g_autoptr (SutTree) tree = fitted != NULL ? sut_tree_new (fitted, error) : NULL;

  if (tree == NULL)
    return NULL;
  if (tree->entry != NULL)
    return g_steal_pointer (&fitted);

  g_autoptr (SutCheckpoint) result = sut_checkpoint_derive (fitted);
  gboolean is_orbax = capacity->format == &sut_format_orbax;
  Rebuild rebuild = {
    .format = capacity->format,
    .result = result,
    .keeps_lists = is_orbax || sut_pytree_is_msgpack (checkpoint->format),
    .to_orbax = is_orbax && sut_pytree_is_msgpack (checkpoint->format),
    .from_orbax = !is_orbax && checkpoint->format == &sut_format_orbax,
  };

  if (!add_children (&rebuild, tree, FALSE, error))
    return NULL;
  if (rebuild.translated)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("“%s” is taken to be an optax state: its tuples and its stages without state are "
                      "written as %s restores them."),
                   OPTIMIZER_STATE, capacity->format->title);
  if (rebuild.stringified)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("%s has only text keys, so keys such as numbers become text."),
                   capacity->format->title);
  if (rebuild.unlisted)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("A list whose keys no longer count from 0 without a gap is written as a map."));
  return g_steal_pointer (&result);
}
