#include "config.h"

#include <glib/gi18n.h>

#include "app/inspect/sut-histogram.h"
#include "app/inspect/sut-stats-strip.h"
#include "app/sut-task.h"
#include "app/widgets/sut-figures.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

struct _SutStatsStrip
{
  AdwBin parent_instance;

  SutFigures *figures;
  SutHistogram *histogram;
  GtkLabel *warning;
  GtkLabel *scope;

  SutTensor *pending; /* whose statistics are not known yet */
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutStatsStrip, sut_stats_strip, ADW_TYPE_BIN)

static char *
describe_nonfinite (const SutStats *stats)
{
  g_autofree char *nans = sut_word_count (stats->nans);
  g_autofree char *infinities = sut_word_count (stats->infinities);

  return g_strdup_printf (_ ("NaN: %s. Infinite: %s. The figures leave these out."), nans, infinities);
}

static void
set_warning (SutStatsStrip *self, char *text)
{
  gtk_widget_set_visible (GTK_WIDGET (self->warning), text != NULL);
  sut_label_take (self->warning, text);
}

static void
show_stats (SutStatsStrip *self, const SutStats *stats)
{
  sut_figures_clear (self->figures);
  sut_figures_add (self->figures, _ ("Minimum"), stats ? sut_word_number (stats->min) : NULL);
  sut_figures_add (self->figures, _ ("Maximum"), stats ? sut_word_number (stats->max) : NULL);
  sut_figures_add (self->figures, _ ("Mean"), stats ? sut_word_number (stats->mean) : NULL);
  sut_figures_add (self->figures, _ ("Deviation"), stats ? sut_word_number (stats->deviation) : NULL);
  sut_figures_add (self->figures, _ ("L2 norm"), stats ? sut_word_number (stats->norm) : NULL);
  sut_figures_add (self->figures, _ ("Zeros"),
                   stats ? sut_word_share ((double) stats->zeros / stats->count) : NULL);
  sut_histogram_set_stats (self->histogram, stats);
  set_warning (self, stats != NULL && stats->finite < stats->count ? describe_nonfinite (stats) : NULL);
}

static gpointer
stats_run (gpointer input, SutJob *job, GError **error)
{
  g_autofree SutStats *stats = g_new (SutStats, 1);

  return sut_stats_compute (input, stats, job, error) ? g_steal_pointer (&stats) : NULL;
}

static void
stats_done (gpointer owner, gpointer result, const GError *error)
{
  SutStatsStrip *self = owner;
  g_autofree SutStats *stats = result;

  g_clear_pointer (&self->pending, sut_tensor_unref);
  show_stats (self, stats);
  /* The picture may have been read, and only the checksum have failed. */
  if (error != NULL)
    set_warning (self, sut_text_printable (error->message));
  gtk_widget_set_visible (gtk_widget_get_parent (GTK_WIDGET (self->figures)), error == NULL);
}

static void
resume (SutStatsStrip *self)
{
  static const SutTaskType type = { stats_run, stats_done, (GDestroyNotify) sut_tensor_unref, g_free };

  if (self->pending != NULL && self->task == NULL && gtk_widget_get_mapped (GTK_WIDGET (self)))
    sut_task_start (&self->task, &type, self, sut_tensor_ref (self->pending));
}

static void
pause_cb (SutStatsStrip *self)
{
  sut_task_clear (&self->task);
}

static void
sut_stats_strip_dispose (GObject *object)
{
  SutStatsStrip *self = SUT_STATS_STRIP (object);

  sut_task_clear (&self->task);
  g_clear_pointer (&self->pending, sut_tensor_unref);

  G_OBJECT_CLASS (sut_stats_strip_parent_class)->dispose (object);
}

static void
sut_stats_strip_class_init (SutStatsStripClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_stats_strip_dispose;

  g_type_ensure (SUT_TYPE_FIGURES);
  g_type_ensure (SUT_TYPE_HISTOGRAM);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-stats-strip.ui");
  gtk_widget_class_bind_template_child (widget_class, SutStatsStrip, figures);
  gtk_widget_class_bind_template_child (widget_class, SutStatsStrip, histogram);
  gtk_widget_class_bind_template_child (widget_class, SutStatsStrip, warning);
  gtk_widget_class_bind_template_child (widget_class, SutStatsStrip, scope);
  gtk_widget_class_bind_template_callback (widget_class, resume);
  gtk_widget_class_bind_template_callback (widget_class, pause_cb);
}

static void
sut_stats_strip_init (SutStatsStrip *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_figures_set_max_columns (self->figures, 3);
}

void
sut_stats_strip_show (SutStatsStrip *self, SutTensor *tensor, gboolean is_selection)
{
  g_autofree char *shape = is_selection ? sut_word_shape (tensor) : NULL;
  gboolean has_numbers = tensor != NULL && tensor->count > 1 && !sut_tensor_is_opaque (tensor);

  sut_task_clear (&self->task);
  g_clear_pointer (&self->pending, sut_tensor_unref);
  self->pending = has_numbers ? sut_tensor_ref (tensor) : NULL;

  sut_label_take (self->scope, is_selection ? g_strdup_printf (_ ("Selection of %s"), shape)
                                            : g_strdup (_ ("Whole tensor")));
  sut_widget_set_class (self->scope, "accent", is_selection);
  show_stats (self, NULL);
  gtk_widget_set_visible (gtk_widget_get_parent (GTK_WIDGET (self->figures)), TRUE);
  gtk_widget_set_visible (GTK_WIDGET (self), has_numbers);
  resume (self);
}
