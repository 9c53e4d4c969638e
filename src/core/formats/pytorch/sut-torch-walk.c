/* From the pickle's graph to the table of leaves. */
#include "config.h"

#include "core/formats/pytorch/sut-torch-place.h"
#include "core/formats/pytorch/sut-torch-tensor.h"
#include "core/formats/sut-tree.h"
#include "core/io/sut-tally.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

/* The table is measured in rough bytes of memory. Objects that refer to each other have more paths than
 * can be listed, so only this much goes to containers that were listed before under another key. */
#define MAX_REPEATED_COST (64 * SUT_MIB)

#define LEAF_COST 200
#define LEVEL_COST 16
#define MAX_TEXT_VALUE (16 * SUT_MIB)

/* What has been learnt of a node. */
typedef struct
{
  const SutContainer *container; /* nullable */
  SutValue *value;               /* nullable */
  SutTensor *tensor;             /* nullable */
  gboolean surveyed;
  gboolean visited;
  gboolean open; /* it is an ancestor of the current place */
} Known;

typedef struct
{
  SutTorchArchive *archive;
  SutCheckpoint *checkpoint;
  SutJob *job;
  SutArena *scratch;
  GHashTable *known;
  GHashTable *views;

  SutLevel levels[SUT_MAX_NESTING + 1];
  guint depth;
  guint nesting; /* also counts submodules */
  SutTally tally;
  gint64 text_size; /* of the values */
  gint64 repeated_cost;
  guint repeating; /* how many ancestors were listed before */
} Walk;

static const char *
get_path (Walk *self)
{
  return sut_file_get_path (self->archive->parent.file);
}

static Known *
get_known (Walk *self, SutNode *node)
{
  Known *known = g_hash_table_lookup (self->known, node);
  SutContainer container;

  if (known != NULL)
    return known;
  known = sut_arena_alloc (self->scratch, sizeof *known);
  g_hash_table_insert (self->known, node, known);
  if (!sut_torch_is_tensor (node) && !sut_torch_is_array (node) && sut_container_describe (node, &container))
    known->container =
        memcpy (sut_arena_alloc (self->archive->arena, sizeof container), &container, sizeof container);
  return known;
}

static void
spend (Walk *self, gint64 cost)
{

  if (self->repeating > 0)
    self->repeated_cost += cost;
}

/* Returns: (transfer full) */
static SutPath *
make_path (Walk *self, GError **error)
{
  g_autoptr (SutPath) path = sut_path_new (self->levels, self->depth);
  gint64 length = (gint64) strlen (path->key);

  spend (self, LEAF_COST + LEVEL_COST * self->depth + 2 * length);
  if (!sut_tally_add (&self->tally, self->depth, length, error)
      || !sut_check_limit (SUT_LIMIT_INDEX_SIZE, self->text_size, get_path (self), error))
    return NULL;
  return sut_job_check (self->job, error) ? g_steal_pointer (&path) : NULL;
}

static SutTensor *
read_tensor (Walk *self, SutNode *node, const char *key, GError **error)
{
  Known *known = get_known (self, node);
  SutTensor *met = known->tensor;

  /* Only views of a storage are tied; an array or an empty tensor that is met again is just equal. */
  if (met != NULL && sut_tensor_is_opaque (met))
    return sut_tensor_new_opaque (met->encoding, met->rank, met->shape, NULL);
  if (met != NULL)
    return met->count > 0 && sut_torch_is_tensor (node) ? sut_tensor_ref (met) : sut_tensor_alias (met);
  known->tensor = sut_torch_is_tensor (node)
                      ? sut_torch_read_tensor (self->archive, self->views, node, key, error)
                      : sut_torch_read_array (self->archive, node, key, error);
  if (known->tensor != NULL)
    sut_arena_keep (self->scratch, sut_tensor_ref (known->tensor), (GDestroyNotify) sut_tensor_unref);
  return known->tensor;
}

static gboolean
add_tensor (Walk *self, SutPlace *place, GError **error)
{
  g_autoptr (SutPath) path = make_path (self, error);
  SutTensor *tensor = path != NULL ? read_tensor (self, place->node, path->key, error) : NULL;

  if (tensor == NULL)
    return FALSE;
  sut_checkpoint_add_stored (self->checkpoint, g_steal_pointer (&path), tensor, NULL, place);
  return TRUE;
}

/* Takes over @value. */
static gboolean
add_value (Walk *self, SutPlace *place, SutValue *value, GError **error)
{
  g_autoptr (SutValue) owned = value;
  SutPath *path = value != NULL ? make_path (self, error) : NULL;

  if (path == NULL)
    return FALSE;
  sut_checkpoint_add_stored (self->checkpoint, path, NULL, g_steal_pointer (&owned), place);
  return TRUE;
}

static SutValue *
describe (const SutNode *node)
{
  g_autofree char *text = sut_node_to_text (node);

  return sut_value_new_text (SUT_VALUE_OBJECT, text, -1);
}

static SutValue *
read_text (const SutNode *node, GError **error)
{
  g_autofree char *far = node->text == NULL ? g_malloc (node->length) : NULL;
  const char *text = far != NULL ? far : node->text;
  gboolean is_string;

  if (far != NULL && !sut_source_read (node->far->source, node->far->offset, far, node->length, error))
    return NULL;
  is_string = node->kind == SUT_NODE_STRING
              || (node->kind == SUT_NODE_OLD_STRING && g_utf8_validate_len (text, node->length, NULL));
  return sut_value_new_text (is_string ? SUT_VALUE_STRING : SUT_VALUE_BYTES, text, node->length);
}

static SutValue *
read_value (const SutNode *node, GError **error)
{
  g_autofree char *digits = node->kind == SUT_NODE_BIG_INT ? sut_node_big_int_to_text (node) : NULL;
  SutValue *value;

  if (node->kind == SUT_NODE_NONE)
    return sut_value_new (SUT_VALUE_NULL);
  if (node->kind == SUT_NODE_BOOL)
    return sut_value_new_bool (node->integer != 0);
  if (node->kind == SUT_NODE_INT)
    return sut_value_new_int (node->integer);
  if (node->kind == SUT_NODE_FLOAT)
    return sut_value_new_float (node->real);
  if (node->kind == SUT_NODE_BIG_INT)
    return digits != NULL ? sut_value_new_text (SUT_VALUE_BIG_INT, digits, -1) : describe (node);
  if (sut_node_has_text (node) && node->length <= MAX_TEXT_VALUE)
    return read_text (node, error);
  if ((value = sut_torch_read_scalar (node)) != NULL || (value = sut_torch_read_bytes (node)) != NULL)
    return value;
  return describe (node);
}

static gboolean
add_plain (Walk *self, SutPlace *place, GError **error)
{
  SutNode *node = sut_config_unwrap (place->node);
  Known *known;

  if (node->kind <= SUT_NODE_FLOAT)
    return add_value (self, place, read_value (node, error), error);
  known = get_known (self, node);
  if (known->value == NULL)
    {
      if ((known->value = read_value (node, error)) == NULL)
        return FALSE;
      sut_arena_keep (self->scratch, known->value, (GDestroyNotify) sut_value_unref);
      self->text_size += (gint64) known->value->length;
    }
  return add_value (self, place, sut_value_ref (known->value), error);
}

static gboolean
may_enter (Walk *self, const Known *known)
{
  if (known->visited && !known->open && self->repeated_cost > MAX_REPEATED_COST)
    {
      sut_notes_add (
          self->checkpoint->notes, SUT_NOTE_INFO,
          _ ("The objects in this file refer to each other in too many ways to list. Each is listed "
             "at least once."));
      return FALSE;
    }
  return !known->open;
}

/* Returns: FALSE if it lies too deep. @was_visited is for leave(). */
static gboolean
enter (Walk *self, SutPlace *place, Known *known, gboolean *was_visited, GError **error)
{
  if (self->nesting == SUT_MAX_NESTING)
    return sut_fail_limit (error, SUT_LIMIT_NESTING, get_path (self));
  *was_visited = known->visited;
  place->container = known->container;
  known->visited = known->open = TRUE;
  self->repeating += *was_visited;
  self->nesting++;
  return TRUE;
}

static void
leave (Walk *self, Known *known, gboolean was_visited)
{
  known->open = FALSE;
  self->repeating -= was_visited;
  self->nesting--;
}

static SutPlace *
new_place (Walk *self, SutPlace *parent, int holder, SutNode *key, SutNode *node)
{
  SutPlace *place = sut_arena_alloc (self->archive->arena, sizeof *place);

  *place = (SutPlace){ .parent = parent, .node = node, .key = key, .holder = holder };
  return place;
}

static gboolean
is_module (const Known *known)
{
  return known->container != NULL
         && (known->container->kind == SUT_CONTAINER_MODULE
             || known->container->kind == SUT_CONTAINER_SCRIPT_MODULE);
}

static gboolean walk_module (Walk *self, SutPlace *place, Known *known, GString *name, GError **error);

/* Lists one attribute of a module if it is a tensor or a submodule. @child: (out) (nullable): its place. */
static gboolean
walk_member (Walk *self, SutPlace *module, int holder, SutNode **pair, GString *name, SutPlace **child,
             GError **error)
{
  gboolean holds_modules = holder == SUT_HOLDER_MODULES || sut_place_is (module, SUT_CONTAINER_SCRIPT_MODULE);
  gboolean is_tensor = holder != SUT_HOLDER_MODULES && sut_torch_is_tensor (pair[1]);
  Known *known = holds_modules && !is_tensor && sut_node_is_call (pair[1]) ? get_known (self, pair[1]) : NULL;
  SutPlace *place;

  *child = NULL;
  if (!is_tensor && !(known != NULL && is_module (known) && may_enter (self, known)))
    return TRUE;
  place = new_place (self, module, holder, pair[0], pair[1]);
  place->level = (SutLevel){ SUT_LEVEL_NAME, pair[0]->text };
  g_string_append (name, pair[0]->text);
  self->levels[self->depth - 1] = (SutLevel){ SUT_LEVEL_NAME, name->str };

  if (is_tensor ? !add_tensor (self, place, error)
                : !walk_module (self, place, known, g_string_append_c (name, '.'), error))
    return FALSE;
  if (is_tensor || place->first_child != NULL)
    *child = place;
  return TRUE;
}

/* A module shows its tensors alone, under the names of its state dict. @name is its prefix there. */
static gboolean
walk_module (Walk *self, SutPlace *place, Known *known, GString *name, GError **error)
{
  static const int order[] = { SUT_HOLDER_PARAMETERS, SUT_HOLDER_BUFFERS, SUT_HOLDER_ATTRIBUTES,
                               SUT_HOLDER_MODULES };
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  SutPlace **tail = &place->first_child;
  gsize prefix_length = name->len;
  gboolean was_visited = FALSE;

  if (!enter (self, place, known, &was_visited, error))
    return FALSE;
  for (gsize h = 0; h < G_N_ELEMENTS (order); h++)
    {
      const SutNodeList *pairs = order[h] < known->container->n_holders
                                     ? sut_holder_get_list (&known->container->holders[order[h]])
                                     : NULL;

      for (guint i = 0; pairs != NULL && i < pairs->length; i += 2)
        {
          const char *key = sut_node_get_string (pairs->nodes[i]);

          spend (self, LEVEL_COST);
          if (key == NULL || strchr (key, '.') != NULL || g_hash_table_contains (taken, key))
            continue;
          if (!walk_member (self, place, order[h], pairs->nodes + i, g_string_truncate (name, prefix_length),
                            tail, error))
            return FALSE;
          if (*tail != NULL)
            {
              g_hash_table_add (taken, (gpointer) key);
              tail = &(*tail)->next;
            }
        }
    }
  leave (self, known, was_visited);
  return TRUE;
}

static gboolean
walk_outer_module (Walk *self, SutPlace *place, Known *known, GError **error)
{
  g_autoptr (GString) name = g_string_new (NULL);
  gboolean ok;

  self->depth++;
  ok = walk_module (self, place, known, name, error);
  self->depth--;
  if (!ok || place->first_child != NULL || self->archive->script)
    return ok;
  return add_value (self, place, describe (place->node), error);
}

/* Gives @place a level that is not in @taken. Different keys can print alike: tensors do. */
static void
name_by_key (Walk *self, SutPlace *place, GHashTable *taken)
{
  const char *string = sut_node_get_string (place->key);
  g_autofree char *text = string != NULL ? g_strdup (string) : sut_node_to_text (place->key);
  SutArena *arena = self->archive->arena;

  if (string != NULL)
    place->level.kind =
        sut_place_is (place->parent, SUT_CONTAINER_OBJECT) ? SUT_LEVEL_ATTRIBUTE : SUT_LEVEL_NAME;
  else
    place->level.kind = place->key->kind == SUT_NODE_INT ? SUT_LEVEL_INTEGER : SUT_LEVEL_OTHER;
  place->level.name = string != NULL ? string : sut_arena_copy (arena, text, -1);

  for (guint n = g_hash_table_size (taken); g_hash_table_contains (taken, &place->level); n++)
    {
      g_autofree char *numbered = g_strdup_printf ("%s #%u", text, n);

      place->level = (SutLevel){ SUT_LEVEL_OTHER, sut_arena_copy (arena, numbered, -1) };
    }
  g_hash_table_add (taken, &place->level);
}

static void
name_by_position (Walk *self, SutPlace *place, guint position)
{
  char digits[sizeof "4294967295"];

  g_snprintf (digits, sizeof digits, "%u", position);
  place->level = (SutLevel){ SUT_LEVEL_INDEX, sut_arena_copy (self->archive->arena, digits, -1) };
}

static gboolean walk_place (Walk *self, SutPlace *place, GError **error);

static gboolean
walk_container (Walk *self, SutPlace *place, Known *known, GError **error)
{
  const SutContainer *container = known->container;
  gboolean has_keys = container->holders[0].has_keys;
  g_autoptr (GHashTable) taken = has_keys ? sut_level_table_new () : NULL;
  SutPlace **tail = &place->first_child;
  gboolean was_visited = FALSE;

  if (!enter (self, place, known, &was_visited, error))
    return FALSE;
  for (int h = 0; h < container->n_holders; h++)
    {
      const SutNodeList *list = sut_holder_get_list (&container->holders[h]);

      for (guint i = 0; i < list->length; i += has_keys ? 2 : 1, tail = &(*tail)->next)
        {
          *tail = new_place (self, place, h, has_keys ? list->nodes[i] : NULL,
                             list->nodes[i + (has_keys ? 1 : 0)]);
          if (has_keys)
            name_by_key (self, *tail, taken);
          else
            name_by_position (self, *tail, i);

          self->levels[self->depth++] = (*tail)->level;
          if (!walk_place (self, *tail, error))
            return FALSE;
          self->depth--;
        }
    }
  leave (self, known, was_visited);
  return place->first_child != NULL
         || add_value (self, place, sut_value_new (has_keys ? SUT_VALUE_EMPTY_MAP : SUT_VALUE_EMPTY_LIST),
                       error);
}

/* A container that is not entered: one of the place's own ancestors, or one listed often enough. */
static gboolean
add_reference (Walk *self, SutPlace *place, GError **error)
{
  g_autofree char *class = sut_node_is_call (place->node) ? sut_node_to_text (place->node->callable) : NULL;
  g_autofree char *text = class != NULL ? g_strconcat (class, "(…)", NULL) : NULL;

  if (text == NULL)
    text = g_strdup (place->node->kind == SUT_NODE_DICT ? "{…}" : "[…]");
  return add_value (self, place, sut_value_new_text (SUT_VALUE_OBJECT, text, -1), error);
}

static gboolean
walk_place (Walk *self, SutPlace *place, GError **error)
{
  Known *known;

  if (place->node->kind < SUT_NODE_TUPLE)
    return add_plain (self, place, error);
  if (sut_torch_is_tensor (place->node) || sut_torch_is_array (place->node))
    return add_tensor (self, place, error);
  known = get_known (self, place->node);
  if (known->container == NULL)
    return add_plain (self, place, error);
  if (!may_enter (self, known))
    return add_reference (self, place, error);
  return is_module (known) ? walk_outer_module (self, place, known, error)
                           : walk_container (self, place, known, error);
}

/* Counts what listing the containers from @node down would make, each once, before any of it is made.
 * Modules, and containers that are listed again, are counted only as they are listed. */
static gboolean
survey (Walk *self, SutTally *tally, SutNode *node, guint depth, gint64 key_length, GError **error)
{
  Known *known;

  if (node->kind < SUT_NODE_TUPLE || depth == SUT_MAX_NESTING || sut_torch_is_tensor (node))
    return TRUE;
  known = get_known (self, node);
  if (known->container == NULL || is_module (known) || known->surveyed)
    return TRUE;
  known->surveyed = TRUE;
  for (int h = 0; h < known->container->n_holders; h++)
    {
      const SutNodeList *list = sut_holder_get_list (&known->container->holders[h]);
      guint stride = known->container->holders[0].has_keys ? 2 : 1;

      for (guint i = 0; i < list->length; i += stride)
        {
          gboolean is_named = stride == 2 && sut_node_is (list->nodes[i], SUT_NODE_STRING);
          gint64 length = key_length + (depth > 0) + (is_named ? list->nodes[i]->length : 1);

          if (!sut_tally_add (tally, depth + 1, length, error)
              || !survey (self, tally, list->nodes[i + stride - 1], depth + 1, length, error))
            return FALSE;
        }
    }
  return TRUE;
}

static gboolean
open_unlisted_storages (Walk *self, GError **error)
{
  SutTorchArchive *archive = self->archive;
  guint count = 0;

  for (guint i = 0; i < archive->storages->len; i++)
    {
      SutStorage *storage = g_ptr_array_index (archive->storages, i);

      if (storage->listed || storage->n_uses == 0)
        continue;
      if (!sut_torch_archive_open_storage (archive, storage, storage->key, error))
        return FALSE;
      count++;
    }
  if (count > 0)
    sut_notes_add (
        self->checkpoint->notes, SUT_NOTE_WARNING,
        g_dngettext (GETTEXT_PACKAGE,
                     "%u tensor lies inside an object where it has no name, and is not listed. It is "
                     "saved only with that object.",
                     "%u tensors lie inside objects where they have no names, and are not listed. They "
                     "are saved only with those objects.",
                     count),
        count);
  return TRUE;
}

SutCheckpoint *
sut_torch_walk (SutTorchArchive *archive, SutJob *job, GError **error)
{
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (&archive->parent);
  g_autoptr (SutArena) scratch = sut_arena_new ();
  g_autoptr (GHashTable) known = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) views = sut_torch_views_new ();
  Walk self = {
    archive, checkpoint, job, scratch, known, views, .tally.name = sut_file_get_path (archive->parent.file)
  };

  if (!survey (&self, &(SutTally){ self.tally.name }, archive->root, 0, 0, error))
    return NULL;
  archive->root_place = new_place (&self, NULL, 0, NULL, archive->root);
  if (!walk_place (&self, archive->root_place, error) || !open_unlisted_storages (&self, error))
    return NULL;
  return g_steal_pointer (&checkpoint);
}
