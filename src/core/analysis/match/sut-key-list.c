#include "core/analysis/match/sut-key-list.h"

#include "core/analysis/match/sut-layout.h"
#include "core/analysis/match/sut-lexicon.h"
#include "core/tensor/sut-pattern.h"
#include "core/tensor/sut-views.h"

#include <string.h>

#define DIGITS "0123456789"
#define MAX_DIGITS 9
/* Scanned layers lie along the first axis, or along the second. */
#define N_LAYER_AXES 2
/* How many layers a side may unfold into, for each key of the other. */
#define MAX_GROWTH 4

static void
list_init (SutKeyList *self, SutCheckpoint *table)
{
  *self = (SutKeyList){ table, g_array_sized_new (FALSE, FALSE, sizeof (SutKey), table->entries->len),
                        g_string_chunk_new (4096),
                        g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref) };
  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (table, i);
      SutKey key = { entry->tensor ? entry->path->key : NULL, entry->tensor, i };

      g_array_append_val (self->keys, key);
    }
}

void
sut_key_list_clear (SutKeyList *self)
{
  g_array_unref (self->keys);
  g_string_chunk_free (self->names);
  g_ptr_array_unref (self->views);
}

/* Returns: (transfer full): how many tensors have each number of elements. */
static GHashTable *
count_sizes (const SutKeyList *self)
{
  GHashTable *sizes = g_hash_table_new (g_int64_hash, g_int64_equal);

  for (guint i = 0; i < self->keys->len; i++)
    {
      SutTensor *tensor = sut_key_list_get (self, i)->tensor;

      if (tensor)
        g_hash_table_insert (
            sizes, &tensor->count,
            GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (sizes, &tensor->count)) + 1));
    }
  return sizes;
}

static gint64
count_tensors (GHashTable *sizes, gint64 size)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (sizes, &size));
}

/* A level of a name that speaks of layers or experts, but has no number. */
typedef struct
{
  gsize start, end; /* 0 and 0 if there is none */
  gboolean says_more;
} Level;

/* T5X names a scan over layers after the stack around it: `encoder/encoder`. */
static gboolean
repeats_parent (const char *name, gsize start, gsize end)
{
  gsize length = end - start;

  return start > length && strncmp (name + start - length - 1, name + start, length) == 0
         && (start == length + 1 || sut_is_separator (name[start - length - 2]));
}

static Level
find_unnumbered_level (const char *name)
{
  Level found = { 0 };

  for (gsize start = 0, end; name[start]; start = end + (name[end] != '\0'))
    {
      SutMeaning said;

      end = start + strcspn (name + start, "./");
      if (start + strcspn (name + start, DIGITS) <= end + 1 && name[start + strcspn (name + start, DIGITS)])
        continue;
      said = sut_lexicon_read (name + start, end - start, NULL);
      if (said & SUT_EXPERT || ((said & SUT_LAYER || repeats_parent (name, start, end)) && found.end == 0))
        found = (Level){ start, end, (said & (SUT_UP | SUT_DOWN | SUT_GATE)) != 0 };
    }
  return found;
}

/* What the tensors under one such level say of each axis. */
typedef struct
{
  guint votes[N_LAYER_AXES];
  gint64 layers[N_LAYER_AXES];
} Scan;

/* A tensor is a stack if the other side has nothing of its size, but enough of the size of its layers. */
static void
vote (GHashTable *scans, const SutKey *key, GHashTable *other_sizes)
{
  for (int axis = 0; axis < N_LAYER_AXES; axis++)
    {
      gint64 layers = key->tensor->shape[axis], size = key->tensor->count / layers;
      g_autofree char *prefix = NULL;
      Scan *scan;

      if (layers < 2
          || (count_tensors (other_sizes, size) < layers
              && count_tensors (other_sizes, size / 2) / 2 < layers))
        continue;
      prefix = g_strndup (key->name, find_unnumbered_level (key->name).end);
      if (!*prefix)
        return;
      scan = g_hash_table_lookup (scans, prefix);
      if (!scan)
        {
          scan = g_new0 (Scan, 1);
          g_hash_table_insert (scans, g_steal_pointer (&prefix), scan);
        }
      scan->votes[axis]++;
      scan->layers[axis] = layers;
    }
}

static void
add_layers (SutKeyList *self, guint position, Level level, int axis)
{
  SutKey whole = *sut_key_list_get (self, position);
  g_autoptr (SutTensor) first = sut_tensor_slice (whole.tensor, axis, 0, 1, 1);
  SutKey key = { .position = position, .n_layers = (guint) whole.tensor->shape[axis], .layer_axis = axis };
  int cut = (int) (level.says_more ? level.start : level.end);
  SutSizes shape = { 0 };

  for (int i = 0; i < first->rank; i++)
    if (i != axis)
      shape.size[shape.rank++] = first->shape[i];
  key.tensor = sut_tensor_reshape (first, shape.rank, shape.size);
  g_ptr_array_add (self->views, key.tensor);
  for (; key.layer < key.n_layers; key.layer++)
    {
      g_autofree char *name = g_strdup_printf (level.says_more ? "%.*sexperts.%u.%s" : "%.*s.%u%s", cut,
                                               whole.name, key.layer, whole.name + cut);

      key.name = g_string_chunk_insert (self->names, name);
      g_array_append_val (self->keys, key);
    }
  sut_key_list_get (self, position)->name = NULL;
}

static gboolean
may_be_stack (const SutKey *key, const SutKeyFate *fate, int min_rank)
{
  return key->tensor && fate->status == SUT_KEY_FREE && key->tensor->rank >= min_rank
         && key->tensor->rank <= SUT_LAYOUT_MAX_RANK && key->tensor->count > 0
         && !sut_tensor_is_opaque (key->tensor);
}

static void
unstack (SutKeyList *self, const SutKeyFate *fates, GHashTable *other_sizes, guint n_other)
{
  g_autoptr (GHashTable) scans = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  guint count = self->keys->len;

  for (guint i = 0; i < count; i++)
    {
      const SutKey *key = sut_key_list_get (self, i);

      if (may_be_stack (key, &fates[i], 3) && count_tensors (other_sizes, key->tensor->count) == 0)
        vote (scans, key, other_sizes);
    }
  for (guint i = 0; i < count && g_hash_table_size (scans) > 0; i++)
    {
      const SutKey *key = sut_key_list_get (self, i);
      Level level = may_be_stack (key, &fates[i], 2) ? find_unnumbered_level (key->name) : (Level){ 0 };
      g_autofree char *prefix = level.end > 0 ? g_strndup (key->name, level.end) : NULL;
      const Scan *scan = prefix ? g_hash_table_lookup (scans, prefix) : NULL;
      int axis = scan && scan->votes[1] > scan->votes[0];

      if (scan && key->tensor->shape[axis] == scan->layers[axis]
          && self->keys->len - count + scan->layers[axis] <= (gint64) MAX_GROWTH * n_other)
        add_layers (self, i, level, axis);
    }
}

static const char *
find_last_level (const char *name)
{
  const char *start = name + strlen (name);

  while (start > name && !strchr ("./", start[-1]))
    start--;
  return start;
}

/* Returns: (transfer full): the last level of @key's name, with @size. */
static char *
dup_sized_ending (const SutKey *key, gint64 size)
{
  return g_strdup_printf ("%s %" G_GINT64_FORMAT, find_last_level (key->name), size);
}

/* Returns: (transfer full): how many numbered keys have each such ending. */
static GHashTable *
count_endings (const SutKeyList *self)
{
  GHashTable *endings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < self->table->entries->len; i++)
    {
      const SutKey *key = sut_key_list_get (self, i);
      char *ending =
          key->name && strpbrk (key->name, DIGITS) ? dup_sized_ending (key, key->tensor->count) : NULL;

      if (ending)
        g_hash_table_insert (endings, ending,
                             GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (endings, ending)) + 1));
    }
  return endings;
}

/* A tensor with a name of its own is a stack if the other side has that name once for each of its layers. */
static void
unstack_namesakes (SutKeyList *self, const SutKeyFate *fates, const SutKeyList *other)
{
  g_autoptr (GHashTable) endings = NULL;

  for (guint i = 0; i < self->table->entries->len; i++)
    {
      const SutKey *key = sut_key_list_get (self, i);
      g_autofree char *ending = NULL;
      SutParameter parameter;
      SutStyle style;
      const char *last;

      if (!key->name || !may_be_stack (key, &fates[i], 2) || key->tensor->shape[0] < 2
          || strpbrk (key->name, DIGITS))
        continue;
      last = find_last_level (key->name);
      if (last == key->name || sut_lexicon_read_parameter (last, &parameter, &style) == 0)
        continue;
      endings = endings ? endings : count_endings (other);
      ending = dup_sized_ending (key, key->tensor->count / key->tensor->shape[0]);
      if (GPOINTER_TO_UINT (g_hash_table_lookup (endings, ending)) != key->tensor->shape[0])
        continue;
      g_hash_table_remove (endings, ending);
      add_layers (self, i, (Level){ .end = (gsize) (last - key->name) - 1 }, 0);
    }
}

/* The keys that share all before their first number. */
typedef struct
{
  GTree *stages;  /* for each number, how many elements it has */
  GString *sizes; /* those in turn */
  GString *mirror;
  gboolean counts_down, reversed, known;
} Stack;

static void
stack_free (gpointer data)
{
  Stack *self = data;

  g_tree_unref (self->stages);
  g_string_free (self->sizes, TRUE);
  g_string_free (self->mirror, TRUE);
  g_free (self);
}

static int
compare_numbers (gconstpointer a, gconstpointer b)
{
  return (GPOINTER_TO_UINT (a) > GPOINTER_TO_UINT (b)) - (GPOINTER_TO_UINT (a) < GPOINTER_TO_UINT (b));
}

/* Returns: whether @name has a number. @prefix gets what is before it. */
static gboolean
read_stage (const char *name, GString *prefix, guint *number)
{
  gsize length = name ? strcspn (name, DIGITS) : 0;

  if (!name || !name[length] || strspn (name + length, DIGITS) > MAX_DIGITS)
    return FALSE;
  g_string_append_len (g_string_truncate (prefix, 0), name, (gssize) length);
  *number = (guint) g_ascii_strtoull (name + length, NULL, 10);
  return TRUE;
}

static GHashTable *
list_stacks (const SutKeyList *self)
{
  GHashTable *stacks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, stack_free);
  g_autoptr (GString) prefix = g_string_new (NULL);

  for (guint i = 0, number; i < self->keys->len; i++)
    {
      const SutKey *key = sut_key_list_get (self, i);
      Stack *stack;
      gsize size;

      /* Ports differ in which counters and tables of indices they save. */
      if (!read_stage (key->name, prefix, &number) || key->tensor->rank == 0)
        continue;
      stack = g_hash_table_lookup (stacks, prefix->str);
      if (!stack)
        {
          stack = g_new (Stack, 1);
          *stack = (Stack){ g_tree_new (compare_numbers), g_string_new (NULL), g_string_new (NULL),
                            (sut_lexicon_read (prefix->str, prefix->len, NULL) & SUT_COUNTS_DOWN) != 0 };
          g_hash_table_insert (stacks, g_strdup (prefix->str), stack);
        }
      size = GPOINTER_TO_SIZE (g_tree_lookup (stack->stages, GUINT_TO_POINTER (number)));
      g_tree_insert (stack->stages, GUINT_TO_POINTER (number),
                     GSIZE_TO_POINTER (size + (gsize) key->tensor->count));
    }
  return stacks;
}

/* Returns: (transfer container): the sizes of each stack, as text. */
static GHashTable *
spell_sizes (GHashTable *stacks)
{
  GHashTable *all = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTableIter iter;
  Stack *stack;

  g_hash_table_iter_init (&iter, stacks);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &stack))
    {
      for (GTreeNode *node = g_tree_node_first (stack->stages); node; node = g_tree_node_next (node))
        g_string_append_printf (stack->sizes, "%p ", g_tree_node_value (node));
      for (GTreeNode *node = g_tree_node_last (stack->stages); node; node = g_tree_node_previous (node))
        g_string_append_printf (stack->mirror, "%p ", g_tree_node_value (node));
      g_hash_table_add (all, stack->sizes->str);
    }
  return all;
}

/* Of two stacks that the sizes show to be opposed, the source's is turned. Where they show nothing, a name
 * may; two such names are both turned, which changes nothing. */
static void
renumber (SutKeyList *self, GHashTable *stacks, GHashTable *other_sizes, gboolean is_source)
{
  g_autoptr (GString) name = g_string_new (NULL);
  GHashTableIter iter;
  Stack *stack;

  g_hash_table_iter_init (&iter, stacks);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &stack))
    {
      gboolean backwards = g_hash_table_contains (other_sizes, stack->mirror->str);

      stack->known = backwards != g_hash_table_contains (other_sizes, stack->sizes->str);
      stack->reversed = stack->known ? is_source && backwards : stack->counts_down;
    }
  for (guint i = 0, number; i < self->keys->len; i++)
    {
      SutKey *key = sut_key_list_get (self, i);
      const char *rest;

      if (!read_stage (key->name, name, &number) || !(stack = g_hash_table_lookup (stacks, name->str)))
        continue;
      key->direction_known = stack->known;
      if (!stack->reversed)
        continue;
      rest = key->name + name->len;
      number = GPOINTER_TO_UINT (g_tree_node_key (g_tree_node_first (stack->stages)))
               + GPOINTER_TO_UINT (g_tree_node_key (g_tree_node_last (stack->stages))) - number;
      g_string_append_printf (name, "%u%s", number, rest + strspn (rest, DIGITS));
      key->name = g_string_chunk_insert (self->names, name->str);
    }
}

static void
align_directions (SutKeyList *sources, SutKeyList *targets)
{
  g_autoptr (GHashTable) source_stacks = list_stacks (sources);
  g_autoptr (GHashTable) target_stacks = list_stacks (targets);
  g_autoptr (GHashTable) source_sizes = spell_sizes (source_stacks);
  g_autoptr (GHashTable) target_sizes = spell_sizes (target_stacks);

  renumber (sources, source_stacks, target_sizes, TRUE);
  renumber (targets, target_stacks, source_sizes, FALSE);
}

void
sut_key_lists_init (SutKeyList *sources, SutKeyList *targets, SutMapping *mapping)
{
  g_autoptr (GHashTable) source_sizes = NULL;
  g_autoptr (GHashTable) target_sizes = NULL;

  list_init (sources, sut_links_get_source (mapping->links));
  list_init (targets, sut_links_get_template (mapping->links)->checkpoint);
  source_sizes = count_sizes (sources);
  target_sizes = count_sizes (targets);
  unstack (sources, mapping->sources, target_sizes, targets->table->entries->len);
  unstack (targets, mapping->targets, source_sizes, sources->table->entries->len);
  unstack_namesakes (sources, mapping->sources, targets);
  unstack_namesakes (targets, mapping->targets, sources);
  align_directions (sources, targets);
}
