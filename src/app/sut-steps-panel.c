#include "config.h"

#include "app/sut-step-row.h"
#include "app/sut-steps-panel.h"

/* A recipe may have a step for every key of a model, so rows are made only for those near the screen. */
struct _SutStepsPanel
{
  AdwBin parent_instance;

  SutDocument *document;
  SutHistory *shown;    /* nullable */
  GtkStringList *items; /* an empty one for each step: a row finds its own by position */
  guint scroll_source;

  GtkStack *stack;
  GtkListView *list;
};

G_DEFINE_FINAL_TYPE (SutStepsPanel, sut_steps_panel, ADW_TYPE_BIN)

static gboolean
looks_the_same (SutHistory *a, SutHistory *b, guint index)
{
  return sut_history_get_step (a, index) == sut_history_get_step (b, index)
         && sut_history_get_state (a, index + 1) == sut_history_get_state (b, index + 1)
         && (index < sut_history_get_cursor (a)) == (index < sut_history_get_cursor (b));
}

static gboolean
scroll_cb (gpointer data)
{
  SutStepsPanel *self = data;
  guint cursor = sut_history_get_cursor (self->shown);

  self->scroll_source = 0;
  if (cursor > 0)
    gtk_widget_activate_action (GTK_WIDGET (self->list), "list.scroll-to-item", "u", cursor - 1);
  return G_SOURCE_REMOVE;
}

static void
state_changed_cb (SutStepsPanel *self)
{
  g_autoptr (SutHistory) before = g_steal_pointer (&self->shown);
  g_autofree const char **added = NULL;
  guint old_length = before != NULL ? sut_history_get_length (before) : 0;
  guint length;
  guint kept = 0;

  self->shown = sut_history_ref (sut_document_get_history (self->document));
  length = sut_history_get_length (self->shown);
  while (kept < MIN (length, old_length) && looks_the_same (before, self->shown, kept))
    kept++;

  added = g_new0 (const char *, length - kept + 1);
  for (guint i = 0; i < length - kept; i++)
    added[i] = "";
  gtk_string_list_splice (self->items, kept, old_length - kept, NULL);
  gtk_string_list_splice (self->items, kept, 0, added);
  gtk_stack_set_visible_child_name (self->stack, length > 0 ? "steps" : "empty");

  /* Once the new rows have a size. */
  if (length >= old_length && self->scroll_source == 0)
    self->scroll_source = g_idle_add (scroll_cb, self);
}

static void
setup_cb (SutStepsPanel *self, GtkListItem *item)
{
  gtk_list_item_set_activatable (item, FALSE);
  gtk_list_item_set_child (item, sut_step_row_new (self->document));
}

static void
bind_cb (SutStepsPanel *self, GtkListItem *item)
{
  guint index = gtk_list_item_get_position (item);

  if (index < sut_history_get_length (self->shown))
    sut_step_row_set_step (SUT_STEP_ROW (gtk_list_item_get_child (item)), self->shown, index);
}

void
sut_steps_panel_set_document (SutStepsPanel *self, SutDocument *document)
{
  self->document = g_object_ref (document);
  g_signal_connect_object (document, "state-changed", G_CALLBACK (state_changed_cb), self, G_CONNECT_SWAPPED);
}

static void
sut_steps_panel_dispose (GObject *object)
{
  SutStepsPanel *self = SUT_STEPS_PANEL (object);

  g_clear_handle_id (&self->scroll_source, g_source_remove);
  G_OBJECT_CLASS (sut_steps_panel_parent_class)->dispose (object);

  g_clear_pointer (&self->shown, sut_history_unref);
  g_clear_object (&self->document);
}

static void
sut_steps_panel_class_init (SutStepsPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_steps_panel_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-steps-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, SutStepsPanel, items);
  gtk_widget_class_bind_template_child (widget_class, SutStepsPanel, stack);
  gtk_widget_class_bind_template_child (widget_class, SutStepsPanel, list);
  gtk_widget_class_bind_template_callback (widget_class, setup_cb);
  gtk_widget_class_bind_template_callback (widget_class, bind_cb);
}

static void
sut_steps_panel_init (SutStepsPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
