#include "config.h"

#include "app/vocabulary/sut-trim-panel.h"

#include "app/sut-task.h"
#include "app/widgets/sut-figures.h"
#include "app/widgets/sut-wording.h"

#include <glib/gi18n.h>
#include <math.h>

struct _SutTrimPanel
{
  GtkBox parent_instance;

  GtkAdjustment *top;
  SutFigures *figures;

  SutComparison *comparison; /* NULL while the slider is being set */
  gint64 estimated;          /* the top that the figures are for, or soon will be */
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutTrimPanel, sut_trim_panel, GTK_TYPE_BOX)

static void start_estimate (SutTrimPanel *self);

typedef struct
{
  SutTrim *trim;
  gint64 top;
} Request;

gint64
sut_trim_panel_get_top (SutTrimPanel *self)
{
  double top = round (gtk_adjustment_get_value (self->top));

  return top < gtk_adjustment_get_upper (self->top) ? (gint64) top : SUT_TRIM_ALL;
}

static void
free_request (gpointer data)
{
  sut_trim_unref (((Request *) data)->trim);
  g_free (data);
}

static gpointer
estimate_run (gpointer input, SutJob *job, GError **error)
{
  Request *request = input;
  SutTrimEstimate estimate = sut_trim_estimate (request->trim, request->top);

  return g_memdup2 (&estimate, sizeof estimate);
}

static void
estimate_done (gpointer owner, gpointer result, const GError *error)
{
  SutTrimPanel *self = owner;
  SutComparison *comparison = self->comparison;
  g_autofree SutTrimEstimate *estimate = result;
  gint64 multiple = MAX (sut_step_get_int (comparison->step, "pad-to"), 1);
  gint64 n_rows = (estimate->n_rows + multiple - 1) / multiple * multiple;
  gint64 saving = (comparison->old->vocabulary->n_rows - n_rows) * comparison->row_size;
  g_autofree char *growth = sut_word_share (estimate->growth - 1);

  sut_figures_clear (self->figures);
  sut_figures_add (self->figures, _ ("Coverage"), sut_word_share (estimate->coverage));
  sut_figures_add (self->figures, _ ("Token Growth"),
                   g_strconcat (estimate->growth > 1 ? "+" : "", growth, NULL));
  sut_figures_add (self->figures, _ ("Model Size"), g_format_size (MAX (comparison->size - saving, 0)));
  sut_figures_add (self->figures, _ ("Smaller By"), g_format_size (MAX (saving, 0)));
  if (self->estimated != sut_trim_panel_get_top (self))
    start_estimate (self);
}

static const SutTaskType estimate_task = { estimate_run, estimate_done, free_request, g_free };

static void
start_estimate (SutTrimPanel *self)
{
  Request *request = g_new (Request, 1);

  self->estimated = sut_trim_panel_get_top (self);
  *request = (Request){ sut_trim_ref (self->comparison->trim), self->estimated };
  sut_task_start (&self->task, &estimate_task, self, request);
}

/* An estimate that is under way is let finish, or a moving slider would never show one. */
static void
top_changed_cb (SutTrimPanel *self)
{
  if (self->comparison == NULL)
    return;
  if (self->task == NULL)
    start_estimate (self);
  g_signal_emit_by_name (self, "changed");
}

void
sut_trim_panel_set_comparison (SutTrimPanel *self, SutComparison *comparison)
{
  double used, top;

  sut_task_clear (&self->task);
  g_clear_pointer (&self->comparison, sut_comparison_unref);
  gtk_widget_set_visible (GTK_WIDGET (self), comparison->trim != NULL);
  if (comparison->trim == NULL)
    return;

  used = (double) sut_trim_count_used (comparison->trim);
  top = sut_step_has (comparison->step, "top") ? (double) sut_step_get_int (comparison->step, "top") : used;
  /* Setting it anew would disturb whoever is typing. */
  if (used != gtk_adjustment_get_upper (self->top) || top != round (gtk_adjustment_get_value (self->top)))
    gtk_adjustment_configure (self->top, top, MIN (used, 1), used, 1, ceil (used / 10), 0);
  self->comparison = sut_comparison_ref (comparison);
  start_estimate (self);
}

static void
sut_trim_panel_dispose (GObject *object)
{
  SutTrimPanel *self = SUT_TRIM_PANEL (object);

  sut_task_clear (&self->task);
  g_clear_pointer (&self->comparison, sut_comparison_unref);
  G_OBJECT_CLASS (sut_trim_panel_parent_class)->dispose (object);
}

static void
sut_trim_panel_class_init (SutTrimPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_trim_panel_dispose;

  g_signal_new ("changed", SUT_TYPE_TRIM_PANEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  g_type_ensure (SUT_TYPE_FIGURES);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-trim-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, SutTrimPanel, top);
  gtk_widget_class_bind_template_child (widget_class, SutTrimPanel, figures);
  gtk_widget_class_bind_template_callback (widget_class, top_changed_cb);
}

static void
sut_trim_panel_init (SutTrimPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_figures_set_max_columns (self->figures, 4);
}
