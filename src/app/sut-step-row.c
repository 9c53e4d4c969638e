#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-message.h"
#include "app/sut-step-dialog.h"
#include "app/sut-step-row.h"

#define MAX_NOTES 4

struct _SutStepRow
{
  AdwBin parent_instance;

  SutDocument *document;
  guint index;

  GtkLabel *heading;
  GtkWidget *error_icon;
  GtkWidget *buttons;
  GtkWidget *edit_button;
  GtkWidget *remove_button;
  GtkLabel *text;
  GtkBox *notes;
};

G_DEFINE_FINAL_TYPE (SutStepRow, sut_step_row, ADW_TYPE_BIN)

static void
edit_clicked_cb (SutStepRow *self)
{
  sut_step_dialog_show_edit (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), self->document,
                             self->index);
}

static void
remove_clicked_cb (SutStepRow *self)
{
  SutStep *step = sut_history_get_step (sut_document_get_history (self->document), self->index);

  sut_document_replace (self->document, step, NULL, &(SutReply){ .toast = _ ("Step removed") });
}

static void
set_accessible_label (GtkWidget *widget, const char *label)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

static char *
format_heading (guint number, gboolean is_undone, gboolean has_error)
{
  if (is_undone)
    return g_strdup_printf (_ ("Step %u, undone"), number);
  if (has_error)
    return g_strdup_printf (_ ("Step %u does not apply"), number);
  return g_strdup_printf (_ ("Step %u"), number);
}

void
sut_step_row_set_step (SutStepRow *self, SutHistory *history, guint index)
{
  gboolean is_undone = index >= sut_history_get_cursor (history);
  const GError *error = is_undone ? NULL : sut_history_get_error (history, index);
  g_autofree char *folder = g_path_get_dirname (sut_history_get_state (history, 0)->model->location->path);
  g_autofree char *text = sut_step_to_text (sut_history_get_step (history, index), folder);
  g_autofree char *heading = format_heading (index + 1, is_undone, error != NULL);
  g_autofree char *edit = g_strdup_printf (_ ("Edit Step %u"), index + 1);
  g_autofree char *remove = g_strdup_printf (_ ("Remove Step %u"), index + 1);

  self->index = index;
  gtk_label_set_text (self->heading, heading);
  sut_label_set_message (self->text, text);
  set_accessible_label (self->edit_button, edit);
  set_accessible_label (self->remove_button, remove);
  gtk_widget_set_visible (self->buttons, !is_undone);
  gtk_widget_set_visible (self->error_icon, error != NULL);
  gtk_widget_set_css_classes (GTK_WIDGET (self),
                              (const char *[]){ "step", is_undone ? "dim-label" : NULL, NULL });

  sut_box_clear (self->notes);
  if (error != NULL)
    gtk_box_append (self->notes, sut_message_label_new (error->message, "error"));
  else if (!is_undone)
    sut_box_append_notes (self->notes, sut_history_get_state (history, index + 1)->notes, MAX_NOTES);
  gtk_widget_set_visible (GTK_WIDGET (self->notes),
                          gtk_widget_get_first_child (GTK_WIDGET (self->notes)) != NULL);
}

static void
sut_step_row_dispose (GObject *object)
{
  g_clear_object (&SUT_STEP_ROW (object)->document);

  G_OBJECT_CLASS (sut_step_row_parent_class)->dispose (object);
}

static void
sut_step_row_class_init (SutStepRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_step_row_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-step-row.ui");
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, heading);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, error_icon);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, buttons);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, edit_button);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, remove_button);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, text);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, notes);
  gtk_widget_class_bind_template_callback (widget_class, edit_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, remove_clicked_cb);
}

static void
sut_step_row_init (SutStepRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
sut_step_row_new (SutDocument *document)
{
  SutStepRow *self = g_object_new (SUT_TYPE_STEP_ROW, NULL);

  self->document = g_object_ref (document);
  return GTK_WIDGET (self);
}
