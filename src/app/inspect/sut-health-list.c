#include "config.h"

#include <glib/gi18n.h>

#include "app/inspect/sut-health-list.h"
#include "app/sut-message.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/analysis/sut-health.h"
#include "core/analysis/sut-settings.h"
#include "core/io/sut-text.h"

#define MAX_FINDINGS 40

struct _SutHealthList
{
  AdwBin parent_instance;

  GtkLabel *verdict;
  GtkWidget *button, *spinner;
  GtkBox *findings;

  SutModel *model;
  gboolean is_wanted, is_current;
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutHealthList, sut_health_list, ADW_TYPE_BIN)

static void
add_button (GtkWidget *row, const char *label, const char *action, GVariant *target)
{
  gtk_box_append (GTK_BOX (row), g_object_new (GTK_TYPE_BUTTON, "label", label, "valign", GTK_ALIGN_CENTER,
                                               "action-target", target, "action-name", action, NULL));
}

static void
add_buttons (GtkWidget *row, const SutFinding *finding)
{
  const char *key = finding->key != NULL                            ? finding->key
                    : g_strcmp0 (finding->file, "config.json") == 0 ? SUT_SETTINGS_CONFIG
                                                                    : NULL;
  const GArray *index = finding->index;

  if (key != NULL)
    add_button (
        row, _ ("Show"), "inspect.reveal",
        g_variant_new ("(^ay@ax)", key,
                       g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, index != NULL ? index->data : NULL,
                                                  index != NULL ? index->len : 0, sizeof (gint64))));
  else if (finding->file != NULL && sut_is_tokenizer_file (finding->file))
    add_button (row, _ ("Show"), "win.show-view", g_variant_new_string ("vocabulary"));
  if (finding->step != NULL)
    add_button (row, _ ("Mend…"), "win.add-step",
                g_variant_new_take_string (g_utf8_make_valid (finding->step, -1)));
}

static GtkWidget *
create_row (const SutFinding *finding)
{
  const char *place = finding->key != NULL ? finding->key : finding->file;
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8);
  GtkWidget *texts = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "hexpand", TRUE,
                                   "margin-start", 4, NULL);
  GtkWidget *icon = gtk_image_new_from_icon_name (finding->is_mention ? "dialog-information-symbolic"
                                                                      : "dialog-warning-symbolic");

  gtk_widget_add_css_class (icon, finding->is_mention ? "dim-label" : "warning");
  gtk_box_append (GTK_BOX (texts), sut_message_label_new (sut_finding_kind_title (finding->kind), "heading"));
  if (place != NULL)
    gtk_box_append (GTK_BOX (texts), sut_message_label_new (place, "detail"));
  gtk_box_append (GTK_BOX (texts), sut_message_label_new (finding->text, "detail"));
  gtk_box_append (GTK_BOX (row), icon);
  gtk_box_append (GTK_BOX (row), texts);
  add_buttons (row, finding);
  return row;
}

static void
show_findings (SutHealthList *self, const GPtrArray *findings)
{
  guint faults = 0, rest = findings->len - MIN (findings->len, MAX_FINDINGS);
  g_autofree char *more = g_strdup_printf (ngettext ("And %u more", "And %u more", rest), rest);

  for (guint i = 0; i < findings->len; i++)
    {
      faults += !((SutFinding *) g_ptr_array_index (findings, i))->is_mention;
      if (i < MAX_FINDINGS)
        gtk_box_append (self->findings, create_row (g_ptr_array_index (findings, i)));
    }
  if (rest > 0)
    gtk_box_append (self->findings, sut_message_label_new (more, "dim-label"));
  sut_label_take (self->verdict, faults > 0 ? g_strdup_printf (
                                     ngettext ("%u fault found", "%u faults found", faults), faults)
                                            : g_strdup (_ ("No faults found")));
}

static gpointer
check_run (gpointer input, SutJob *job, GError **error)
{
  return sut_health_check (input, job, error);
}

static void
check_done (gpointer owner, gpointer result, const GError *error)
{
  SutHealthList *self = owner;
  g_autoptr (GPtrArray) findings = result;

  self->is_current = self->is_wanted = error == NULL;
  gtk_widget_set_visible (self->spinner, FALSE);
  gtk_widget_set_visible (self->button, error != NULL);
  if (error != NULL)
    sut_label_take (self->verdict, sut_text_printable (error->message));
  else
    show_findings (self, findings);
}

static void
resume (SutHealthList *self)
{
  static const SutTaskType type = { check_run, check_done, (GDestroyNotify) sut_model_unref,
                                    (GDestroyNotify) g_ptr_array_unref };

  if (self->is_current || self->task != NULL)
    return;
  gtk_label_set_text (self->verdict, self->is_wanted
                                         ? _ ("Reading every value…")
                                         : _ ("NaN, untrained rows, missing layers, files that disagree"));
  gtk_widget_set_visible (self->spinner, self->is_wanted);
  gtk_widget_set_visible (self->button, !self->is_wanted);
  if (self->is_wanted && gtk_widget_get_mapped (GTK_WIDGET (self)))
    sut_task_start (&self->task, &type, self, sut_model_ref (self->model));
}

static void
pause_cb (SutHealthList *self)
{
  sut_task_clear (&self->task);
}

static void
clicked_cb (SutHealthList *self)
{
  self->is_wanted = self->model != NULL;
  resume (self);
}

static void
sut_health_list_dispose (GObject *object)
{
  sut_task_clear (&SUT_HEALTH_LIST (object)->task);
  g_clear_pointer (&SUT_HEALTH_LIST (object)->model, sut_model_unref);
  G_OBJECT_CLASS (sut_health_list_parent_class)->dispose (object);
}

static void
sut_health_list_class_init (SutHealthListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_health_list_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-health-list.ui");
  gtk_widget_class_bind_template_child (widget_class, SutHealthList, verdict);
  gtk_widget_class_bind_template_child (widget_class, SutHealthList, button);
  gtk_widget_class_bind_template_child (widget_class, SutHealthList, spinner);
  gtk_widget_class_bind_template_child (widget_class, SutHealthList, findings);
  gtk_widget_class_bind_template_callback (widget_class, resume);
  gtk_widget_class_bind_template_callback (widget_class, pause_cb);
  gtk_widget_class_bind_template_callback (widget_class, clicked_cb);
}

static void
sut_health_list_init (SutHealthList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_health_list_set_model (SutHealthList *self, SutModel *model)
{
  if (model == self->model)
    return;
  sut_task_clear (&self->task);
  self->is_wanted = self->is_wanted && self->model->location == model->location;
  self->is_current = FALSE;
  g_clear_pointer (&self->model, sut_model_unref);
  self->model = sut_model_ref (model);
  sut_box_clear (self->findings);
  resume (self);
}
