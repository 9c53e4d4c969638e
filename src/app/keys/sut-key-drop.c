#include "config.h"

#include <glib/gi18n.h>
#include <string.h>

#include "app/keys/sut-key-drop.h"
#include "core/io/sut-notes.h"
#include "core/io/sut-text.h"

static guint
get_rank (const GArray *ranks, guint index)
{
  return g_array_index (ranks, guint, index);
}

/* The layer whose keys stand for folded rows: that of a single key among the rows, else the first in which
 * B's is still left. Where the two sides count from different numbers, each has its first. */
static guint
choose_layer (SutKeySheet *sheet, const GArray *const ranks[SUT_N_SIDES])
{
  const SutKeyTree *tree = &sheet->trees[SUT_SIDE_B];
  const SutKeyNode *a = sut_key_tree_get (&sheet->trees[SUT_SIDE_A], get_rank (ranks[SUT_SIDE_A], 0));
  const SutKeyNode *b = sut_key_tree_get (tree, get_rank (ranks[SUT_SIDE_B], 0));

  if (a->kind == SUT_KEY_NODE_KEY || b->kind == SUT_KEY_NODE_KEY)
    return a->kind == SUT_KEY_NODE_KEY ? a->layer : b->layer;
  for (guint rank = get_rank (ranks[SUT_SIDE_B], 0); a->layer == b->layer && rank < b->end; rank++)
    if (sut_key_tree_get (tree, rank)->kind == SUT_KEY_NODE_KEY && sut_key_tree_get (tree, rank)->n_left > 0)
      return sut_key_tree_get (tree, rank)->layer;
  return SUT_NO_RANK;
}

/* Returns: the key at or below @top that lies in @layer, else the first. */
static guint
find_key (const SutKeyTree *tree, guint top, guint layer)
{
  for (guint rank = top; layer != SUT_NO_RANK && rank < sut_key_tree_get (tree, top)->end; rank++)
    if (sut_key_tree_get (tree, rank)->kind == SUT_KEY_NODE_KEY
        && sut_key_tree_get (tree, rank)->layer == layer)
      return rank;
  return tree->ranks[sut_key_tree_get (tree, top)->position];
}

/* Returns: how much of @key has as many levels as @label. */
static gsize
measure_levels (const char *key, const char *label)
{
  gsize length = strcspn (key, "./");

  for (; *label; label++)
    if (sut_is_separator (*label) && key[length])
      length += 1 + strcspn (key + length + 1, "./");
  return length;
}

/* Returns: (transfer full): the node's own name in @layer. */
static char *
dup_name (const SutKeyTree *tree, guint rank, guint layer)
{
  const char *key = sut_key_tree_get (tree, find_key (tree, rank, layer))->label;

  return g_strndup (key, measure_levels (key, sut_key_tree_get (tree, rank)->label));
}

/* Returns: what @name, the node's, adds to that of the group around it. */
static const char *
get_own_part (const SutKeyTree *tree, guint rank, const char *name)
{
  guint parent = sut_key_tree_get (tree, rank)->parent;

  if (parent != SUT_NO_RANK && sut_key_tree_get (tree, parent)->kind == SUT_KEY_NODE_FOLD)
    parent = sut_key_tree_get (tree, parent)->parent;
  return parent == SUT_NO_RANK ? name
                               : name + measure_levels (name, sut_key_tree_get (tree, parent)->label) + 1;
}

static gboolean
is_one_group (const SutKeyTree *tree, const GArray *ranks)
{
  return ranks->len == 1 && sut_key_tree_get (tree, get_rank (ranks, 0))->kind == SUT_KEY_NODE_GROUP;
}

/* A group takes another's place. Other rows go into it under their own names. */
static void
fill_sub_trees (SutKeyDrop *self, SutKeySheet *sheet, const GArray *const ranks[SUT_N_SIDES], SutSide whole,
                guint layer)
{
  SutSide other = sut_side_opposite (whole);
  const SutKeyTree *tree = &sheet->trees[other];
  SutLinks *links = sheet->state->links;
  SutKeyIndex *index =
      whole == SUT_SIDE_A ? sut_links_get_source_index (links) : sut_links_get_template_index (links);
  g_autofree char *group = dup_name (&sheet->trees[whole], get_rank (ranks[whole], 0), layer);
  gboolean fits = FALSE;
  guint position;

  self->sub_trees = TRUE;
  self->keys[whole] = g_new0 (char *, ranks[other]->len + 1);
  self->keys[other] = g_new0 (char *, ranks[other]->len + 1);
  for (guint i = 0; i < ranks[other]->len; i++)
    {
      guint rank = get_rank (ranks[other], i);
      char *name = self->keys[other][i] = dup_name (tree, rank, layer);

      self->keys[whole][i] = is_one_group (tree, ranks[other])
                                 ? g_strdup (group)
                                 : g_strconcat (group, ".", get_own_part (tree, rank, name), NULL);
      fits |= sut_key_tree_get (tree, rank)->kind == SUT_KEY_NODE_GROUP
              || sut_key_index_find (index, self->keys[whole][i], &position);
    }
  self->fittings = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_fitting_free);
  if (fits)
    g_ptr_array_add (self->fittings, sut_fitting_new (NULL, ""));
}

/* @tensors gets those of the keys. */
static SutFittingSide
fill_side (SutKeyDrop *self, SutKeySheet *sheet, SutSide side, const GArray *ranks, guint layer,
           GPtrArray *tensors)
{
  const SutKeyTree *tree = &sheet->trees[side];
  guint parent = sut_key_tree_get (tree, find_key (tree, get_rank (ranks, 0), layer))->parent;
  const SutKeyNode *fold = parent != SUT_NO_RANK ? sut_key_tree_get (tree, parent) : NULL;

  self->keys[side] = g_new0 (char *, ranks->len + 1);
  for (guint i = 0; i < ranks->len; i++)
    {
      SutEntry *entry = sut_key_tree_get_entry (tree, find_key (tree, get_rank (ranks, i), layer));

      self->keys[side][i] = g_strdup (entry->path->key);
      g_ptr_array_add (tensors, entry->tensor);
    }
  return (SutFittingSide){ tensors, fold != NULL && fold->kind == SUT_KEY_NODE_FOLD ? fold->n_keys : 1 };
}

SutKeyDrop *
sut_key_drop_new (SutKeySheet *sheet, const GArray *const ranks[SUT_N_SIDES])
{
  SutKeyDrop *self = g_new0 (SutKeyDrop, 1);
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) targets = g_ptr_array_new ();
  guint layer = choose_layer (sheet, ranks);
  SutFittingSide from, to;

  for (int side = SUT_SIDE_B; side >= SUT_SIDE_A; side--)
    if (is_one_group (&sheet->trees[side], ranks[side]))
      {
        fill_sub_trees (self, sheet, ranks, side, layer);
        return self;
      }
  from = fill_side (self, sheet, SUT_SIDE_A, ranks[SUT_SIDE_A], layer, sources);
  to = fill_side (self, sheet, SUT_SIDE_B, ranks[SUT_SIDE_B], layer, targets);
  self->fittings = sut_fittings_list (
      from, to,
      sheet->layouts_differ
          || sut_fitting_names_differ (self->keys[SUT_SIDE_A][0], self->keys[SUT_SIDE_B][0]));
  return self;
}

void
sut_key_drop_free (SutKeyDrop *self)
{
  for (int side = 0; side < SUT_N_SIDES; side++)
    {
      g_strfreev (self->keys[side]);
      g_strfreev (self->suggested[side]);
    }
  g_ptr_array_unref (self->fittings);
  g_free (self);
}

/* Returns: (transfer full) (nullable): the keys at @positions, if the dropped ones of @side are among them.
 */
static GStrv
dup_suggested_keys (const SutKeyDrop *self, SutKeySheet *sheet, SutSide side, const GArray *positions)
{
  SutCheckpoint *table = sheet->trees[side].model->checkpoint;
  g_autoptr (GPtrArray) keys = g_ptr_array_new_null_terminated (positions->len, NULL, TRUE);

  for (guint i = 0; i < positions->len; i++)
    g_ptr_array_add (keys,
                     (gpointer) sut_checkpoint_get (table, g_array_index (positions, guint, i))->path->key);
  for (char **key = self->keys[side]; *key; key++)
    if (!g_strv_contains ((const char *const *) keys->pdata, *key))
      return NULL;
  return g_strdupv ((GStrv) keys->pdata);
}

static gboolean
suggests_other_keys (const SutKeyDrop *self, SutSide side)
{
  return !g_strv_equal ((const char *const *) self->keys[side], (const char *const *) self->suggested[side]);
}

/* Returns: (transfer full): the parts that tell @keys apart, in their order: "query, key, value". */
static char *
dup_order (char **keys)
{
  g_autoptr (GString) order = g_string_new (NULL);
  gsize start = 0;

  for (gsize i = 0; keys[0][i] && keys[0][i] == keys[1][i]; i++)
    start = sut_is_separator (keys[0][i]) ? i + 1 : start;
  for (char **key = keys; *key; key++)
    {
      const char *part = *key + MIN (start, strlen (*key));

      g_string_append_printf (order, "%s%.*s", key > keys ? ", " : "", (int) strcspn (part, "./"), part);
    }
  return sut_text_printable (order->str);
}

/* It comes first, in place of a fitting that does the same. */
static void
add_suggested_fitting (SutKeyDrop *self, const SutSuggestion *suggestion)
{
  SutSide several = self->suggested[SUT_SIDE_A][1] ? SUT_SIDE_A : SUT_SIDE_B;
  g_autofree char *order = self->suggested[several][1] ? dup_order (self->suggested[several]) : NULL;
  g_autofree char *words = g_strjoinv (" ", suggestion->operations);
  g_autofree char *what = g_strconcat (order ? order : "", order && *words ? "; " : "", words, NULL);
  g_autoptr (GString) options = g_string_new (NULL);
  SutFitting *fitting;

  if (suggestion->axis != SUT_NO_AXIS)
    g_string_append_printf (options, "--axis %d", suggestion->axis);
  if (suggestion->groups > 0)
    g_string_append_printf (options, " --groups %" G_GINT64_FORMAT, suggestion->groups);
  if (*words)
    g_string_append_printf (options, " --then %s", words);
  fitting = sut_fitting_new (g_strdup_printf (_ ("As Suggested: %s"), what), options->str);
  for (guint i = self->fittings->len; i-- > 0;)
    if (!suggests_other_keys (self, SUT_SIDE_A) && !suggests_other_keys (self, SUT_SIDE_B)
        && g_strv_equal ((const char *const *) ((SutFitting *) self->fittings->pdata[i])->options,
                         (const char *const *) fitting->options))
      g_ptr_array_remove_index (self->fittings, i);
  g_ptr_array_insert (self->fittings, 0, fitting);
}

static gboolean
fills (const SutSuggestion *suggestion, guint target)
{
  for (guint i = 0; i < suggestion->targets->len; i++)
    if (g_array_index (suggestion->targets, guint, i) == target)
      return TRUE;
  return FALSE;
}

void
sut_key_drop_add_suggestion (SutKeyDrop *self, SutKeySheet *sheet)
{
  guint target;

  if (self->sub_trees
      || !sut_key_index_find (sut_links_get_template_index (sheet->state->links), self->keys[SUT_SIDE_B][0],
                              &target))
    return;
  for (guint i = 0; i < sheet->suggestions->len; i++)
    {
      const SutSuggestion *suggestion = sheet->suggestions->pdata[i];
      g_auto (GStrv) to = NULL;
      g_auto (GStrv) from = NULL;

      if (suggestion->n_layers > 0 || !fills (suggestion, target)
          || (suggestion->operations[0] == NULL && suggestion->axis == SUT_NO_AXIS))
        continue;
      to = dup_suggested_keys (self, sheet, SUT_SIDE_B, suggestion->targets);
      from = to ? dup_suggested_keys (self, sheet, SUT_SIDE_A, suggestion->sources) : NULL;
      if (from == NULL)
        continue;
      self->suggested[SUT_SIDE_A] = g_steal_pointer (&from);
      self->suggested[SUT_SIDE_B] = g_steal_pointer (&to);
      add_suggested_fitting (self, suggestion);
      return;
    }
}

SutDrop
sut_key_drop_get (const SutKeyDrop *self, guint fitting)
{
  const GStrv *keys = fitting == 0 && self->suggested[SUT_SIDE_A] ? self->suggested : self->keys;

  return (SutDrop){ (const char *const *) keys[SUT_SIDE_A], (const char *const *) keys[SUT_SIDE_B],
                    (const char *const *) ((SutFitting *) self->fittings->pdata[fitting])->options,
                    self->sub_trees };
}

gboolean
sut_key_drop_is_plain (const SutKeyDrop *self)
{
  for (guint i = 0; i < self->fittings->len; i++)
    if (((SutFitting *) self->fittings->pdata[i])->options[0] == NULL)
      return TRUE;
  return FALSE;
}

static char *
list_keys (GStrv keys)
{
  return sut_notes_list_names (&(GPtrArray){ (gpointer *) keys, g_strv_length (keys) });
}

char *
sut_key_drop_describe (const SutKeyDrop *self)
{
  g_autofree char *from = list_keys (self->keys[SUT_SIDE_A]);
  g_autofree char *to = list_keys (self->keys[SUT_SIDE_B]);
  g_autofree char *text = g_strconcat (from, " → ", to, NULL);

  return sut_text_printable (text);
}
