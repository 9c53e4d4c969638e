#include "config.h"

#include <glib/gi18n.h>

#include "app/compare/sut-compare-cells.h"
#include "app/outline/sut-outline-view.h"
#include "app/widgets/sut-bar.h"
#include "app/widgets/sut-widget-utils.h"

const char *
sut_status_get_style (SutDiffStatus status)
{
  static const char *const styles[SUT_N_DIFF_STATUSES] = {
    [SUT_DIFF_PENDING] = "dim-label",      [SUT_DIFF_SAME] = "dim-label",
    [SUT_DIFF_CHANGED] = "status-changed", [SUT_DIFF_SHAPE] = "status-shape",
    [SUT_DIFF_ONLY_A] = "status-only-a",   [SUT_DIFF_ONLY_B] = "status-only-b",
    [SUT_DIFF_OPAQUE] = "dim-label",
  };

  return styles[status];
}

GtkWidget *
sut_status_cell_new (void)
{
  return sut_outline_cell_new_text ();
}

/* Returns: the status of all the leaves, or SUT_N_DIFF_STATUSES if they have several. */
static SutDiffStatus
find_common_status (const SutTally *tally, guint n_leaves)
{
  SutDiffStatus status = 0;

  while (status < SUT_N_DIFF_STATUSES && tally->counts[status] != n_leaves)
    status++;
  return status;
}

static const char *
get_reason_title (SutReason reason)
{
  static const char *const titles[SUT_N_REASONS] = {
    [SUT_REASON_CAST] = NC_ ("status", "cast"),      [SUT_REASON_TRANSPOSE] = NC_ ("status", "transposed"),
    [SUT_REASON_SCALE] = NC_ ("status", "scaled"),   [SUT_REASON_REORDER] = NC_ ("status", "reordered"),
    [SUT_REASON_RENAME] = NC_ ("status", "renamed"), [SUT_REASON_RESIZE] = NC_ ("status", "resized"),
    [SUT_REASON_TIE] = NC_ ("status", "tied"),       [SUT_REASON_PIECES] = NC_ ("status", "other tokens"),
  };

  return g_dpgettext2 (NULL, "status", titles[reason]);
}

void
sut_status_cell_update (GtkWidget *cell, const SutDiffTree *comparison, guint node)
{
  const SutTally *tally = &comparison->tallies[node];
  guint n_leaves = sut_outline_get (comparison->outline, node)->n_leaves;
  guint differences = sut_tally_count_differences (tally);
  SutDiffStatus status = find_common_status (tally, n_leaves);
  const SutOutlineNode *leaf = sut_outline_get (comparison->outline, node);
  const SutExplanation *explanation =
      leaf->entry != NULL ? sut_diff_tree_explain (comparison, leaf->item) : NULL;
  const char *style = NULL;
  char *text;

  if (tally->counts[SUT_DIFF_PENDING] > 0 && differences == 0)
    text = g_strdup ("…");
  else if (status == SUT_N_DIFF_STATUSES)
    text = g_strdup_printf (ngettext ("%u/%u differs", "%u/%u differ", differences), differences, n_leaves);
  else
    {
      text = g_strdup (explanation != NULL ? get_reason_title (explanation->reason)
                                           : sut_diff_status_title (status));
      style = sut_status_get_style (status);
    }
  sut_label_take (GTK_LABEL (cell), text);
  gtk_widget_set_css_classes (cell, (const char *[]){ "numeric", "detail", style, NULL });
}

GtkWidget *
sut_change_cell_new (void)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *label = sut_outline_cell_new_number ();

  gtk_label_set_width_chars (GTK_LABEL (label), 6);
  gtk_box_append (GTK_BOX (box), sut_bar_new ());
  gtk_box_append (GTK_BOX (box), label);
  gtk_widget_add_css_class (box, "change");
  return box;
}

void
sut_change_cell_update (GtkWidget *cell, const SutDiffTree *comparison, guint node)
{
  double largest = comparison->tallies[node].largest;
  GtkWidget *bar = gtk_widget_get_first_child (cell);

  gtk_widget_set_opacity (bar, largest > 0);
  sut_bar_set_fraction (SUT_BAR (bar), largest / comparison->full_bar);
  sut_label_take (GTK_LABEL (gtk_widget_get_last_child (cell)),
                  largest > 0 ? sut_word_change (largest) : NULL);
}
