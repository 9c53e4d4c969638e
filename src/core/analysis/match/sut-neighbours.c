#include "core/analysis/match/sut-neighbours.h"

#include <string.h>

/* Deeper levels of a name count as one. */
#define MAX_DEPTH 12
/* More modules of one width under one parent are not sorted out. */
#define MAX_SIBLINGS 64

/* A module, or a block of them. */
typedef struct _Node Node;
struct _Node
{
  Node *parent;
  guint id;
  guint n_links; /* of modules at or below it */
  Node *owner;   /* of a norm: the matrix whose outputs it takes */
  const SutModule *module;
  const char *level; /* the last of its name */
};

typedef struct
{
  GHashTable *nodes; /* by name */
  Node **node_of;    /* for each key */
} Tree;

struct _SutNeighbours
{
  Tree sources, targets;
  GHashTable *shared; /* for a node of each side, how many links go from the one to the other */
};

static Node *
get_node (Tree *tree, const char *name, gsize length, Node *parent)
{
  g_autofree char *key = g_strndup (name, length);
  Node *node = g_hash_table_lookup (tree->nodes, key);
  const char *dot = strrchr (key, '.');

  if (node)
    return node;
  node = g_new (Node, 1);
  *node = (Node){ parent, g_hash_table_size (tree->nodes), .level = dot ? dot + 1 : key };
  g_hash_table_insert (tree->nodes, g_steal_pointer (&key), node);
  return node;
}

/* Keras has `block2a_bn` where others have `block2.a.bn`, so a number ends a level too. */
static gboolean
ends_level (const char *name, gsize i)
{
  return name[i] == '.'
         || (name[i] == '_' && i > 1 && g_ascii_isalpha (name[i + 1])
             && (g_ascii_isdigit (name[i - 1])
                 || (g_ascii_isdigit (name[i - 2]) && g_ascii_islower (name[i - 1]))));
}

static Node *
add_module (Tree *tree, const SutModule *module)
{
  Node *node = get_node (tree, "", 0, NULL);
  gsize i = 0;

  for (int depth = 0; module->name[i]; i++)
    if (ends_level (module->name, i) && depth++ < MAX_DEPTH)
      node = get_node (tree, module->name, i, node);
  node = get_node (tree, module->name, i, node);
  node->module = module;
  return node;
}

static gboolean
is_norm (const Node *node)
{
  return !sut_role_is_matrix (node->module->role);
}

/* A depthwise kernel has its channels on the last axis but one. */
static gint64
get_outputs (const Node *node)
{
  const SutRole *role = node->module->role;
  const SutSizes *weight = sut_role_get_weight (role);

  if (is_norm (node))
    return sut_sizes_count (weight);
  if (!role->inputs_first)
    return weight->size[0];
  return weight->size[weight->rank - (weight->size[weight->rank - 1] == 1 ? 2 : 1)];
}

/* Of the matrices with one width of outputs, the one that leads to that width comes first. */
static gboolean
keeps_width (const Node *node)
{
  const SutRole *role = node->module->role;
  const SutSizes *weight = sut_role_get_weight (role);
  gint64 inputs = weight->size[role->inputs_first ? weight->rank - 2 : 1];

  return inputs == 1 || inputs == get_outputs (node);
}

static int
compare_siblings (gconstpointer a, gconstpointer b)
{
  const Node *first = *(Node *const *) a, *second = *(Node *const *) b;
  SutNumbers x = sut_name_read_numbers (first->level), y = sut_name_read_numbers (second->level);

  if (is_norm (first) != is_norm (second))
    return is_norm (first) - is_norm (second);
  if (x.count > 0 && y.count > 0)
    return sut_numbers_compare (&x, &y);
  return is_norm (first) ? 0 : keeps_width (first) - keeps_width (second);
}

/* Returns: a hash of what the name says beyond `conv` or `norm`. */
static guint
hash_stem (const Node *node)
{
  g_autoptr (GArray) words = g_array_new (FALSE, FALSE, sizeof (SutWord));
  SutNumbers numbers = sut_name_read_numbers (node->level);
  guint hash = numbers.count > 0 ? numbers.values[0] + 1 : 0;

  sut_lexicon_read (node->level, strlen (node->level), words);
  for (guint i = 0; i < words->len; i++)
    {
      const SutWord *word = &g_array_index (words, SutWord, i);

      if (word->meaning != SUT_NORM && word->meaning != SUT_CONVOLUTION && word->meaning != SUT_LINEAR)
        hash += word->hash;
    }
  return hash;
}

/* @group has the matrices and the norms of one width under one parent. Names pair them, and then order. */
static void
find_owners (GPtrArray *group)
{
  g_autoptr (GPtrArray) matrices = g_ptr_array_new ();
  g_autoptr (GPtrArray) norms = g_ptr_array_new ();

  g_ptr_array_sort (group, compare_siblings);
  for (guint i = 0; i < group->len; i++)
    {
      Node *node = group->pdata[i];

      for (guint j = 0; is_norm (node) && !node->owner && j < matrices->len; j++)
        if (hash_stem (matrices->pdata[j]) == hash_stem (node))
          node->owner = g_ptr_array_remove_index (matrices, j);
      if (!node->owner)
        g_ptr_array_add (is_norm (node) ? norms : matrices, node);
    }
  for (guint i = 0; i < norms->len && norms->len == matrices->len; i++)
    ((Node *) norms->pdata[i])->owner = matrices->pdata[i];
}

static void
tree_init (Tree *tree, const SutRoles *roles)
{
  g_autoptr (SutGroups) groups = sut_groups_new ();

  *tree = (Tree){ g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                  g_new0 (Node *, roles->keys->keys->len + 1) };
  for (guint i = 0; i < roles->modules->len; i++)
    {
      const SutModule *module = roles->modules->pdata[i];
      Node *node = add_module (tree, module);

      for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
        if (module->keys[parameter] != SUT_NO_KEY)
          tree->node_of[module->keys[parameter]] = node;
      if (module->keys[SUT_PARAMETER_WEIGHT] == SUT_NO_KEY
          || (is_norm (node) && !(module->role->said & SUT_NORM)))
        continue;
      sut_groups_add (
          groups, g_strdup_printf ("%p %" G_GINT64_FORMAT, (void *) node->parent, get_outputs (node)), node);
    }
  for (guint i = 0; i < groups->list->len; i++)
    if (sut_groups_get (groups, i)->items->len <= MAX_SIBLINGS)
      find_owners (sut_groups_get (groups, i)->items);
}

SutNeighbours *
sut_neighbours_new (const SutRoles *sources, const SutRoles *targets)
{
  SutNeighbours *self = g_new0 (SutNeighbours, 1);

  tree_init (&self->sources, sources);
  tree_init (&self->targets, targets);
  self->shared = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return self;
}

void
sut_neighbours_free (SutNeighbours *self)
{
  g_hash_table_unref (self->sources.nodes);
  g_hash_table_unref (self->targets.nodes);
  g_free (self->sources.node_of);
  g_free (self->targets.node_of);
  g_hash_table_unref (self->shared);
  g_free (self);
}

/* Spread out, since GLib hashes only the low half, or both halves alike. */
static guint64
join_ids (const Node *source, const Node *target)
{
  return (guint64) source->id << 32 | (source->id * 2654435761U + target->id);
}

static guint
count_shared (const SutNeighbours *self, const Node *source, const Node *target)
{
  guint64 pair = join_ids (source, target);

  return GPOINTER_TO_UINT (g_hash_table_lookup (self->shared, &pair));
}

void
sut_neighbours_learn (SutNeighbours *self, guint source, guint target)
{
  Node *from = self->sources.node_of[source], *to = self->targets.node_of[target];

  if (!from || !to || count_shared (self, from, to) > 0)
    return;
  for (Node *b = to; b; b = b->parent)
    b->n_links++;
  for (Node *a = from; a; a = a->parent)
    {
      a->n_links++;
      for (const Node *b = to; b; b = b->parent)
        {
          guint64 pair = join_ids (a, b);

          g_hash_table_insert (self->shared, g_memdup2 (&pair, sizeof pair),
                               GUINT_TO_POINTER (count_shared (self, a, b) + 1));
        }
    }
}

static void
forget_links (gpointer name G_GNUC_UNUSED, gpointer node, gpointer data G_GNUC_UNUSED)
{
  ((Node *) node)->n_links = 0;
}

void
sut_neighbours_forget (SutNeighbours *self)
{
  g_hash_table_remove_all (self->shared);
  g_hash_table_foreach (self->sources.nodes, forget_links, NULL);
  g_hash_table_foreach (self->targets.nodes, forget_links, NULL);
}

/* Returns: (nullable): the smallest block around @node that has more than @n_links, unless that is the whole
 * model. */
static const Node *
find_anchor (const Node *node, guint n_links)
{
  while (node && node->n_links <= n_links)
    node = node->parent;
  return node && node->parent ? node : NULL;
}

gboolean
sut_neighbours_object (const SutNeighbours *self, guint source, guint target)
{
  const Node *a = find_anchor (self->sources.node_of[source], 1),
             *b = find_anchor (self->targets.node_of[target], 1);

  return a && b && count_shared (self, a, b) <= 1;
}

/* A transformer's norm belongs to no one matrix, wherever its name puts it. */
static gboolean
is_owned (const Node *node)
{
  return node->owner
         && (node->module->keys[SUT_PARAMETER_MEAN] != SUT_NO_KEY
             || node->owner->module->role->shapes[SUT_PARAMETER_WEIGHT].rank > 2);
}

SutNearness
sut_neighbours_compare (const SutNeighbours *self, guint source, guint target)
{
  const Node *from = self->sources.node_of[source], *to = self->targets.node_of[target];
  const Node *a = find_anchor (from, 0), *b = find_anchor (to, 0);
  SutNearness nearness = { 0 };

  if (a && b)
    {
      float shared = (float) count_shared (self, a, b);

      /* One side's block may be a part of the other's, which is nearly as good as being the same. */
      nearness.overlap = shared / (float) MIN (a->n_links, b->n_links)
                         * (1 + shared / (float) MAX (a->n_links, b->n_links)) / 2;
    }
  if (is_owned (from) && is_owned (to) && from->owner->n_links + to->owner->n_links > 0)
    nearness.owners = count_shared (self, from->owner, to->owner) > 0 ? 1 : -1;
  return nearness;
}
