#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-message.h"
#include "app/sut-step-dialog.h"
#include "app/sut-step-row.h"
#include "app/widgets/sut-widget-utils.h"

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
  GtkWidget *menu_button;
  GtkCheckButton *switch_button;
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

static SutStep *
get_step (SutStepRow *self)
{
  return sut_history_get_step (sut_document_get_history (self->document), self->index);
}

/* If the switch fails or is cancelled, nothing else would put the button back. */
static void
switched_cb (gpointer owner, const GError *error)
{
  SutStepRow *self = owner;

  if (error != NULL && self->index < sut_history_get_cursor (sut_document_get_history (self->document)))
    gtk_check_button_set_active (self->switch_button, !sut_step_is_off (get_step (self)));
}

static void
switch_toggled_cb (SutStepRow *self)
{
  gboolean off = !gtk_check_button_get_active (self->switch_button);
  SutHistory *history = sut_document_get_history (self->document);
  g_autoptr (SutStep) switched = NULL;

  if (self->index >= sut_history_get_cursor (history) || off == sut_step_is_off (get_step (self)))
    return;
  switched = sut_step_switch (get_step (self), off);
  sut_document_replace (self->document, get_step (self), switched,
                        &(SutReply){ .owner = self, .done = switched_cb });
}

static void
move_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutStepRow *self = SUT_STEP_ROW (widget);

  sut_document_shift (self->document, get_step (self), g_str_equal (name, "step.up") ? -1 : 1);
}

static void
remove_clicked_cb (SutStepRow *self)
{
  sut_document_replace (self->document, get_step (self), NULL, &(SutReply){ .toast = _ ("Step removed") });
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
  g_autofree char *use = g_strdup_printf (_ ("Use Step %u"), index + 1);
  g_autofree char *move = g_strdup_printf (_ ("Move Step %u"), index + 1);
  gboolean is_off = sut_step_is_off (sut_history_get_step (history, index));

  self->index = index;
  gtk_check_button_set_active (self->switch_button, !is_off);
  gtk_widget_set_visible (GTK_WIDGET (self->switch_button), !is_undone);
  set_accessible_label (GTK_WIDGET (self->switch_button), use);
  set_accessible_label (self->menu_button, move);
  set_accessible_label (gtk_widget_get_first_child (self->menu_button), move);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "step.up", index > 0);
  sut_widget_set_class (self->text, "dim-label", is_off);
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
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, menu_button);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, switch_button);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, text);
  gtk_widget_class_bind_template_child (widget_class, SutStepRow, notes);
  gtk_widget_class_bind_template_callback (widget_class, edit_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, remove_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, switch_toggled_cb);
  gtk_widget_class_install_action (widget_class, "step.up", NULL, move_action);
  gtk_widget_class_install_action (widget_class, "step.down", NULL, move_action);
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
