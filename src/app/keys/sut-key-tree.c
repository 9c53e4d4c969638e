#include "app/keys/sut-key-tree.h"

#include "core/analysis/match/sut-folding.h"
#include "core/io/sut-text.h"

#include <string.h>

/* A weight and its bias need no heading. */
#define MIN_GROUP 3
#define MAX_DEPTH 8

typedef struct
{
  const char *key;
  const char *folded; /* shared by the layers */
  guint position, layer;
} Leaf;

typedef struct
{
  SutKeyTree *tree;
  const SutKeyMarks *marks;
  const Leaf *leaves;
  const guint *folds; /* where each run of leaves with one folded name starts, and the last ends */
} Builder;

/* Returns: (transfer full): @key without its last part, with dots for separators. */
static char *
dup_module (const char *key)
{
  char *module = g_strdelimit (g_strdup (key), "/", '.');
  char *last = strrchr (module, '.');

  *(last != NULL ? last : module) = '\0';
  return module;
}

/* Spells @folded, the module of @key with marks, with captures and with the key's own separators. */
static void
spell_fold (GString *out, const char *folded, const char *key, gsize module_length)
{
  static const char names[SUT_MAX_NUMBERS] = { 'n', 'm', 'i', 'j', 'k', 'l', 'p', 'q' };
  const char *separator = key;
  guint used = 0;

  for (const char *p = folded; *p; p++)
    if (*p == SUT_LAYER_MARK && used < SUT_MAX_NUMBERS)
      g_string_append_printf (out, "{%c}", names[used++]);
    else if (*p == '.')
      {
        separator += strcspn (separator, "./");
        g_string_append_c (out, *separator++);
      }
    else
      g_string_append_c (out, *p);
  g_string_append (out, key + module_length);
}

static int
compare_leaves (gconstpointer a, gconstpointer b)
{
  const Leaf *first = a, *second = b;
  int order = first->folded == second->folded ? 0 : sut_text_compare_natural (first->folded, second->folded);

  return order != 0 ? order : sut_text_compare_natural (first->key, second->key);
}

/* Two code bases store their keys in different orders; sorted, most curves run side by side. */
static GArray *
list_leaves (SutKeyTree *self)
{
  SutCheckpoint *table = self->model->checkpoint;
  GArray *leaves = g_array_new (FALSE, FALSE, sizeof (Leaf));
  g_autoptr (GPtrArray) modules = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) label = g_string_new (NULL);
  g_autoptr (SutFolding) folding = NULL;

  for (guint i = 0; i < table->entries->len; i++)
    if (sut_checkpoint_get (table, i)->tensor != NULL)
      {
        Leaf leaf = { sut_checkpoint_get (table, i)->path->key, NULL, i };

        g_array_append_val (leaves, leaf);
        g_ptr_array_add (modules, dup_module (leaf.key));
      }
  folding = sut_folding_new (modules);
  for (guint i = 0; i < leaves->len; i++)
    {
      Leaf *leaf = &g_array_index (leaves, Leaf, i);
      SutNumbers layers;
      g_autofree char *folded = sut_folding_fold (folding, modules->pdata[i], &layers);

      spell_fold (g_string_truncate (label, 0), folded, leaf->key, strlen (modules->pdata[i]));
      leaf->folded = g_string_chunk_insert_const (self->labels, label->str);
      leaf->layer = layers.count > 0 ? layers.values[0] : SUT_NO_RANK;
    }
  g_array_sort (leaves, compare_leaves);
  return leaves;
}

static SutKeyNode *
get_node (SutKeyTree *self, guint rank)
{
  return &g_array_index (self->nodes, SutKeyNode, rank);
}

/* Returns: the node's rank. */
static guint
add_node (SutKeyTree *self, SutKeyNodeKind kind, const char *label, guint parent, const Leaf *first)
{
  guint rank = self->nodes->len;
  guint depth = parent != SUT_NO_RANK ? get_node (self, parent)->depth + 1 : 0;
  SutKeyNode node = { kind, label, parent, rank + 1, depth, first->position, first->layer };

  g_array_append_val (self->nodes, node);
  return rank;
}

static void
add_key (SutKeyTree *self, const Leaf *leaf, SutKeyMarks marks, guint parent)
{
  guint left = (marks & SUT_MARK_LEFT) != 0;

  self->ranks[leaf->position] = add_node (self, SUT_KEY_NODE_KEY, leaf->key, parent, leaf);
  self->n_keys++;
  self->n_left += left;
  for (guint rank = self->nodes->len - 1; rank != SUT_NO_RANK; rank = get_node (self, rank)->parent)
    {
      SutKeyNode *node = get_node (self, rank);

      node->end = self->nodes->len;
      node->n_keys++;
      node->n_left += left;
      node->marks |= marks;
    }
}

static const Leaf *
get_first (const Builder *builder, guint fold)
{
  return &builder->leaves[builder->folds[fold]];
}

static void
add_fold (const Builder *builder, guint fold, guint parent)
{
  const Leaf *first = get_first (builder, fold), *end = get_first (builder, fold + 1);

  if (end - first > 1)
    parent = add_node (builder->tree, SUT_KEY_NODE_FOLD, first->folded, parent, first);
  for (const Leaf *leaf = first; leaf < end; leaf++)
    add_key (builder->tree, leaf, builder->marks[leaf->position], parent);
}

/* @length: (inout): moves on by one level of fold @first. Returns: where the folds that share that end. */
static guint
find_run (const Builder *builder, guint first, guint end, gsize *length)
{
  const char *name = get_first (builder, first)->folded;
  guint next = first + 1;

  *length += strcspn (name + *length, "./") + 1;
  while (next < end && name[*length - 1] != '\0'
         && strncmp (name, get_first (builder, next)->folded, *length) == 0)
    next++;
  return next;
}

/* The folds from @first up to @end have their first @shared bytes in common. */
static void
add_folds (const Builder *builder, guint first, guint end, gsize shared, guint parent)
{
  gboolean may_group = parent == SUT_NO_RANK || get_node (builder->tree, parent)->depth < MAX_DEPTH;

  for (guint next; first < end; first = next)
    {
      const Leaf *leaf = get_first (builder, first);
      gsize length = shared;

      next = find_run (builder, first, end, &length);
      if (next - first < MIN_GROUP || !may_group)
        {
          for (guint fold = first; fold < next; fold++)
            add_fold (builder, fold, parent);
          continue;
        }
      for (gsize longer = length; find_run (builder, first, next, &longer) == next;)
        length = longer;
      add_folds (
          builder, first, next, length,
          add_node (builder->tree, SUT_KEY_NODE_GROUP,
                    g_string_chunk_insert_len (builder->tree->labels, leaf->folded, (gssize) length - 1),
                    parent, leaf));
    }
}

void
sut_key_tree_init (SutKeyTree *self, SutModel *model, const SutKeyMarks *marks)
{
  g_autoptr (GArray) folds = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GArray) leaves = NULL;
  Builder builder = { self, marks };

  *self = (SutKeyTree){ model, g_array_new (FALSE, FALSE, sizeof (SutKeyNode)),
                        g_new0 (guint, model->checkpoint->entries->len + 1), g_string_chunk_new (4096) };
  leaves = list_leaves (self);
  builder.leaves = (const Leaf *) (gpointer) leaves->data;
  for (guint i = 0; i <= leaves->len; i++)
    if (i == 0 || i == leaves->len || builder.leaves[i].folded != builder.leaves[i - 1].folded)
      g_array_append_val (folds, i);
  builder.folds = (const guint *) (gpointer) folds->data;
  add_folds (&builder, 0, folds->len - 1, 0, SUT_NO_RANK);
}

void
sut_key_tree_clear (SutKeyTree *self)
{
  g_string_chunk_free (self->labels);
  g_free (self->ranks);
  g_array_unref (self->nodes);
}

SutEntry *
sut_key_tree_get_entry (const SutKeyTree *self, guint rank)
{
  return sut_checkpoint_get (self->model->checkpoint, sut_key_tree_get (self, rank)->position);
}

gboolean
sut_key_tree_contains (const SutKeyTree *self, guint ancestor, guint rank)
{
  return rank >= ancestor && rank < sut_key_tree_get (self, ancestor)->end;
}
