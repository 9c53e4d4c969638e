#include "config.h"

#include <glib/gi18n.h>

#include "app/start/sut-recent.h"
#include "app/sut-activity-bar.h"
#include "app/sut-drop-zones.h"
#include "app/sut-folder-dialog.h"
#include "app/sut-message.h"
#include "app/sut-model-button.h"
#include "app/sut-part-dialog.h"
#include "app/sut-steps-panel.h"
#include "app/sut-view-table.h"
#include "app/sut-window-private.h"
#include "app/widgets/sut-room.h"

G_DEFINE_FINAL_TYPE (SutWindow, sut_window, ADW_TYPE_APPLICATION_WINDOW)

static gboolean
is_in_keys (SutWindow *self)
{
  return g_strcmp0 (adw_view_stack_get_visible_child_name (self->views), "keys") == 0;
}

static void
update_title (SutWindow *self)
{
  SutModel *a = sut_document_get_a (self->document);
  g_autofree char *name = a != NULL ? sut_model_dup_title (a) : g_strdup (_ ("Suture"));
  g_autofree char *title = g_strconcat (sut_document_is_modified (self->document) ? "• " : "", name, NULL);

  gtk_window_set_title (GTK_WINDOW (self), title);
}

static void
show_page (SutWindow *self, const char *name)
{
  if (g_strcmp0 (gtk_stack_get_visible_child_name (self->pages), name) == 0)
    return;
  gtk_stack_set_visible_child_name (self->pages, name);
  /* Else it stays on the main menu, which was the only control while a model was opening. */
  gtk_window_set_focus (GTK_WINDOW (self), NULL);
}

/* Building all four would take longer than all the rest of starting. */
static void
build_shown_view (SutWindow *self)
{
  AdwBin *frame = ADW_BIN (adw_view_stack_get_visible_child (self->views));

  for (const SutViewType *type = sut_view_types (); adw_bin_get_child (frame) == NULL; type++)
    if (g_str_equal (type->name, adw_view_stack_get_visible_child_name (self->views)))
      adw_bin_set_child (frame, type->create (self->document));
}

static void
update (SutWindow *self)
{
  SutState *state = sut_document_get_state (self->document);
  gboolean is_busy = sut_document_is_busy (self->document);
  const char *empty_page = is_busy ? "opening" : "start";

  if (state != NULL || is_busy)
    build_shown_view (self);
  show_page (self, state != NULL ? "views" : empty_page);
  gtk_stack_set_visible_child_name (self->title_stack, state != NULL ? "switcher" : "title");
  gtk_widget_set_visible (self->models, state != NULL);
  gtk_widget_set_visible (self->edit_buttons, state != NULL);
  sut_banner_set_revealed (self->mapping_banner,
                           state != NULL && state->links != NULL && !is_in_keys (self) && !is_busy);
  update_title (self);
  sut_window_update_actions (self);
}

/* A model's button lists all that opening had to say; the banner makes sure that it is noticed. */
static void
show_notes (SutWindow *self, guint side, SutModel *model)
{
  g_autofree char *name = NULL;
  g_autofree char *text = NULL;
  const SutNotes *notes;
  const SutNote *first;

  if (self->banner_side == side)
    sut_banner_set_revealed (self->notes_banner, FALSE);
  if (model == NULL || model->notes->len == 0)
    return;

  notes = model->notes;
  first = sut_notes_find_warning (notes);
  name = sut_model_dup_title (model);
  /* Translators: a model's name, and a sentence about it. */
  text = g_strdup_printf (_ ("%s: %s"), name, (first != NULL ? first : (SutNote *) notes->pdata[0])->text);
  self->banner_side = side;
  sut_banner_set_text (self->notes_banner, text);
  sut_banner_set_revealed (self->notes_banner, TRUE);
}

/* @model: (nullable): what @side now shows, as it was opened. */
static void
set_opened (SutWindow *self, guint side, SutModel *model)
{
  if (self->opened[side] == model)
    return;
  g_clear_pointer (&self->opened[side], sut_model_unref);
  self->opened[side] = model != NULL ? sut_model_ref (model) : NULL;
  show_notes (self, side, model);
  if (model != NULL && !sut_model_is_sample (model))
    sut_recent_add (model->location->address);
  if (side == 0)
    sut_window_look_for_unsaved (self);
}

static void
notes_clicked_cb (SutWindow *self)
{
  sut_banner_set_revealed (self->notes_banner, FALSE);
  sut_model_button_popup (SUT_MODEL_BUTTON (self->banner_side == 0 ? self->a_button : self->b_button));
}

static void
mapping_clicked_cb (SutWindow *self)
{
  sut_window_conform_then (self, NULL);
}

static void
dismiss_toast (SutWindow *self)
{
  g_autoptr (AdwToast) toast = g_steal_pointer (&self->toast);

  if (toast != NULL)
    adw_toast_dismiss (toast);
}

static void
toast_dismissed_cb (SutWindow *self, AdwToast *toast)
{
  if (self->toast == toast)
    g_clear_object (&self->toast);
}

/* libadwaita 1.2 gives a toast's close button no name. */
static void
name_close_buttons (GtkWidget *widget)
{
  if (GTK_IS_BUTTON (widget)
      && g_strcmp0 (gtk_button_get_icon_name (GTK_BUTTON (widget)), "window-close-symbolic") == 0)
    gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Dismiss"),
                                    -1);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (!ADW_IS_TOAST_OVERLAY (widget) || child != adw_toast_overlay_get_child (ADW_TOAST_OVERLAY (widget)))
      name_close_buttons (child);
}

static void
toast_cb (SutWindow *self, AdwToast *toast)
{
  dismiss_toast (self);
  self->toast = g_object_ref (toast);
  g_signal_connect_object (toast, "dismissed", G_CALLBACK (toast_dismissed_cb), self, G_CONNECT_SWAPPED);
  adw_toast_overlay_add_toast (self->toasts, g_object_ref (toast));
  sut_lift_toasts (self->toasts);
  name_close_buttons (GTK_WIDGET (self->toasts));
}

static void
state_changed_cb (SutWindow *self)
{
  SutModel *a = sut_history_get_state (sut_document_get_history (self->document), 0)->model;

  /* Its button spoke of the steps as they were. */
  dismiss_toast (self);
  sut_model_button_set_model (SUT_MODEL_BUTTON (self->a_button), sut_document_get_a (self->document));
  set_opened (self, 0, a);
  update (self);
}

static void
b_changed_cb (SutWindow *self)
{
  SutModel *b = sut_document_get_b (self->document);

  sut_model_button_set_model (SUT_MODEL_BUTTON (self->b_button), b);
  set_opened (self, 1, b);
  update (self);
}

static void
failed_cb (SutWindow *self, const char *heading, const GError *error)
{
  AdwMessageDialog *dialog;

  if (self->is_closing)
    return;
  dialog = sut_error_dialog_new (GTK_WINDOW (self), heading, error->message);
  if (g_error_matches (error, SUT_ERROR, SUT_ERROR_CHANGED) && sut_document_get_a (self->document) != NULL)
    {
      adw_message_dialog_add_response (dialog, "reload", _ ("_Reload"));
      adw_message_dialog_set_response_appearance (dialog, "reload", ADW_RESPONSE_SUGGESTED);
      g_signal_connect_object (dialog, "response::reload", G_CALLBACK (sut_window_reload), self,
                               G_CONNECT_SWAPPED);
    }
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
view_changed_cb (SutWindow *self)
{
  gboolean has_left_keys = self->was_in_keys && !is_in_keys (self);

  if (gtk_widget_in_destruction (GTK_WIDGET (self)) || self->is_closing)
    return;
  self->was_in_keys = is_in_keys (self);
  if (has_left_keys)
    sut_window_conform_then (self, NULL);
  update (self);
}

static void
dropped_cb (SutWindow *self, const char *a, const char *b)
{
  if (a != NULL)
    sut_window_open (self, a, NULL, b);
  else
    sut_document_open_b (self->document, b, NULL);
}

static void
start_page_open_cb (SutWindow *self, const char *address)
{
  sut_window_open (self, address, NULL, NULL);
}

static void
stopped_cb (gpointer owner, const GError *error)
{
  gtk_window_destroy (owner);
}

/* The process must outlive a cancelled save, which has half-written files to remove. */
static void
close_now (SutWindow *self)
{
  self->is_closing = TRUE;
  sut_window_remember_layout (self);
  sut_keeper_stop (self->keeper);
  sut_document_cancel (self->document);
  if (sut_document_is_saving (self->document))
    sut_document_wait (self->document, &(SutReply){ .owner = self, .done = stopped_cb });
  else
    gtk_window_destroy (GTK_WINDOW (self));
}

static gboolean
sut_window_close_request (GtkWindow *window)
{
  sut_window_ask_then (SUT_WINDOW (window), close_now);
  return GDK_EVENT_STOP;
}

static void
sut_window_dispose (GObject *object)
{
  SutWindow *self = SUT_WINDOW (object);

  self->is_closing = TRUE;
  g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->toast);
  sut_window_end_recovery (self);

  G_OBJECT_CLASS (sut_window_parent_class)->dispose (object);
}

static void
sut_window_finalize (GObject *object)
{
  SutWindow *self = SUT_WINDOW (object);

  g_object_unref (self->document);
  g_clear_pointer (&self->opened[0], sut_model_unref);
  g_clear_pointer (&self->opened[1], sut_model_unref);
  g_free (self->next_a);
  g_free (self->next_b);
  g_free (self->next_tokenizer);
  g_free (self->next_config);

  G_OBJECT_CLASS (sut_window_parent_class)->finalize (object);
}

/* When the focused row of a list is removed and its view then hidden, GTK 4.8 keeps the way to it, and Tab
 * leads nowhere. */
static gboolean
sut_window_focus (GtkWidget *widget, GtkDirectionType direction)
{
  GtkWidget *focus = gtk_window_get_focus (GTK_WINDOW (widget));

  if (focus == NULL || !gtk_widget_get_mapped (focus))
    {
      gtk_window_set_focus (GTK_WINDOW (widget), NULL);
      for (GtkWidget *parent = widget, *child; (child = gtk_widget_get_focus_child (parent)) != NULL;
           parent = child)
        gtk_widget_set_focus_child (parent, NULL);
    }
  return GTK_WIDGET_CLASS (sut_window_parent_class)->focus (widget, direction);
}

static void
sut_window_class_init (SutWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_window_dispose;
  G_OBJECT_CLASS (klass)->finalize = sut_window_finalize;
  widget_class->focus = sut_window_focus;
  GTK_WINDOW_CLASS (klass)->close_request = sut_window_close_request;

  g_type_ensure (SUT_TYPE_ACTIVITY_BAR);
  g_type_ensure (SUT_TYPE_BANNER);
  g_type_ensure (SUT_TYPE_DROP_ZONES);
  g_type_ensure (SUT_TYPE_MODEL_BUTTON);
  g_type_ensure (SUT_TYPE_START_PAGE);
  g_type_ensure (SUT_TYPE_STEPS_PANEL);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-window.ui");
  gtk_widget_class_bind_template_child (widget_class, SutWindow, models);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, a_button);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, b_button);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, title_stack);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, switcher_frame);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, switcher);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, edit_buttons);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, save_button);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, start_page);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, views);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, steps_panel);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, changed_banner);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, unsaved_banner);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, notes_banner);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, mapping_banner);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, activity_bar);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, drop_zones);
  gtk_widget_class_bind_template_child (widget_class, SutWindow, toasts);
  gtk_widget_class_bind_template_callback (widget_class, notes_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, mapping_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, dropped_cb);
  gtk_widget_class_bind_template_callback (widget_class, start_page_open_cb);
}

static void
add_views (SutWindow *self)
{
  for (const SutViewType *type = sut_view_types (); type->name != NULL; type++)
    adw_view_stack_add_titled_with_icon (self->views, adw_bin_new (), type->name, _ (type->title),
                                         type->icon);
  g_signal_connect_swapped (self->views, "notify::visible-child", G_CALLBACK (view_changed_cb), self);
}

static void
sut_window_init (SutWindow *self)
{
  self->document = sut_document_new ();
  gtk_widget_init_template (GTK_WIDGET (self));

  sut_window_restore_layout (self);
  sut_model_button_set_model (SUT_MODEL_BUTTON (self->b_button), NULL);
  sut_steps_panel_set_document (SUT_STEPS_PANEL (self->steps_panel), self->document);
  sut_activity_bar_set_document (SUT_ACTIVITY_BAR (self->activity_bar), self->document);
  sut_drop_zones_watch (SUT_DROP_ZONES (self->drop_zones), GTK_WIDGET (self), self->document);
  sut_window_add_actions (self);
  sut_window_start_recovery (self);
  sut_window_notify_of_saves (self);
  add_views (self);

  g_signal_connect_swapped (self->document, "state-changed", G_CALLBACK (state_changed_cb), self);
  g_signal_connect_swapped (self->document, "b-changed", G_CALLBACK (b_changed_cb), self);
  g_signal_connect_swapped (self->document, "notify::busy", G_CALLBACK (update), self);
  g_signal_connect_swapped (self->document, "toast", G_CALLBACK (toast_cb), self);
  g_signal_connect_swapped (self->document, "failed", G_CALLBACK (failed_cb), self);
  g_signal_connect_swapped (self->document, "choose-part", G_CALLBACK (sut_ask_for_part), self);
  g_signal_connect_swapped (self->document, "choose-folder", G_CALLBACK (sut_ask_for_folder), self);
  update (self);
}

SutWindow *
sut_window_new (GtkApplication *application)
{
  return g_object_new (SUT_TYPE_WINDOW, "application", application, NULL);
}
