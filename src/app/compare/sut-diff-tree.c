#include "config.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "app/compare/sut-diff-tree.h"
#include "core/io/sut-text.h"

static void
count_all (SutDiffTree *self)
{
  guint n_nodes = sut_outline_get_n_nodes (self->outline);

  memset (self->tallies, 0, n_nodes * sizeof *self->tallies);
  /* Backwards, so that a group is complete before it is added to its own. */
  for (guint i = n_nodes - 1; i > 0; i--)
    {
      const SutOutlineNode *node = sut_outline_get (self->outline, i);
      SutTally *tally = &self->tallies[i];
      SutTally *parent = &self->tallies[node->parent];

      if (node->entry != NULL)
        {
          const SutDiffResult *result = sut_diff_get_result (self->diff, node->item);

          tally->counts[result->status] = 1;
          tally->largest = result->has_figures ? fmax (result->rel_l2, 0) : 0;
          if (isfinite (tally->largest))
            self->full_bar = MAX (self->full_bar, tally->largest);
        }
      for (int status = 0; status < SUT_N_DIFF_STATUSES; status++)
        parent->counts[status] += tally->counts[status];
      parent->largest = MAX (parent->largest, tally->largest);
    }
}

SutDiffTree *
sut_diff_tree_new (const SutDiffSides *sides)
{
  g_autoptr (SutCheckpoint) a =
      sides->links != NULL ? sut_diff_follow_links (sides->links) : sut_checkpoint_ref (sides->a->checkpoint);
  SutDiffTree *self = g_new0 (SutDiffTree, 1);
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();

  self->a = sut_model_ref (sides->a);
  self->b = sut_model_ref (sides->b);
  self->links = sides->links != NULL ? sut_links_ref (sides->links) : NULL;
  self->diff = sut_diff_new (a, sides->b->checkpoint, &sides->tolerance);
  self->map = sut_model_map_new (self->diff);
  for (guint i = 0; i < sut_diff_get_length (self->diff); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (self->diff, i);

      g_ptr_array_add (entries, pair->a != NULL ? pair->a : pair->b);
    }
  self->outline = sut_outline_new (entries);
  /* No step may come between a template and its links. */
  if (self->links == NULL && !sut_diff_tree_has_original (self))
    self->hint = sut_diff_find_hint (self->diff);
  self->tallies = g_new (SutTally, sut_outline_get_n_nodes (self->outline));
  count_all (self);
  return self;
}

void
sut_diff_tree_free (SutDiffTree *self)
{
  g_free (self->tallies);
  g_ptr_array_unref (self->map);
  g_clear_pointer (&self->links, sut_links_unref);
  g_clear_pointer (&self->account, sut_diff_account_unref);
  g_clear_pointer (&self->hint, sut_diff_hint_free);
  sut_outline_unref (self->outline);
  sut_diff_unref (self->diff);
  sut_model_unref (self->a);
  sut_model_unref (self->b);
  g_free (self);
}

gboolean
sut_diff_tree_count (SutDiffTree *self)
{
  if (sut_diff_count (self->diff, SUT_DIFF_PENDING)
      == self->tallies[SUT_OUTLINE_ROOT].counts[SUT_DIFF_PENDING])
    return FALSE;
  count_all (self);
  return TRUE;
}

gboolean
sut_diff_tree_compares (const SutDiffTree *self, const SutDiffSides *sides)
{
  SutTolerance tolerance = sut_diff_get_tolerance (self->diff);

  return self->a == sides->a && self->b == sides->b && self->links == sides->links
         && tolerance.absolute == sides->tolerance.absolute
         && tolerance.relative == sides->tolerance.relative;
}

const SutExplanation *
sut_diff_tree_explain (const SutDiffTree *self, guint item)
{
  return self->account != NULL ? sut_explanations_get (self->account->explanations, item) : NULL;
}

gboolean
sut_diff_tree_has_original (const SutDiffTree *self)
{
  return self->b == sut_model_get_opened (self->a);
}

double
sut_result_get_weight (const SutDiffResult *result)
{
  if (!sut_status_differs (result->status))
    return -1;
  return result->has_figures && result->nonfinite == 0 ? fmax (result->rel_l2, 0) : INFINITY;
}

gboolean
sut_status_differs (SutDiffStatus status)
{
  return status != SUT_DIFF_PENDING && status != SUT_DIFF_SAME && status != SUT_DIFF_OPAQUE;
}

guint
sut_tally_count_differences (const SutTally *self)
{
  guint count = 0;

  for (int status = 0; status < SUT_N_DIFF_STATUSES; status++)
    if (sut_status_differs (status))
      count += self->counts[status];
  return count;
}

char *
sut_status_dup_count_text (SutDiffStatus status, guint count)
{
  switch (status)
    {
    case SUT_DIFF_SAME:
      return g_strdup_printf (ngettext ("%u same", "%u same", count), count);
    case SUT_DIFF_CHANGED:
      return g_strdup_printf (ngettext ("%u changed", "%u changed", count), count);
    case SUT_DIFF_SHAPE:
      return g_strdup_printf (ngettext ("%u other shape", "%u other shapes", count), count);
    case SUT_DIFF_ONLY_A:
      return g_strdup_printf (ngettext ("%u only in A", "%u only in A", count), count);
    case SUT_DIFF_ONLY_B:
      return g_strdup_printf (ngettext ("%u only in B", "%u only in B", count), count);
    case SUT_DIFF_OPAQUE:
      return g_strdup_printf (ngettext ("%u not comparable", "%u not comparable", count), count);
    default:
      return g_strdup_printf (ngettext ("%u to go", "%u to go", count), count);
    }
}

char *
sut_word_change (double rel_l2)
{
  if (isinf (rel_l2))
    return g_strdup ("∞");
  return g_strdup_printf (rel_l2 < 0.001 ? "%.0e" : "%#.3g", rel_l2);
}

char *
sut_word_hint (const SutDiffHint *hint)
{
  g_autofree char *prefix = sut_text_printable (hint->prefix);
  g_autofree char *other_prefix = sut_text_printable (hint->other_prefix);

  if (*other_prefix != '\0')
    return g_strdup_printf (
        ngettext ("A has its keys under “%s” and B under “%s”. Renamed, %u more key pairs up.",
                  "A has its keys under “%s” and B under “%s”. Renamed, %u more keys pair up.", hint->gained),
        prefix, other_prefix, hint->gained);
  if (hint->in_a)
    return g_strdup_printf (ngettext ("A has its keys under “%s”. Without that, %u more key pairs up.",
                                      "A has its keys under “%s”. Without that, %u more keys pair up.",
                                      hint->gained),
                            prefix, hint->gained);
  return g_strdup_printf (ngettext ("B has its keys under “%s”. With that in A, %u more key pairs up.",
                                    "B has its keys under “%s”. With that in A, %u more keys pair up.",
                                    hint->gained),
                          prefix, hint->gained);
}
