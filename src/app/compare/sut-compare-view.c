#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/compare/sut-compare-cells.h"
#include "app/compare/sut-compare-details.h"
#include "app/compare/sut-compare-view.h"
#include "app/sut-chooser.h"
#include "app/sut-exporting.h"
#include "app/sut-task.h"
#include "app/widgets/sut-split.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-words.h"

#define POLL_INTERVAL_MS 150

struct _SutCompareView
{
  SutBrowser parent_instance;

  GtkStack *pages;
  GtkBox *filter_box;
  GtkProgressBar *progress;
  GtkWidget *banner;
  GtkLabel *banner_text;
  GtkWidget *banner_button;
  SutSplit *split;
  SutOutlineView *tree;
  SutCompareDetails *details;
  GtkToggleButton *filters[SUT_N_DIFF_STATUSES]; /* none for SUT_DIFF_PENDING */

  GtkWidget *fit_button;
  GtkMenuButton *tolerance_button;
  GtkEditable *absolute, *relative;
  GSimpleAction *original;

  SutTolerance tolerance;
  gboolean wants_original; /* although B is open */
  SutDiffTree *comparison;
  char *failure; /* why the diff stopped */
  SutTask *pairing, *running, *jumping;
  guint poll_source;
};

G_DEFINE_FINAL_TYPE (SutCompareView, sut_compare_view, SUT_TYPE_BROWSER)

/* The tree */

static void
update_status (gpointer owner, GtkWidget *cell, guint node)
{
  sut_status_cell_update (cell, SUT_COMPARE_VIEW (owner)->comparison, node);
}

static void
update_change (gpointer owner, GtkWidget *cell, guint node)
{
  sut_change_cell_update (cell, SUT_COMPARE_VIEW (owner)->comparison, node);
}

static double
weigh_status (gpointer owner, guint node)
{
  return sut_tally_count_differences (&SUT_COMPARE_VIEW (owner)->comparison->tallies[node]);
}

static double
weigh_change (gpointer owner, guint node)
{
  return SUT_COMPARE_VIEW (owner)->comparison->tallies[node].largest;
}

static const SutOutlineColumn columns[] = {
  { N_ ("Status"), 94, 0, sut_status_cell_new, update_status, weigh_status },
  { N_ ("Relative L2"), 104, 325, sut_change_cell_new, update_change, weigh_change },
};

static SutDiffStatus
status_of (SutCompareView *self, const SutOutlineNode *leaf)
{
  return sut_diff_get_result (self->comparison->diff, leaf->item)->status;
}

static gboolean
is_wanted (SutCompareView *self, SutDiffStatus status)
{
  return self->filters[status] != NULL && gtk_toggle_button_get_active (self->filters[status]);
}

static gboolean
filter_by_status (const SutOutlineNode *leaf, gpointer owner)
{
  return is_wanted (owner, status_of (owner, leaf));
}

static void
filter_toggled_cb (SutCompareView *self)
{
  gboolean any = FALSE;

  for (int status = 0; status < SUT_N_DIFF_STATUSES; status++)
    any |= is_wanted (self, status);
  sut_outline_view_set_filter (self->tree, any ? filter_by_status : NULL);
}

/* Goes round at the ends, and keeps to what the filters and the search let through. */
static void
go_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutCompareView *self = SUT_COMPARE_VIEW (widget);
  guint n_nodes = sut_outline_get_n_nodes (self->comparison->outline);
  guint step = g_str_equal (name, "compare.next") ? 1 : n_nodes - 1;
  guint index = sut_browser_get_selected (SUT_BROWSER (self));

  for (guint tried = 0; tried < n_nodes; tried++)
    {
      const SutOutlineNode *node;

      index = (index + step) % n_nodes;
      node = sut_outline_get (self->comparison->outline, index);
      if (node->entry != NULL && sut_status_differs (status_of (self, node))
          && sut_outline_model_passes (sut_outline_view_get_model (self->tree), index))
        {
          sut_outline_view_show (self->tree, index);
          return;
        }
    }
  gtk_widget_error_bell (widget);
}

/* Results */

static void
update_details (SutCompareView *self)
{
  guint node = sut_browser_get_selected (SUT_BROWSER (self));

  if (node == SUT_OUTLINE_NONE)
    sut_compare_details_clear (self->details);
  else
    sut_compare_details_show (self->details, self->comparison, node,
                              sut_browser_dup_heading (SUT_BROWSER (self)));
}

static void
update_counts (SutCompareView *self)
{
  const SutTally *tally =
      self->comparison != NULL ? &self->comparison->tallies[SUT_OUTLINE_ROOT] : &(SutTally){ 0 };

  for (int status = 0; status < SUT_N_DIFF_STATUSES; status++)
    if (self->filters[status] != NULL)
      {
        g_autofree char *text = sut_status_dup_count_text (status, tally->counts[status]);

        gtk_button_set_label (GTK_BUTTON (self->filters[status]), text);
        gtk_widget_set_visible (GTK_WIDGET (self->filters[status]),
                                tally->counts[status] > 0 || is_wanted (self, status));
      }
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "compare.report",
                                 self->comparison != NULL && self->comparison->account != NULL);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "compare.next", sut_tally_count_differences (tally) > 0);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "compare.previous",
                                 sut_tally_count_differences (tally) > 0);
}

static void
update_banner (SutCompareView *self)
{
  const SutDiffHint *hint = self->comparison != NULL ? self->comparison->hint : NULL;
  g_autoptr (GVariant) original = g_action_get_state (G_ACTION (self->original));
  /* The header still names the B that is open. */
  gboolean b_is_set_aside =
      g_variant_get_boolean (original) && g_action_get_enabled (G_ACTION (self->original));

  if (self->failure != NULL)
    sut_label_take (self->banner_text, g_strdup_printf (_ ("The comparison stopped. %s"), self->failure));
  else if (hint != NULL)
    sut_label_take (self->banner_text, sut_word_hint (hint));
  else
    gtk_label_set_text (self->banner_text,
                        _ ("Here, B is the original: A as it was opened, before any step."));
  gtk_widget_set_visible (self->banner_button, self->failure == NULL && hint != NULL);
  gtk_widget_set_visible (self->banner, self->failure != NULL || hint != NULL || b_is_set_aside);
}

static void
line_up_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  const SutDiffTree *comparison = SUT_COMPARE_VIEW (widget)->comparison;
  g_auto (GStrv) words =
      comparison != NULL && comparison->hint != NULL ? sut_words_split (comparison->hint->step, NULL) : NULL;

  if (words != NULL)
    sut_document_push (sut_browser_get_document (SUT_BROWSER (widget)), (const char *const *) words,
                       &(SutReply){ .toast = _ ("Renamed the keys of A") });
}

static void
show_results (SutCompareView *self)
{
  update_counts (self);
  sut_outline_view_refresh (self->tree);
  update_details (self);
}

static void
take_results (SutCompareView *self)
{
  if (sut_diff_tree_count (self->comparison))
    show_results (self);
}

/* The report */

static gboolean
write_report (gpointer account, const char *path, SutNotes *notes, SutJob *job, GError **error)
{
  return sut_diff_account_save (account, path, error);
}

static void
report_chosen_cb (gpointer widget, const char *path)
{
  const SutDiffTree *comparison = SUT_COMPARE_VIEW (widget)->comparison;

  if (comparison != NULL && comparison->account != NULL)
    sut_document_export (sut_browser_get_document (widget), path, write_report,
                         sut_diff_account_ref (comparison->account), (GDestroyNotify) sut_diff_account_unref);
}

static void
report_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_choose (widget, SUT_CHOOSE_NEW_FILE, _ ("Save Report"), "comparison.html", report_chosen_cb);
}

/* Running the diff */

static gboolean
poll_cb (gpointer data)
{
  SutCompareView *self = data;

  gtk_progress_bar_set_fraction (self->progress, MAX (sut_task_get_progress (self->running), 0));
  gtk_widget_set_visible (GTK_WIDGET (self->progress), TRUE);
  take_results (self);
  return G_SOURCE_CONTINUE;
}

static void
stop_running (SutCompareView *self)
{
  sut_task_clear (&self->running);
  sut_task_clear (&self->jumping);
  g_clear_handle_id (&self->poll_source, g_source_remove);
}

static gpointer
diff_run (gpointer input, SutJob *job, GError **error)
{
  return sut_diff_account_fill (input, job, error) ? input : NULL;
}

static void
diff_done (gpointer owner, gpointer result, const GError *error)
{
  SutCompareView *self = owner;

  g_clear_handle_id (&self->poll_source, g_source_remove);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), FALSE);
  self->failure = error != NULL ? sut_text_printable (error->message) : NULL;
  self->comparison->account = result != NULL ? sut_diff_account_ref (result) : NULL;
  update_banner (self);
  sut_diff_tree_count (self->comparison);
  show_results (self);
}

static void
resume (SutCompareView *self)
{
  static const SutTaskType type = { diff_run, diff_done, (GDestroyNotify) sut_diff_account_unref, NULL };

  if (self->comparison == NULL || self->comparison->account != NULL || self->failure != NULL
      || self->pairing != NULL || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  stop_running (self);
  sut_task_start (&self->running, &type, self,
                  sut_diff_account_new (self->comparison->a, self->comparison->b, self->comparison->diff));
  self->poll_source = g_timeout_add (POLL_INTERVAL_MS, poll_cb, self);
}

typedef struct
{
  SutDiff *diff;
  guint item;
} Jump;

static gpointer
jump_run (gpointer input, SutJob *job, GError **error)
{
  Jump *jump = input;

  return sut_diff_run_pair (jump->diff, jump->item, job, error) ? jump : NULL;
}

/* The heatmaps read the same tensors, and tell of any error. */
static void
jump_done (gpointer owner, gpointer result, const GError *error)
{
  take_results (owner);
}

static void
jump_free (gpointer input)
{
  sut_diff_unref (((Jump *) input)->diff);
  g_free (input);
}

static void
selected_cb (SutCompareView *self)
{
  static const SutTaskType type = { jump_run, jump_done, jump_free, NULL };
  guint index = sut_browser_get_selected (SUT_BROWSER (self));
  const SutOutlineNode *node =
      index != SUT_OUTLINE_NONE ? sut_outline_get (self->comparison->outline, index) : NULL;

  update_details (self);
  sut_task_clear (&self->jumping);
  if (node != NULL && node->entry != NULL && status_of (self, node) == SUT_DIFF_PENDING)
    sut_task_start (&self->jumping, &type, self,
                    g_memdup2 (&(Jump){ sut_diff_ref (self->comparison->diff), node->item }, sizeof (Jump)));
}

/* Pairing the keys */

static gpointer
pairing_run (gpointer input, SutJob *job, GError **error)
{
  return sut_diff_tree_new (input);
}

static void
sides_free (gpointer input)
{
  SutDiffSides *sides = input;

  sut_model_unref (sides->a);
  sut_model_unref (sides->b);
  g_clear_pointer (&sides->links, sut_links_unref);
  g_free (sides);
}

/* @result is NULL once B is closed. */
static void
pairing_done (gpointer owner, gpointer result, const GError *error)
{
  SutCompareView *self = owner;
  SutDiffTree *previous = self->comparison;

  stop_running (self);
  self->comparison = result;
  sut_browser_show_outline (SUT_BROWSER (self), result != NULL ? self->comparison->outline : NULL,
                            _ ("All Keys"));
  g_clear_pointer (&previous, sut_diff_tree_free);
  g_clear_pointer (&self->failure, g_free);

  update_counts (self);
  update_banner (self);
  gtk_stack_set_visible_child_name (self->pages, result != NULL ? "comparison" : "no-b");
  resume (self);
}

/* Without B, an edited model is compared with what it was. Nothing is referenced. */
static SutDiffSides
choose_sides (SutCompareView *self)
{
  SutDocument *document = sut_browser_get_document (SUT_BROWSER (self));
  SutDiffSides sides = { sut_document_get_a (document), sut_document_get_b (document), NULL,
                         self->tolerance };
  gboolean is_edited = sides.a != NULL && sides.a != sut_model_get_opened (sides.a);
  gboolean original = is_edited && (sides.b == NULL || self->wants_original);

  g_simple_action_set_enabled (self->original, is_edited && sides.b != NULL);
  g_simple_action_set_state (self->original, g_variant_new_boolean (original));
  gtk_widget_set_visible (self->fit_button, !original);
  if (original)
    sides.b = sut_model_get_opened (sides.a);
  else if (sides.a != NULL)
    sides.links = sut_document_get_state (document)->links;
  return sides;
}

static void
sut_compare_view_reload (SutBrowser *browser)
{
  static const SutTaskType type = { pairing_run, pairing_done, sides_free,
                                    (GDestroyNotify) sut_diff_tree_free };
  SutCompareView *self = SUT_COMPARE_VIEW (browser);
  SutDiffSides sides = choose_sides (self);

  sut_task_clear (&self->pairing);
  if (sides.a == NULL || sides.b == NULL)
    {
      pairing_done (self, NULL, NULL);
      return;
    }
  if (self->comparison != NULL && sut_diff_tree_compares (self->comparison, &sides))
    {
      resume (self);
      return;
    }
  stop_running (self);
  gtk_stack_set_visible_child_name (self->pages, "comparison");
  sut_model_ref (sides.a);
  sut_model_ref (sides.b);
  if (sides.links != NULL)
    sut_links_ref (sides.links);
  sut_task_start (&self->pairing, &type, self, g_memdup2 (&sides, sizeof sides));
}

static void
original_changed_cb (SutCompareView *self, GVariant *state)
{
  self->wants_original = g_variant_get_boolean (state);
  sut_browser_invalidate (SUT_BROWSER (self));
}

static gboolean
read_tolerance (GtkEditable *entry, double *value)
{
  char *end;

  *value = g_strtod (gtk_editable_get_text (entry), &end);
  sut_widget_set_class (entry, "error", *end != '\0' || !isfinite (*value) || *value < 0);
  return !gtk_widget_has_css_class (GTK_WIDGET (entry), "error");
}

static void
tolerance_entered_cb (SutCompareView *self)
{
  SutTolerance tolerance;

  if (!read_tolerance (self->absolute, &tolerance.absolute)
      || !read_tolerance (self->relative, &tolerance.relative))
    return;
  self->tolerance = tolerance;
  gtk_menu_button_popdown (self->tolerance_button);
  sut_menu_button_set_label (self->tolerance_button, tolerance.absolute > 0 || tolerance.relative > 0
                                                         ? _ ("With Tolerance")
                                                         : _ ("Exact"));
  sut_browser_invalidate (SUT_BROWSER (self));
}

static void
sut_compare_view_unmap (GtkWidget *widget)
{
  SutCompareView *self = SUT_COMPARE_VIEW (widget);

  stop_running (self);
  sut_task_clear (&self->pairing);
  GTK_WIDGET_CLASS (sut_compare_view_parent_class)->unmap (widget);
  sut_browser_invalidate (SUT_BROWSER (self));
}

static void
sut_compare_view_dispose (GObject *object)
{
  SutCompareView *self = SUT_COMPARE_VIEW (object);

  stop_running (self);
  sut_task_clear (&self->pairing);
  G_OBJECT_CLASS (sut_compare_view_parent_class)->dispose (object);
  g_clear_object (&self->original);
  g_clear_pointer (&self->comparison, sut_diff_tree_free);
  g_clear_pointer (&self->failure, g_free);
}

static void
sut_compare_view_class_init (SutCompareViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_compare_view_dispose;
  widget_class->unmap = sut_compare_view_unmap;
  SUT_BROWSER_CLASS (klass)->reload = sut_compare_view_reload;

  gtk_widget_class_install_action (widget_class, "compare.next", NULL, go_action);
  gtk_widget_class_install_action (widget_class, "compare.previous", NULL, go_action);
  gtk_widget_class_install_action (widget_class, "compare.line-up", NULL, line_up_action);
  gtk_widget_class_install_action (widget_class, "compare.report", NULL, report_action);

  g_type_ensure (SUT_TYPE_COMPARE_DETAILS);
  g_type_ensure (SUT_TYPE_SPLIT);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-compare-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, pages);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, filter_box);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, progress);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, banner);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, banner_text);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, banner_button);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, split);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, tree);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, details);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, fit_button);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, tolerance_button);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, absolute);
  gtk_widget_class_bind_template_child (widget_class, SutCompareView, relative);
  gtk_widget_class_bind_template_callback (widget_class, selected_cb);
  gtk_widget_class_bind_template_callback (widget_class, tolerance_entered_cb);
}

static void
sut_compare_view_init (SutCompareView *self)
{
  static const SutDiffStatus order[] = {
    SUT_DIFF_CHANGED, SUT_DIFF_SHAPE, SUT_DIFF_ONLY_A, SUT_DIFF_ONLY_B, SUT_DIFF_OPAQUE, SUT_DIFF_SAME,
  };
  g_autoptr (GSimpleActionGroup) group = g_simple_action_group_new ();

  self->original = g_simple_action_new_stateful ("original", NULL, g_variant_new_boolean (FALSE));
  g_signal_connect_swapped (self->original, "change-state", G_CALLBACK (original_changed_cb), self);
  g_action_map_add_action (G_ACTION_MAP (group), G_ACTION (self->original));
  gtk_widget_insert_action_group (GTK_WIDGET (self), "sides", G_ACTION_GROUP (group));
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_split_configure (self->split, 720, "compare-split");
  sut_outline_view_set_up (self->tree, _ ("Differences"), _ ("Search Differences"), columns,
                           G_N_ELEMENTS (columns), self);

  for (gsize i = 0; i < G_N_ELEMENTS (order); i++)
    {
      GtkWidget *filter = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "tooltip-text", _ ("Show Only These"), NULL);

      gtk_widget_add_css_class (filter, "count");
      if (sut_status_differs (order[i]))
        gtk_widget_add_css_class (filter, sut_status_get_style (order[i]));
      g_signal_connect_swapped (filter, "toggled", G_CALLBACK (filter_toggled_cb), self);
      gtk_box_append (self->filter_box, filter);
      self->filters[order[i]] = GTK_TOGGLE_BUTTON (filter);
    }
  update_counts (self);
}

GtkWidget *
sut_compare_view_new (SutDocument *document)
{
  SutCompareView *self = g_object_new (SUT_TYPE_COMPARE_VIEW, NULL);

  sut_browser_set_up (SUT_BROWSER (self), document, self->tree,
                      sut_compare_details_get_board (self->details));
  g_signal_connect_object (document, "b-changed", G_CALLBACK (sut_browser_invalidate), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
