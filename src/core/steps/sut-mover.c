#include "config.h"

#include "core/steps/sut-mover.h"

#include "core/formats/sut-format.h"
#include "core/formats/sut-tree.h"

#include <glib/gi18n-lib.h>
#include <string.h>

struct _SutMover
{
  SutCheckpoint *result;
  SutTree *tree;      /* nullable: the nodes of the old table */
  GHashTable *owners; /* a new key, and the old entry that has it */
};

/* A new key: levels of the old path at both ends, and new text between them. */
typedef struct
{
  guint head, tail;
  char *middle; /* NULL if there is none */
} Change;

SutMover *
sut_mover_new (SutCheckpoint *base)
{
  SutMover *self = g_new (SutMover, 1);

  self->result = sut_checkpoint_derive (base);
  self->tree = sut_tree_new (base, NULL);
  self->owners = g_hash_table_new (g_str_hash, g_str_equal);
  return self;
}

void
sut_mover_free (SutMover *self)
{
  g_hash_table_unref (self->owners);
  g_clear_pointer (&self->tree, sut_tree_free);
  sut_checkpoint_unref (self->result);
  g_free (self);
}

static Change
find_change (const SutPath *old, const char *key)
{
  const char *end = key + strlen (key);
  Change change = { 0 };

  for (; change.head + 1 < old->depth; change.head++)
    {
      const char *name = old->levels[change.head].name;

      if (!g_str_has_prefix (key, name) || key[strlen (name)] != '/')
        break;
      key += strlen (name) + 1;
    }
  while (change.head + change.tail < old->depth)
    {
      const char *name = old->levels[old->depth - 1 - change.tail].name;
      gssize start = end - key - (gssize) strlen (name);

      if (start < 0 || !g_str_has_prefix (key + start, name) || (start > 0 && key[start - 1] != '/'))
        break;
      change.tail++;
      if (start == 0)
        return change;
      end = key + start - 1;
    }
  change.middle = g_strndup (key, (gsize) (end - key));
  return change;
}

/* Returns: (transfer full): the names of the levels that @change->middle stands for. */
static GStrv
split_middle (const Change *change, const SutPath *old, const SutFormat *format)
{
  guint replaced = old->depth - change->head - change->tail;
  g_auto (GStrv) parts = NULL;
  gboolean splits;

  if (!change->middle)
    return g_new0 (char *, 1);
  parts = g_strsplit (change->middle, "/", -1);
  splits = parts[0] && (format->nests || g_strv_length (parts) == replaced);
  /* A token such as `cat</w>` is one level, and so is whatever replaces a level with a slash of its own. */
  splits &= strstr (change->middle, "</") == NULL;
  for (guint i = 0; i < replaced; i++)
    splits &= strchr (old->levels[change->head + i].name, '/') == NULL;
  return splits ? g_steal_pointer (&parts) : g_strdupv ((char *[]){ change->middle, NULL });
}

/* @parent: (nullable): the old node that the level goes into. @replaced: (nullable): the level it replaces.
 */
static SutLevelKind
choose_kind (const SutTree *parent, const char *name, const SutLevel *replaced)
{
  gboolean is_number = g_ascii_string_to_signed (name, 10, G_MININT64, G_MAXINT64, NULL, NULL);
  SutLevelKind usual = replaced ? replaced->kind : SUT_LEVEL_NAME;

  if (replaced && g_str_equal (name, replaced->name) && sut_tree_find (parent, replaced))
    return replaced->kind;
  for (SutLevelKind kind = SUT_LEVEL_NAME; kind <= SUT_LEVEL_OTHER; kind++)
    if (sut_tree_find (parent, &(SutLevel){ kind, name }))
      return kind;
  if (!replaced && parent && parent->children && parent->children->len > 0)
    usual = ((const SutTree *) parent->children->pdata[0])->level.kind;
  if (usual == SUT_LEVEL_ATTRIBUTE || (is_number && (usual == SUT_LEVEL_INTEGER || usual == SUT_LEVEL_INDEX)))
    return usual;
  return SUT_LEVEL_NAME;
}

static SutPath *
move_path (SutMover *self, const SutPath *old, const char *key)
{
  Change change = find_change (old, key);
  g_autofree char *middle = change.middle;
  g_auto (GStrv) names = split_middle (&change, old, self->result->format);
  guint count = g_strv_length (names);
  gboolean one_to_one = change.head + count + change.tail == old->depth;
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (SutLevel));
  const SutTree *node = self->tree;

  g_array_append_vals (levels, old->levels, change.head);
  for (guint i = 0; i < change.head; i++)
    node = sut_tree_find (node, &old->levels[i]);
  for (guint i = 0; i < count; i++)
    {
      const SutLevel *replaced = one_to_one ? &old->levels[change.head + i] : NULL;
      SutLevel level = { choose_kind (node, names[i], replaced), names[i] };

      g_array_append_val (levels, level);
      node = sut_tree_find (node, &level);
    }
  g_array_append_vals (levels, old->levels + old->depth - change.tail, change.tail);

  /* The fields of an object that is gone are a plain map's keys. */
  if (count == 0 && g_array_index (levels, SutLevel, change.head).kind == SUT_LEVEL_ATTRIBUTE)
    g_array_index (levels, SutLevel, change.head).kind = SUT_LEVEL_NAME;
  return sut_path_new ((const SutLevel *) levels->data, levels->len);
}

static SutEntry *
move_entry (SutMover *self, SutEntry *entry, const char *key)
{
  g_autoptr (SutPath) path = NULL;

  if (g_str_equal (key, entry->path->key))
    return sut_entry_ref (entry);
  if (!*key)
    path = sut_path_new (NULL, 0);
  else if (entry->path->depth <= 1 && !self->result->format->nests)
    path = sut_path_new_flat (key);
  else
    path = move_path (self, entry->path, key);
  return sut_entry_derive (entry, path, NULL);
}

/* Two paths may have shared their key all along, as `0` and `'0'` do, and may go on doing so. */
static gboolean
collides (SutMover *self, SutEntry *owner, const SutEntry *entry, const SutEntry *moved)
{
  g_autoptr (SutEntry) moved_owner = move_entry (self, owner, moved->path->key);

  return !g_str_equal (owner->path->key, entry->path->key) || sut_path_equal (moved_owner->path, moved->path);
}

gboolean
sut_mover_add (SutMover *self, SutEntry *entry, const char *key, GError **error)
{
  SutEntry *owner = g_hash_table_lookup (self->owners, key);
  g_autoptr (SutEntry) moved = NULL;

  if (strlen (key) > SUT_MAX_KEY_LENGTH)
    return sut_fail (error, SUT_ERROR_LIMIT, _ ("The new key of “%s” is too long."), entry->path->key);
  moved = move_entry (self, entry, key);

  if (owner && collides (self, owner, entry, moved))
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("“%s” and “%s” would both be called “%s”. Drop one first, or choose another name."),
                     owner->path->key, entry->path->key, key);
  sut_checkpoint_add (self->result, moved);
  g_hash_table_insert (self->owners, (gpointer) moved->path->key, entry);
  return TRUE;
}

SutCheckpoint *
sut_mover_finish (SutMover *self, GError **error)
{
  g_autoptr (SutTree) tree = sut_tree_new (self->result, error);

  return tree ? sut_checkpoint_ref (self->result) : NULL;
}
