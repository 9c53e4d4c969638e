#include "config.h"

#include <glib/gi18n.h>

#include "app/compare/sut-change-map.h"
#include "app/compare/sut-compare-cells.h"
#include "app/compare/sut-compare-details.h"
#include "app/compare/sut-moved-rows.h"
#include "app/heatmap/sut-label-loader.h"
#include "app/sut-message.h"
#include "app/widgets/sut-figures.h"
#include "app/widgets/sut-ranking.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

#define MAX_CHANGES 10
#define MAX_UNPAIRED 6
#define MAX_SIDE_CHANGES 40

struct _SutCompareDetails
{
  AdwBin parent_instance;

  GtkLabel *heading;
  GtkLabel *status;
  GtkLabel *subheading;
  GtkStack *pages;
  SutFigures *figures;
  GtkLabel *warning;
  SutHeatmapBoard *board;
  SutRanking *changes;
  SutRanking *shapes;
  SutRanking *only_a;
  SutRanking *only_b;
  SutChangeMap *map;
  SutMovedRows *moved;
  GtkLabel *reason;
  GtkBox *sides;

  SutLabelLoader *labels[2];
  const SutDiffTree *comparison;
  guint item;

  /* What is on the board, and whether the figures are its final ones. */
  SutEntry *a, *b;
  const SutExplanation *explanation;
  gboolean settled;
};

G_DEFINE_FINAL_TYPE (SutCompareDetails, sut_compare_details, ADW_TYPE_BIN)

static void
set_entries (SutCompareDetails *self, SutEntry *a, SutEntry *b)
{
  g_clear_pointer (&self->a, sut_entry_unref);
  g_clear_pointer (&self->b, sut_entry_unref);
  self->a = a != NULL ? sut_entry_ref (a) : NULL;
  self->b = b != NULL ? sut_entry_ref (b) : NULL;
  self->settled = FALSE;
}

static void update_tokens (SutCompareDetails *self);

static void
row_chosen_cb (SutCompareDetails *self, int axis, gint64 row)
{
  gint64 index[SUT_MAX_RANK] = { 0 };

  index[axis] = row;
  sut_heatmap_board_go_to (self->board, index, axis + 1);
}

static void
sut_compare_details_dispose (GObject *object)
{
  G_OBJECT_CLASS (sut_compare_details_parent_class)->dispose (object);
  g_clear_object (&SUT_COMPARE_DETAILS (object)->labels[0]);
  g_clear_object (&SUT_COMPARE_DETAILS (object)->labels[1]);
}

static void
sut_compare_details_finalize (GObject *object)
{
  set_entries (SUT_COMPARE_DETAILS (object), NULL, NULL);
  G_OBJECT_CLASS (sut_compare_details_parent_class)->finalize (object);
}

static void
sut_compare_details_class_init (SutCompareDetailsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_compare_details_finalize;

  G_OBJECT_CLASS (klass)->dispose = sut_compare_details_dispose;
  g_type_ensure (SUT_TYPE_CHANGE_MAP);
  g_type_ensure (SUT_TYPE_MOVED_ROWS);
  g_type_ensure (SUT_TYPE_FIGURES);
  g_type_ensure (SUT_TYPE_HEATMAP_BOARD);
  g_type_ensure (SUT_TYPE_RANKING);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-compare-details.ui");
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, heading);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, status);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, subheading);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, pages);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, figures);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, warning);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, board);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, changes);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, shapes);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, only_a);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, only_b);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, map);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, moved);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, reason);
  gtk_widget_class_bind_template_child (widget_class, SutCompareDetails, sides);
  gtk_widget_class_bind_template_callback (widget_class, row_chosen_cb);
}

static void
sut_compare_details_init (SutCompareDetails *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (int i = 0; i < 2; i++)
    {
      self->labels[i] = g_object_new (SUT_TYPE_LABEL_LOADER, NULL);
      g_signal_connect_swapped (self->labels[i], "loaded", G_CALLBACK (update_tokens), self);
    }
}

static char *
describe_sides (const char *a, const char *b)
{
  g_autofree char *left = sut_text_printable (a);
  g_autofree char *right = sut_text_printable (b);

  return g_strdup_printf (_ ("A: %s\nB: %s"), left, right);
}

static char *
describe_pair (const SutDiffPair *pair)
{
  g_autofree char *a = pair->a != NULL ? sut_word_entry (pair->a) : NULL;
  g_autofree char *b = pair->b != NULL ? sut_word_entry (pair->b) : NULL;

  if (a != NULL && b != NULL && !g_str_equal (a, b))
    return describe_sides (a, b);
  return g_strdup (a != NULL ? a : b);
}

static char *
describe_nonfinite (gint64 count)
{
  g_autofree char *number = sut_word_count (count);

  return g_strdup_printf (
      ngettext ("%s element differs by a NaN or an infinity, which the sizes of change leave out.",
                "%s elements differ by a NaN or an infinity, which the sizes of change leave out.", count),
      number);
}

static void
show_figures (SutCompareDetails *self, const SutDiffResult *result)
{
  gboolean known = result->has_figures;

  sut_figures_clear (self->figures);
  sut_figures_add (self->figures, _ ("Relative L2"), known ? sut_word_number (result->rel_l2) : NULL);
  sut_figures_add (self->figures, _ ("Cosine"), known ? sut_word_number (result->cosine) : NULL);
  sut_figures_add (self->figures, _ ("Max |A − B|"), known ? sut_word_number (result->max_abs) : NULL);
  sut_figures_add (self->figures, _ ("Mean |A − B|"), known ? sut_word_number (result->mean_abs) : NULL);
  sut_figures_add (self->figures, _ ("Changed"), known ? sut_word_share (result->share_changed) : NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->figures), known || result->status == SUT_DIFF_PENDING);

  sut_label_take (self->warning, describe_nonfinite (result->nonfinite));
  gtk_widget_set_visible (GTK_WIDGET (self->warning), result->nonfinite > 0);
}

static gboolean
is_lined_up (SutCompareDetails *self)
{
  return self->explanation != NULL && self->explanation->a != NULL;
}

static const SutDiffResult *
get_result (SutCompareDetails *self)
{
  return is_lined_up (self) ? &self->explanation->result
                            : sut_diff_get_result (self->comparison->diff, self->item);
}

static void
update_moved_rows (SutCompareDetails *self, SutTokenAxis tokens)
{
  gboolean moved = get_result (self)->has_figures && get_result (self)->status == SUT_DIFF_CHANGED;
  SutTensor *a = !moved ? NULL : is_lined_up (self) ? self->explanation->a : self->a->tensor;
  SutTensor *b = !moved ? NULL : is_lined_up (self) ? self->explanation->b : self->b->tensor;
  gboolean has_rows = moved && (tokens.labels != NULL || (a->rank > 1 && a->shape[0] > 1));

  sut_moved_rows_show (self->moved, has_rows ? a : NULL, has_rows ? b : NULL, tokens);
}

static void
update_tokens (SutCompareDetails *self)
{
  SutTokenAxis a, b;

  if (self->a == NULL && self->b == NULL)
    return;
  a = sut_label_loader_find (self->labels[0], self->comparison->a, self->a != NULL ? self->a->tensor : NULL);
  b = sut_label_loader_find (self->labels[1], self->comparison->b, self->b != NULL ? self->b->tensor : NULL);
  if (is_lined_up (self))
    {
      a.rows = self->explanation->reason == SUT_REASON_PIECES ? self->explanation->rows_a : NULL;
      if (self->explanation->reason == SUT_REASON_TRANSPOSE
          || (a.rows != NULL && a.axis != self->explanation->axis))
        a = (SutTokenAxis){ 0 };
      b = a;
    }
  sut_heatmap_board_set_tokens (self->board, a, b);
  update_moved_rows (self, a);
}

static void
show_lined_up (SutCompareDetails *self, guint node)
{
  SutPath *path = sut_outline_get (self->comparison->outline, node)->entry->path;
  g_autoptr (SutEntry) a = sut_entry_new (path, self->explanation->a, NULL);
  g_autoptr (SutEntry) b = sut_entry_new (path, self->explanation->b, NULL);

  sut_heatmap_board_show_pair (self->board, a, b);
}

static void
show_pair (SutCompareDetails *self, const SutDiffTree *comparison, guint node)
{
  guint item = sut_outline_get (comparison->outline, node)->item;
  const SutDiffPair *pair = sut_diff_get_pair (comparison->diff, item);
  const SutExplanation *explanation = sut_diff_tree_explain (comparison, item);
  gboolean is_new = pair->a != self->a || pair->b != self->b || explanation != self->explanation;

  /* Another tolerance gives the same entries other figures. */
  self->settled = self->settled && comparison == self->comparison;
  self->comparison = comparison;
  self->item = item;
  self->explanation = explanation;
  if (is_new)
    set_entries (self, pair->a, pair->b);
  if (is_new && is_lined_up (self))
    show_lined_up (self, node);
  else if (is_new)
    sut_heatmap_board_show_pair (self->board, pair->a, pair->b);
  if (!self->settled)
    {
      self->settled = get_result (self)->status != SUT_DIFF_PENDING;
      show_figures (self, get_result (self));
      update_tokens (self);
    }
  sut_label_take (self->reason, explanation != NULL ? sut_text_printable (explanation->text) : NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->reason), explanation != NULL);
  sut_label_take (self->subheading, describe_pair (pair));
  gtk_stack_set_visible_child_name (self->pages, "pair");
}

static void
clear_pair (SutCompareDetails *self)
{
  set_entries (self, NULL, NULL);
  self->explanation = NULL;
  sut_heatmap_board_show (self->board, NULL);
  sut_moved_rows_show (self->moved, NULL, NULL, (SutTokenAxis){ 0 });
}

static void
rank_changes (SutCompareDetails *self, const SutDiffTree *comparison, guint group)
{
  g_autoptr (GArray) top = g_array_new (FALSE, FALSE, sizeof (SutRanked));

  for (guint i = group + 1; i < sut_outline_get (comparison->outline, group)->end; i++)
    if (sut_outline_get (comparison->outline, i)->entry != NULL
        && comparison->tallies[i].counts[SUT_DIFF_CHANGED] > 0)
      sut_ranked_offer (top, MAX_CHANGES, i, comparison->tallies[i].largest);

  sut_ranking_reset (self->changes, _ ("Largest Changes, by Relative L2"));
  for (guint i = 0; i < top->len; i++)
    {
      const SutRanked *leaf = &g_array_index (top, SutRanked, i);

      sut_ranking_add (self->changes, leaf->node,
                       sut_outline_get_name_in (comparison->outline, leaf->node, group),
                       leaf->weight / comparison->full_bar,
                       leaf->weight > 0 ? sut_word_change (leaf->weight) : g_strdup ("—"));
    }
}

static char *
describe_unpaired (const SutDiffTree *comparison, const SutOutlineNode *node)
{
  const SutDiffPair *pair;
  const SutExplanation *explanation =
      node->entry != NULL ? sut_diff_tree_explain (comparison, node->item) : NULL;
  g_autofree char *a = NULL;
  g_autofree char *b = NULL;

  if (explanation != NULL)
    return sut_text_printable (explanation->text);
  if (node->entry == NULL)
    return g_strdup_printf (ngettext ("%u key", "%u keys", node->n_leaves), node->n_leaves);

  pair = sut_diff_get_pair (comparison->diff, node->item);
  a = node->entry->tensor != NULL ? sut_word_shape (node->entry->tensor) : sut_word_type (node->entry);
  if (pair->a == NULL || pair->b == NULL)
    return g_steal_pointer (&a);
  b = pair->b->tensor != NULL ? sut_word_shape (pair->b->tensor) : sut_word_type (pair->b);
  return g_strdup_printf ("%s → %s", a, b);
}

/* Lists the topmost nodes whose leaves all have @status, so that a whole head is one row. */
static void
list_status (SutRanking *list, const char *heading, const SutDiffTree *comparison, guint group,
             SutDiffStatus status)
{
  guint total = comparison->tallies[group].counts[status];
  guint n_rows = 0;

  sut_ranking_reset (list, heading);
  for (guint i = group + 1; i < sut_outline_get (comparison->outline, group)->end && n_rows < MAX_UNPAIRED;)
    {
      const SutOutlineNode *node = sut_outline_get (comparison->outline, i);
      guint count = comparison->tallies[i].counts[status];

      if (count == node->n_leaves)
        {
          sut_ranking_add (list, i, sut_outline_get_name_in (comparison->outline, i, group), -1,
                           describe_unpaired (comparison, node));
          total -= count;
          n_rows++;
        }
      i = count == 0 || count == node->n_leaves ? node->end : i + 1;
    }
  sut_ranking_set_rest (list, total);
}

static void
attach_text (GtkGrid *grid, const char *text, const char *style, int column, int row)
{
  GtkWidget *label = sut_message_label_new (text != NULL ? text : "—", style);

  gtk_label_set_yalign (GTK_LABEL (label), 0);
  gtk_grid_attach (grid, label, column, row, 1, 1);
}

/* A table for each part of @changes (nullable). */
static void
show_side_changes (SutCompareDetails *self, const GPtrArray *changes)
{
  GtkGrid *grid = NULL;
  int row = 0;

  sut_box_clear (self->sides);
  for (guint i = 0; changes != NULL && i < changes->len; i++, row++)
    {
      const SutSideChange *change = g_ptr_array_index (changes, i);

      if (i == 0 || change->part != ((SutSideChange *) g_ptr_array_index (changes, i - 1))->part)
        {
          grid = g_object_new (GTK_TYPE_GRID, "column-spacing", 12, "row-spacing", 4, "column-homogeneous",
                               TRUE, NULL);
          attach_text (grid, sut_part_title (change->part), "heading", 0, -1);
          attach_text (grid, _ ("A"), "heading", 1, -1);
          attach_text (grid, _ ("B"), "heading", 2, -1);
          gtk_box_append (self->sides, GTK_WIDGET (grid));
          row = 0;
        }
      if (row == MAX_SIDE_CHANGES)
        attach_text (grid, _ ("The report has the rest."), "dim-label", 0, row);
      if (row >= MAX_SIDE_CHANGES)
        continue;
      attach_text (grid, sut_side_change_get_title (change), "dim-label", 0, row);
      attach_text (grid, change->a, NULL, 1, row);
      attach_text (grid, change->b, NULL, 2, row);
    }
}

static char *
describe_models (const SutDiffTree *comparison)
{
  const char *name = comparison->a->location->name;
  g_autofree char *linked = g_strdup_printf (_ ("%s, through the links of Keys"), name);

  if (sut_diff_tree_has_original (comparison))
    return describe_sides (_ ("the model with its steps"), _ ("the model as it was opened"));
  return describe_sides (comparison->links != NULL ? linked : name, comparison->b->location->name);
}

static void
show_group (SutCompareDetails *self, const SutDiffTree *comparison, guint group)
{
  const SutTally *tally = &comparison->tallies[group];
  guint n_leaves = sut_outline_get (comparison->outline, group)->n_leaves;
  const GPtrArray *changes =
      group == SUT_OUTLINE_ROOT && comparison->account != NULL ? comparison->account->side_changes : NULL;
  g_autoptr (GString) counts = g_string_new (NULL);

  for (int status = 0; status < SUT_N_DIFF_STATUSES; status++)
    {
      g_autofree char *count = sut_status_dup_count_text (status, tally->counts[status]);

      if (tally->counts[status] > 0)
        g_string_append_printf (counts, "%s%s", counts->len > 0 ? " · " : "", count);
    }
  sut_label_take (self->subheading,
                  group == SUT_OUTLINE_ROOT ? describe_models (comparison) : g_strdup (counts->str));

  clear_pair (self);
  sut_change_map_show (self->map, group == SUT_OUTLINE_ROOT ? comparison : NULL);
  show_side_changes (self, changes);
  rank_changes (self, comparison, group);
  list_status (self->shapes, _ ("Other Shape"), comparison, group, SUT_DIFF_SHAPE);
  list_status (self->only_a, _ ("Only in A"), comparison, group, SUT_DIFF_ONLY_A);
  list_status (self->only_b, _ ("Only in B"), comparison, group, SUT_DIFF_ONLY_B);
  gtk_stack_set_visible_child_name (
      self->pages,
      tally->counts[SUT_DIFF_SAME] == n_leaves && (changes == NULL || changes->len == 0) ? "same" : "group");
}

void
sut_compare_details_show (SutCompareDetails *self, const SutDiffTree *comparison, guint node, char *heading)
{
  const SutOutlineNode *shown = sut_outline_get (comparison->outline, node);

  sut_label_take (self->heading, heading);
  sut_status_cell_update (GTK_WIDGET (self->status), comparison, node);
  if (shown->entry != NULL)
    {
      sut_change_map_show (self->map, NULL);
      show_pair (self, comparison, node);
    }
  else
    show_group (self, comparison, node);
}

void
sut_compare_details_clear (SutCompareDetails *self)
{
  clear_pair (self);
  sut_change_map_show (self->map, NULL);
}

SutHeatmapBoard *
sut_compare_details_get_board (SutCompareDetails *self)
{
  return self->board;
}
