#include "core/formats/pytorch/sut-torch-draft.h"
#include "core/formats/sut-tree.h"

/* One child that stayed where it was outweighs any number that moved in. */
#define STAYED ((gint64) 1 << 32)

typedef struct
{
  SutArena *arena;
  GHashTable *children; /* a place to the table of its children by level */
  GHashTable *claims;   /* a place to the draft with the most votes for it */
} Matcher;

SutTorchArchive *
sut_draft_get_archive (const SutEntry *entry)
{
  return entry->origin != NULL ? sut_torch_archive_from_structure (entry->origin->structure) : NULL;
}

static gboolean
is_textual (SutLevelKind kind)
{
  return kind == SUT_LEVEL_NAME || kind == SUT_LEVEL_ATTRIBUTE;
}

static SutPlace *
find_child (Matcher *self, SutPlace *parent, const SutLevel *level)
{
  SutLevel other = { level->kind == SUT_LEVEL_NAME ? SUT_LEVEL_ATTRIBUTE : SUT_LEVEL_NAME, level->name };
  GHashTable *table;
  SutPlace *found;

  if (parent == NULL || parent->first_child == NULL)
    return NULL;
  table = g_hash_table_lookup (self->children, parent);
  if (table == NULL)
    {
      table = sut_level_table_new ();
      for (SutPlace *child = parent->first_child; child != NULL; child = child->next)
        g_hash_table_insert (table, &child->level, child);
      g_hash_table_insert (self->children, parent, table);
    }
  found = g_hash_table_lookup (table, level);
  return found == NULL && is_textual (level->kind) ? g_hash_table_lookup (table, &other) : found;
}

static SutDraft *
draft_new (Matcher *self, SutLevel level, SutEntry *entry, SutPlace *namesake)
{
  SutDraft *draft = sut_arena_alloc (self->arena, sizeof *draft);

  *draft = (SutDraft){ .level = level, .entry = entry, .namesake = namesake };
  if (entry == NULL)
    draft->children = sut_arena_keep (self->arena, g_ptr_array_new (), (GDestroyNotify) g_ptr_array_unref);
  else if (sut_draft_get_archive (entry) != NULL)
    draft->source = entry->origin->slot;
  return draft;
}

/* Whether @draft, which has been split into submodules or not, could be made from @place. */
static gboolean
may_come_from (const SutDraft *draft, const SutPlace *place)
{
  return place != NULL && place->container != NULL && !sut_place_is (place, SUT_CONTAINER_SCRIPT_MODULE)
         && sut_place_is (place, SUT_CONTAINER_MODULE) == (draft->tree == NULL);
}

static void
elect_source (Matcher *self, SutDraft *draft)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (NULL, NULL);
  SutDraft *rival;

  for (guint i = 0; i < draft->children->len; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);
      SutPlace *source = child->as_module != NULL ? child->as_module->source : child->source;
      SutPlace *place = source != NULL ? source->parent : NULL;
      gint64 votes;

      if (!may_come_from (draft, place))
        continue;
      votes = GPOINTER_TO_UINT (g_hash_table_lookup (counts, place)) + 1;
      g_hash_table_insert (counts, place, GUINT_TO_POINTER (votes));
      votes += place == draft->namesake ? STAYED : 0;
      if (votes > draft->votes)
        {
          draft->votes = votes;
          draft->source = place;
        }
    }

  rival = g_hash_table_lookup (self->claims, draft->source);
  if (draft->source != NULL && (rival == NULL || rival->votes < draft->votes))
    g_hash_table_insert (self->claims, draft->source, draft);
}

static void
elect_module_sources (Matcher *self, SutDraft *draft)
{
  for (guint i = 0; i < draft->children->len; i++)
    if (sut_draft_get_child (draft, i)->entry == NULL)
      elect_module_sources (self, sut_draft_get_child (draft, i));
  elect_source (self, draft);
}

/* Adds @leaf below @module, under the parts of its name. @by_name has what was added so far. */
static gboolean
add_to_module (Matcher *self, SutDraft *module, const SutDraft *leaf, GHashTable *by_name)
{
  const char *name = leaf->level.name;

  for (const char *part = name, *end; TRUE; part = end + 1)
    {
      char *prefix;
      SutDraft *child;
      gboolean last;

      end = strchrnul (part, '.');
      last = *end == '\0';
      prefix = g_strndup (name, end - name);
      child = g_hash_table_lookup (by_name, prefix);
      if (child == NULL)
        {
          SutLevel level = { SUT_LEVEL_NAME, sut_arena_copy (self->arena, part, end - part) };

          child =
              draft_new (self, level, last ? leaf->entry : NULL, find_child (self, module->namesake, &level));
          g_ptr_array_add (module->children, child);
        }
      g_hash_table_insert (by_name, prefix, child);
      if (last || child->entry != NULL)
        return last && child->entry == leaf->entry;
      module = child;
    }
}

static gboolean
is_shallow (const char *name)
{
  int dots = 0;

  for (; *name != '\0'; name++)
    dots += *name == '.';
  return dots < SUT_MAX_NESTING;
}

/* Returns: (nullable) */
static SutDraft *
split_into_modules (Matcher *self, const SutDraft *flat)
{
  g_autoptr (GHashTable) by_name = NULL;
  gboolean was_module = sut_place_is (flat->namesake, SUT_CONTAINER_MODULE);
  SutDraft *module;

  for (guint i = 0; i < flat->children->len; i++)
    {
      const SutDraft *child = sut_draft_get_child (flat, i);

      if (child->entry == NULL || child->entry->tensor == NULL || !is_shallow (child->level.name))
        return NULL;
      if (child->source != NULL && sut_place_is (child->source->parent, SUT_CONTAINER_MODULE))
        was_module = TRUE;
      /* A state dict that was given a tensor out of a module stays a state dict. */
      else if (child->source != NULL && child->source->parent == flat->namesake)
        return NULL;
    }
  if (!was_module)
    return NULL;

  by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  module = draft_new (self, flat->level, NULL, flat->namesake);
  for (guint i = 0; i < flat->children->len; i++)
    if (!add_to_module (self, module, sut_draft_get_child (flat, i), by_name))
      return NULL;
  elect_module_sources (self, module);
  return module;
}

static SutDraft *
make_draft (Matcher *self, SutTree *tree, SutPlace *namesake, gboolean may_be_module)
{
  SutDraft *draft = draft_new (self, tree->level, tree->entry, namesake);

  draft->tree = tree;
  if (tree->entry != NULL)
    return draft;
  for (guint i = 0; tree->children != NULL && i < tree->children->len; i++)
    {
      SutTree *child = g_ptr_array_index (tree->children, i);

      g_ptr_array_add (draft->children,
                       make_draft (self, child, find_child (self, namesake, &child->level), TRUE));
    }
  if (may_be_module)
    draft->as_module = split_into_modules (self, draft);
  elect_source (self, draft);
  return draft;
}

/* Top down: a draft that lost its place to another takes its namesake's, if that is free.
 * @module: (nullable): the source of its parent, if it is a submodule. */
static void
settle (Matcher *self, SutDraft *draft, const SutPlace *module)
{
  /* A submodule may be repeated, as when a step doubles a layer. */
  gboolean is_copy = module != NULL && draft->source != NULL && draft->source->parent == module
                     && draft->votes % STAYED == draft->children->len;

  if (g_hash_table_lookup (self->claims, draft->source) != draft && !is_copy)
    {
      gboolean is_free = !g_hash_table_contains (self->claims, draft->namesake);

      draft->source = is_free && may_come_from (draft, draft->namesake) ? draft->namesake : NULL;
    }
  if (draft->as_module != NULL)
    {
      draft->as_module->namesake = draft->namesake;
      settle (self, draft->as_module, NULL);
    }

  for (guint i = 0; i < draft->children->len; i++)
    {
      SutDraft *child = sut_draft_get_child (draft, i);

      if (draft->source != NULL)
        child->namesake = find_child (self, draft->source, &child->level);
      if (child->entry == NULL)
        settle (self, child, draft->tree == NULL ? draft->source : NULL);
    }
}

static gboolean
is_builtin (const SutPlace *place)
{
  return place != NULL
         && (sut_node_has_items (place->node) || sut_node_calls (place->node, "collections", "OrderedDict"));
}

SutDraft *
sut_draft_new (SutArena *arena, SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GHashTable) children =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_hash_table_unref);
  g_autoptr (GHashTable) claims = g_hash_table_new (NULL, NULL);
  Matcher self = { arena, children, claims };
  SutTorchArchive *archive = sut_torch_archive_from_structure (checkpoint->structure);
  gboolean keeps_root = archive != NULL && !checkpoint->plain && !archive->script;
  SutTree *tree = sut_tree_new (checkpoint, error);
  SutDraft *root;

  if (tree == NULL)
    return NULL;
  sut_arena_keep (arena, tree, (GDestroyNotify) sut_tree_free);
  root = make_draft (&self, tree, keeps_root ? archive->root_place : NULL, keeps_root);
  if (root->entry == NULL)
    settle (&self, root, NULL);
  if (root->entry == NULL && !keeps_root && !is_builtin (root->source))
    root->source = NULL;
  return root;
}
