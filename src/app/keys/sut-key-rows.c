#include "app/keys/sut-key-rows.h"

typedef enum
{
  HIDDEN,
  PASSES,
  SOUGHT, /* a fold of which the search names single layers, so that it opens */
} Verdict;

static void
judge (const SutKeyTree *tree, const SutKeyFilter *filter, guint8 *verdicts)
{
  for (guint rank = tree->nodes->len; rank-- > 0;)
    {
      const SutKeyNode *node = sut_key_tree_get (tree, rank);
      const SutKeyNode *parent = node->parent != SUT_NO_RANK ? sut_key_tree_get (tree, node->parent) : NULL;
      gboolean in_fold = parent != NULL && parent->kind == SUT_KEY_NODE_FOLD;
      gboolean fold_matches =
          filter->query == NULL || (in_fold && sut_key_query_matches (filter->query, parent->label));

      if (node->kind == SUT_KEY_NODE_KEY && (filter->marks == 0 || node->marks & filter->marks)
          && (fold_matches || sut_key_query_matches (filter->query, node->label)))
        verdicts[rank] = PASSES;
      if (parent != NULL && verdicts[rank] != HIDDEN)
        verdicts[node->parent] = in_fold && !fold_matches ? SOUGHT : PASSES;
    }
}

void
sut_key_rows_list (const SutKeyTree *tree, const SutKeyFilter *filter, GArray *rows, GArray *stand_ins)
{
  g_autofree guint8 *verdicts = g_new0 (guint8, tree->nodes->len + 1);
  guint closed = SUT_NO_RANK;

  judge (tree, filter, verdicts);
  for (guint rank = 0; rank < tree->nodes->len; rank++)
    {
      const SutKeyNode *node = sut_key_tree_get (tree, rank);
      gboolean is_inside = closed != SUT_NO_RANK && sut_key_tree_contains (tree, closed, rank);
      guint stand_in = is_inside ? closed : rank;

      if (verdicts[rank] == HIDDEN)
        stand_in = SUT_NO_RANK;
      g_array_append_val (stand_ins, stand_in);
      if (stand_in != rank)
        continue;
      g_array_append_val (rows, rank);
      if (verdicts[rank] != SOUGHT
          && (node->kind == SUT_KEY_NODE_GROUP) == g_hash_table_contains (filter->toggled, node->label))
        closed = rank;
    }
}
