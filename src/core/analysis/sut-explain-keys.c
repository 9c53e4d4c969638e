/* Reasons for a key that one side lacks: it is tied, or it has another name there. */
#include "config.h"

#include "core/analysis/sut-explain-private.h"

#include "core/analysis/sut-compare.h"
#include "core/analysis/sut-ties.h"
#include "core/io/sut-text.h"

#include <glib/gi18n-lib.h>

/* Tensors with equal probes and unequal values are rare; this bounds what a model full of them costs. */
#define MAX_PROOFS 4

typedef enum
{
  SIDE_A,
  SIDE_B,
} Side;

/* A tensor that only one side has. */
typedef struct
{
  guint index;
  Side side;
  SutEntry *entry;
} Orphan;

static SutEntry *
get_entry (SutExplainer *self, guint index, Side side)
{
  const SutDiffPair *pair = sut_diff_get_pair (self->diff, index);

  return side == SIDE_A ? pair->a : pair->b;
}

static int
compare_orphans (gconstpointer a, gconstpointer b)
{
  return sut_text_compare_natural (((const Orphan *) a)->entry->path->key,
                                   ((const Orphan *) b)->entry->path->key);
}

/* Fills @partners: from each side's tensors to the entry that the other side has under the same key. */
static GArray *
list_orphans (SutExplainer *self, GHashTable *partners)
{
  GArray *orphans = g_array_new (FALSE, FALSE, sizeof (Orphan));

  for (guint i = 0; i < sut_diff_get_length (self->diff); i++)
    for (Side side = SIDE_A; side <= SIDE_B; side++)
      {
        Orphan orphan = { i, side, get_entry (self, i, side) };
        SutEntry *other = get_entry (self, i, !side);

        if (_sut_entry_has_values (orphan.entry) && other == NULL)
          g_array_append_val (orphans, orphan);
        else if (_sut_entry_has_values (orphan.entry) && _sut_entry_has_values (other))
          g_hash_table_insert (partners, orphan.entry->tensor, other);
      }
  g_array_sort (orphans, compare_orphans);
  return orphans;
}

static char *
describe_tie (Side side, const char *key, gboolean differs)
{
  if (differs)
    return g_strdup_printf (side == SIDE_A
                                ? _ ("absent from B because it is tied to %s, whose values differ")
                                : _ ("absent from A because it is tied to %s, whose values differ"),
                            key);
  return g_strdup_printf (side == SIDE_A ? _ ("absent from B because it is tied to %s")
                                         : _ ("absent from A because it is tied to %s"),
                          key);
}

/* @stand_in is the other side's tensor that does the work of @orphan. */
static void
add_tie (SutExplainer *self, const Orphan *orphan, SutEntry *stand_in)
{
  SutTensor *a = (orphan->side == SIDE_A ? orphan->entry : stand_in)->tensor;
  SutTensor *b = (orphan->side == SIDE_A ? stand_in : orphan->entry)->tensor;
  gboolean fits = sut_tensor_same_shape (a, b);
  SutDiffResult result =
      fits ? _sut_explainer_compare_rounded (self, a, b) : sut_diff_result_from_status (SUT_DIFF_SHAPE);
  char *text = describe_tie (orphan->side, stand_in->path->key, fits && result.status != SUT_DIFF_SAME);
  SutExplanation *explanation = _sut_explainer_add (self, orphan->index, SUT_REASON_TIE, text);

  explanation->other_key = stand_in->path->key;
  explanation->result = result;
  if (fits)
    _sut_explanation_set_sides (explanation, a, b, &result);
}

/* Returns: (nullable): the other side's embedding, if a file saved without ties left @orphan out for it. */
static SutEntry *
find_tie_by_name (SutExplainer *self, const Orphan *orphan)
{
  SutTensor *tensor = orphan->entry->tensor;
  SutModel *other = self->models[!orphan->side];
  gboolean is_head = sut_ties_is_head (orphan->entry);
  g_autoptr (SutJsonDoc) config = NULL;
  SutEntry *embedding, *own;

  if (!is_head && !sut_ties_is_shared_alias (orphan->entry))
    return NULL;
  embedding = sut_ties_find_embedding (other->checkpoint, tensor->shape[0]);
  if (!_sut_entry_has_values (embedding) || !sut_tensor_same_shape (embedding->tensor, tensor))
    return NULL;
  config = sut_ties_read_json (other, "config.json");
  if (is_head && sut_ties_get_claim (config) == SUT_CLAIM_TIED)
    return embedding;

  /* Without a configuration's word, the key must be a copy of its own side's embedding. */
  own = sut_checkpoint_lookup (self->models[orphan->side]->checkpoint, embedding->path->key);
  return _sut_entry_has_values (own) && sut_tensor_same_shape (own->tensor, tensor)
                 && _sut_explainer_is_same (self, own->tensor, tensor)
             ? embedding
             : NULL;
}

/* Returns: (transfer full): from a shape's text to the orphans that have it. */
static GHashTable *
group_by_shape (GArray *orphans)
{
  GHashTable *groups =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < orphans->len; i++)
    {
      Orphan *orphan = &g_array_index (orphans, Orphan, i);
      g_autofree char *shape = sut_tensor_dup_shape_text (orphan->entry->tensor);

      if (!g_hash_table_contains (groups, shape))
        g_hash_table_insert (groups, g_strdup (shape), g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (groups, shape), orphan);
    }
  return groups;
}

static gpointer
hash_probe (SutExplainer *self, const Orphan *orphan, SutDtype dtype)
{
  double values[SUT_PROBE_LENGTH] = { 0 };
  g_autoptr (GBytes) bytes = g_bytes_new_static (values, sizeof values);

  _sut_explainer_probe (self, orphan->entry->tensor, dtype, values);
  return GUINT_TO_POINTER (g_bytes_hash (bytes));
}

static void
add_rename (SutExplainer *self, const Orphan *orphan, const Orphan *other, GHashTable *partners)
{
  const char *key = other->entry->path->key;
  char *text =
      g_strdup_printf (orphan->side == SIDE_A ? _ ("renamed to %s in B") : _ ("renamed from %s in A"), key);

  _sut_explainer_add (self, orphan->index, SUT_REASON_RENAME, text)->other_key = key;
  g_hash_table_insert (partners, orphan->entry->tensor, other->entry);
}

/* @candidates: (nullable): B's orphans with the same probe as @orphan. */
static void
try_candidates (SutExplainer *self, const Orphan *orphan, GQueue *candidates, GHashTable *partners)
{
  GList *link = candidates != NULL ? candidates->head : NULL;

  for (int tries = 0; link != NULL && tries < MAX_PROOFS; link = link->next, tries++)
    {
      const Orphan *other = link->data;

      if (_sut_explainer_compare_rounded (self, orphan->entry->tensor, other->entry->tensor).status
          == SUT_DIFF_SAME)
        {
          add_rename (self, orphan, other, partners);
          add_rename (self, other, orphan, partners);
          g_queue_delete_link (candidates, link);
          return;
        }
    }
}

/* @group has orphans of one shape. */
static void
find_renames (SutExplainer *self, const GPtrArray *group, GHashTable *partners)
{
  g_autoptr (GHashTable) by_probe = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_queue_free);
  SutDtype dtype = SUT_DTYPE_FLOAT64;
  gboolean has_a = FALSE;

  for (guint i = 0; i < group->len; i++)
    {
      const Orphan *orphan = group->pdata[i];

      has_a |= orphan->side == SIDE_A;
      dtype = _sut_dtype_get_coarser (dtype, orphan->entry->tensor->dtype);
    }
  for (guint i = 0; has_a && i < group->len; i++)
    if (((Orphan *) group->pdata[i])->side == SIDE_B)
      {
        gpointer hash = hash_probe (self, group->pdata[i], dtype);

        if (!g_hash_table_contains (by_probe, hash))
          g_hash_table_insert (by_probe, hash, g_queue_new ());
        g_queue_push_tail (g_hash_table_lookup (by_probe, hash), group->pdata[i]);
      }
  for (guint i = 0; g_hash_table_size (by_probe) > 0 && i < group->len; i++)
    if (((Orphan *) group->pdata[i])->side == SIDE_A)
      try_candidates (self, group->pdata[i],
                      g_hash_table_lookup (by_probe, hash_probe (self, group->pdata[i], dtype)), partners);
}

static void
find_ties (SutExplainer *self, GArray *orphans, GHashTable *partners)
{
  for (guint i = 0; i < orphans->len; i++)
    {
      const Orphan *orphan = &g_array_index (orphans, Orphan, i);
      SutEntry *stand_in = g_hash_table_lookup (partners, orphan->entry->tensor);

      if (self->found[orphan->index] != NULL)
        continue;
      if (stand_in == NULL)
        stand_in = find_tie_by_name (self, orphan);
      if (stand_in != NULL)
        add_tie (self, orphan, stand_in);
    }
}

void
_sut_explain_keys (SutExplainer *self)
{
  g_autoptr (GHashTable) partners = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) orphans = list_orphans (self, partners);
  g_autoptr (GHashTable) groups = group_by_shape (orphans);
  GHashTableIter iter;
  gpointer group;

  g_hash_table_iter_init (&iter, groups);
  while (g_hash_table_iter_next (&iter, NULL, &group))
    find_renames (self, group, partners);
  find_ties (self, orphans, partners);
}
