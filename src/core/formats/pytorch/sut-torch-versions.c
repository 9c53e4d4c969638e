#include "core/formats/pytorch/sut-torch-draft.h"

#define ATTRIBUTE "_metadata"

/* Returns: the length of the name of the module that owns the first @length bytes of @name. */
static gsize
find_owner (const char *name, gsize length)
{
  const char *dot = memrchr (name, '.', length);

  return dot != NULL ? (gsize) (dot - name) : 0;
}

/* Records that the modules above the key @old are now those above @new. The first to say so is right. */
static void
align (GHashTable *renames, const char *old, const char *new)
{
  gsize old_length = find_owner (old, strlen (old));
  gsize new_length = find_owner (new, strlen (new));

  for (gboolean is_owner = TRUE; TRUE; is_owner = FALSE)
    {
      g_autofree char *from = g_strndup (old, old_length);
      gboolean is_common =
          old_length > 0 && strncmp (old, new, old_length + 1) == 0 && !is_owner && new_length <= old_length;

      if (is_common)
        new_length = old_length;
      if (!g_hash_table_contains (renames, from))
        g_hash_table_insert (renames, g_steal_pointer (&from), g_strndup (new, new_length));
      if (old_length == 0 || new_length == 0)
        return;
      old_length = find_owner (old, old_length);
      new_length = find_owner (new, new_length);
    }
}

/* Returns: (transfer full) (nullable): old names of modules to new ones; NULL if no key was renamed. */
static GHashTable *
find_renames (const SutDraft *draft)
{
  g_autoptr (GHashTable) renames = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  gboolean renamed = FALSE;

  for (guint i = 0; i < draft->children->len; i++)
    {
      const SutDraft *child = sut_draft_get_child (draft, i);

      if (child->source == NULL || child->source->parent != draft->source)
        continue;
      align (renames, child->source->level.name, child->level.name);
      renamed = renamed || !g_str_equal (child->source->level.name, child->level.name);
    }
  return renamed ? g_steal_pointer (&renames) : NULL;
}

/* Returns: (transfer full): the set of the modules that had tensors in or below them. */
static GHashTable *
find_owners (const SutPlace *state_dict)
{
  GHashTable *owners = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (const SutPlace *child = state_dict->first_child; child != NULL; child = child->next)
    {
      const char *name = child->level.name;
      gsize length = strlen (name);

      do
        length = find_owner (name, length);
      while (g_hash_table_add (owners, g_strndup (name, length)) && length > 0);
    }
  return owners;
}

/* A module without tensors goes wherever the nearest one above it went.
 * Returns: (transfer full) (nullable): NULL if it is gone. */
static char *
follow (const char *name, GHashTable *renames, GHashTable *owners)
{
  for (gsize length = strlen (name); TRUE; length = find_owner (name, length))
    {
      g_autofree char *above = g_strndup (name, length);
      const char *new = g_hash_table_lookup (renames, above);
      const char *rest = name + length + (length > 0 && name[length] == '.');

      if (new != NULL)
        return g_strconcat (new, *new != '\0' && *rest != '\0' ? "." : "", rest, NULL);
      if (length == 0 || g_hash_table_contains (owners, above))
        return NULL;
    }
}

static SutNodeList
rename_pairs (SutArena *arena, const SutNodeList *pairs, GHashTable *renames, GHashTable *owners)
{
  g_autoptr (GHashTable) positions = g_hash_table_new (g_str_hash, g_str_equal);
  SutNodeList renamed = { NULL };

  for (guint i = 0; i < pairs->length; i += 2)
    {
      const char *old = sut_node_get_string (pairs->nodes[i]);
      g_autofree char *new = old != NULL ? follow (old, renames, owners) : NULL;
      guint position = new != NULL ? GPOINTER_TO_UINT (g_hash_table_lookup (positions, new)) : 0;

      /* Where two modules become one, the later is the inner one, which had the tensors. */
      if (position > 0 && position < renamed.length && g_hash_table_contains (renames, old))
        renamed.nodes[position] = pairs->nodes[i + 1];
      if (new == NULL || position > 0)
        continue;
      sut_node_list_add (arena, &renamed, sut_node_new_string (arena, new));
      g_hash_table_insert (positions, (gpointer) renamed.nodes[renamed.length - 1]->text,
                           GUINT_TO_POINTER (renamed.length));
      sut_node_list_add (arena, &renamed, pairs->nodes[i + 1]);
    }
  return renamed;
}

void
sut_draft_rename_versions (const SutDraft *self, SutArena *arena, SutNode *node)
{
  SutNode *state = sut_node_get_state (node);
  SutNode *versions = sut_node_is (state, SUT_NODE_DICT) ? sut_node_lookup (state, ATTRIBUTE) : NULL;
  g_autoptr (GHashTable) renames = sut_node_get_pairs (versions) != NULL ? find_renames (self) : NULL;
  g_autoptr (GHashTable) owners = NULL;
  SutContainer container;
  SutNodeList pairs;

  if (renames == NULL || !sut_container_describe (versions, &container))
    return;
  owners = find_owners (self->source);
  pairs = rename_pairs (arena, sut_node_get_pairs (versions), renames, owners);

  node->parts->state = state = sut_node_copy (arena, state);
  for (guint i = 1; i < state->items.length; i += 2)
    if (state->items.nodes[i] == versions)
      state->items.nodes[i] = sut_container_refill (&container, arena, &pairs);
}
