#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-message.h"
#include "app/sut-option-row.h"
#include "app/sut-step-dialog.h"
#include "app/sut-step-preview.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/steps/sut-words.h"

#define TRIAL_DELAY_MS 300
#define MAX_NOTES 20

struct _SutStepDialog
{
  AdwWindow parent_instance;

  SutDocument *document;
  SutStep *old;     /* the step being edited; NULL when adding */
  SutState *before; /* the state that @old applies to */
  SutStep *step;    /* what the text says; NULL while that is not a step */
  gboolean is_syncing;
  gboolean is_applying;
  guint trial_source;
  SutTask *trial;

  GtkButton *apply_button;
  GtkWidget *form;
  GtkDropDown *types;
  GtkStringList *type_names;
  GtkLabel *summary;
  GtkLabel *example;
  GtkListBox *options;
  GtkEditable *text;
  GtkSpinner *spinner;
  GtkBox *outcome;
  SutStepPreview *preview;
};

G_DEFINE_FINAL_TYPE (SutStepDialog, sut_step_dialog, ADW_TYPE_WINDOW)

/* Trying the step */

typedef struct
{
  SutStep *step;
  SutState *state;
} Trial;

static void
trial_free (gpointer data)
{
  Trial *trial = data;

  sut_step_unref (trial->step);
  sut_state_unref (trial->state);
  g_free (trial);
}

static gpointer
run_trial (gpointer input, SutJob *job, GError **error)
{
  Trial *trial = input;

  return sut_step_run (trial->step, trial->state, job, error);
}

static void
show_message (SutStepDialog *self, const char *text, const char *css_class)
{
  sut_box_clear (self->outcome);
  gtk_box_append (self->outcome, sut_message_label_new (text, css_class));
}

static SutState *
get_state_before (SutStepDialog *self)
{
  return self->before != NULL ? self->before : sut_document_get_state (self->document);
}

/* Only the first few lines show without scrolling, so warnings lead. */
static void
show_notes (SutStepDialog *self, const SutNotes *notes)
{
  g_autoptr (GPtrArray) ordered = g_ptr_array_new ();
  int n_warnings = 0;

  for (guint i = 0; i < notes->len; i++)
    {
      SutNote *note = notes->pdata[i];

      g_ptr_array_insert (ordered, note->level == SUT_NOTE_WARNING ? n_warnings++ : -1, note);
    }
  sut_box_append_notes (self->outcome, ordered, MAX_NOTES);
}

static void
trial_done (gpointer owner, gpointer result, const GError *error)
{
  SutStepDialog *self = owner;
  g_autoptr (SutState) state = result;

  gtk_spinner_stop (self->spinner);
  sut_box_clear (self->outcome);
  if (error != NULL)
    show_message (self, error->message, "error");
  else
    show_notes (self, state->notes);
  sut_step_preview_show (self->preview, get_state_before (self), state);
}

/* A link needs no `template` typed first: the document adds one for B. */
static gboolean
adds_link (SutStepDialog *self)
{
  const SutStepType *type = sut_step_get_step_type (self->step);

  return self->old == NULL && type->while_mapping && !g_str_equal (type->name, "conform");
}

static gboolean
start_trial_cb (gpointer data)
{
  static const SutTaskType trial_type = { run_trial, trial_done, trial_free,
                                          (GDestroyNotify) sut_state_unref };
  SutStepDialog *self = data;
  SutState *state = get_state_before (self);
  Trial *trial;

  self->trial_source = 0;
  if (adds_link (self))
    state = sut_document_get_link_state (self->document);
  if (adds_link (self) && state->links == NULL && sut_document_get_b (self->document) != NULL)
    {
      show_message (self, _ ("This starts mapping the keys of A onto those of B."), NULL);
      return G_SOURCE_REMOVE;
    }

  trial = g_new (Trial, 1);
  *trial = (Trial){ sut_step_ref (self->step), sut_state_ref (state) };
  gtk_spinner_start (self->spinner);
  sut_task_start (&self->trial, &trial_type, self, trial);
  return G_SOURCE_REMOVE;
}

static void
stop_trial (SutStepDialog *self)
{
  g_clear_handle_id (&self->trial_source, g_source_remove);
  sut_task_clear (&self->trial);
}

static void
check_text (SutStepDialog *self)
{
  const char *text = gtk_editable_get_text (self->text);
  g_autoptr (GError) error = NULL;

  stop_trial (self);
  gtk_spinner_stop (self->spinner);
  g_clear_pointer (&self->step, sut_step_unref);
  self->step = sut_step_parse (text, NULL, &error);
  gtk_widget_set_sensitive (GTK_WIDGET (self->apply_button), self->step != NULL);

  sut_box_clear (self->outcome);
  sut_step_preview_show (self->preview, NULL, NULL);
  if (self->step != NULL)
    self->trial_source = g_timeout_add (TRIAL_DELAY_MS, start_trial_cb, self);
  else /* A bare name is not wrong, only unfinished. */
    show_message (self, error->message, strchr (text, ' ') != NULL ? "error" : "dim-label");
}

/* The form and the text */

static const SutStepType *
get_chosen_type (SutStepDialog *self)
{
  return sut_step_types ()[gtk_drop_down_get_selected (self->types)];
}

static void
option_changed_cb (SutStepDialog *self)
{
  g_autoptr (SutStep) draft = sut_step_new_draft ((const char *[]){ get_chosen_type (self)->name, NULL });
  g_autofree char *text = NULL;
  GtkListBoxRow *row;

  for (int i = 0; (row = gtk_list_box_get_row_at_index (self->options, i)) != NULL; i++)
    sut_option_row_add_to_draft (SUT_OPTION_ROW (row), draft);
  text = sut_step_to_text (draft, NULL);

  self->is_syncing = TRUE;
  gtk_editable_set_text (self->text, text);
  self->is_syncing = FALSE;
}

static void
show_form (SutStepDialog *self, SutStep *draft)
{
  const SutStepType *type = sut_step_get_step_type (draft);
  g_autofree char *example = g_strdup_printf (_ ("Example: %s"), type->example);

  self->is_syncing = TRUE;
  for (guint i = 0; sut_step_types ()[i] != NULL; i++)
    if (sut_step_types ()[i] == type)
      gtk_drop_down_set_selected (self->types, i);
  self->is_syncing = FALSE;
  gtk_label_set_text (self->summary, _ (type->summary));
  gtk_label_set_text (self->example, example);

  sut_list_box_clear (self->options);
  for (const SutOption *option = type->options; option->name != NULL; option++)
    {
      GtkWidget *row = sut_option_row_new (option, draft);

      g_signal_connect_object (row, "changed", G_CALLBACK (option_changed_cb), self, G_CONNECT_SWAPPED);
      gtk_list_box_append (self->options, row);
    }
  gtk_widget_set_visible (GTK_WIDGET (self->options), type->options->name != NULL);
}

static void
text_changed_cb (SutStepDialog *self)
{
  g_auto (GStrv) words = self->is_syncing ? NULL : sut_words_split (gtk_editable_get_text (self->text), NULL);
  g_autoptr (SutStep) draft = words != NULL ? sut_step_new_draft ((const char *const *) words) : NULL;

  if (draft != NULL)
    show_form (self, draft);
  check_text (self);
}

static void
type_changed_cb (SutStepDialog *self)
{
  if (!self->is_syncing)
    gtk_editable_set_text (self->text, get_chosen_type (self)->name);
}

/* Applying */

static void
set_applying (SutStepDialog *self, gboolean is_applying)
{
  self->is_applying = is_applying;
  gtk_spinner_set_spinning (self->spinner, is_applying);
  gtk_widget_set_sensitive (GTK_WIDGET (self->apply_button), !is_applying);
  gtk_widget_set_can_target (self->form, !is_applying);
  gtk_editable_set_editable (self->text, !is_applying);
}

static void
applied_cb (gpointer owner, const GError *error)
{
  SutStepDialog *self = owner;

  set_applying (self, FALSE);
  if (error == NULL)
    gtk_window_destroy (GTK_WINDOW (self));
  else
    show_message (self, error->message, "error");
}

static void
apply_clicked_cb (SutStepDialog *self)
{
  const SutReply reply = { .owner = self,
                           .done = applied_cb,
                           .quiet = TRUE,
                           .toast = self->old != NULL ? _ ("Step changed") : _ ("Step added") };
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();

  if (self->step == NULL || self->is_applying)
    return;
  stop_trial (self);
  set_applying (self, TRUE);
  g_ptr_array_add (steps, self->step);
  if (self->old != NULL)
    sut_document_replace (self->document, self->old, self->step, &reply);
  else if (adds_link (self))
    sut_document_push_links (self->document, steps, &reply);
  else
    sut_document_push_steps (self->document, steps, &reply);
}

static gboolean
sut_step_dialog_close_request (GtkWindow *window)
{
  SutStepDialog *self = SUT_STEP_DIALOG (window);

  /* A step that waits behind a save is let through, since the save would be cancelled with it. */
  if (self->is_applying && !sut_document_is_saving (self->document))
    sut_document_cancel (self->document);
  return GDK_EVENT_PROPAGATE;
}

/* The object */

static void
sut_step_dialog_dispose (GObject *object)
{
  SutStepDialog *self = SUT_STEP_DIALOG (object);

  stop_trial (self);
  self->is_syncing = TRUE;
  g_clear_pointer (&self->step, sut_step_unref);
  g_clear_pointer (&self->old, sut_step_unref);
  g_clear_pointer (&self->before, sut_state_unref);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sut_step_dialog_parent_class)->dispose (object);
}

static void
sut_step_dialog_class_init (SutStepDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_step_dialog_dispose;
  GTK_WINDOW_CLASS (klass)->close_request = sut_step_dialog_close_request;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);

  g_type_ensure (SUT_TYPE_STEP_PREVIEW);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-step-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, apply_button);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, form);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, types);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, type_names);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, summary);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, example);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, options);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, text);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, spinner);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, outcome);
  gtk_widget_class_bind_template_child (widget_class, SutStepDialog, preview);
  gtk_widget_class_bind_template_callback (widget_class, apply_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, text_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, type_changed_cb);
}

static void
sut_step_dialog_init (SutStepDialog *self)
{
  self->is_syncing = TRUE;
  gtk_widget_init_template (GTK_WIDGET (self));
  for (guint i = 0; sut_step_types ()[i] != NULL; i++)
    gtk_string_list_append (self->type_names, sut_step_types ()[i]->name);
  self->is_syncing = FALSE;
}

static SutStepDialog *
step_dialog_new (GtkWindow *parent, SutDocument *document, const char *title, const char *button)
{
  SutStepDialog *self =
      g_object_new (SUT_TYPE_STEP_DIALOG, "transient-for", parent, "title", title, "default-height",
                    CLAMP (gtk_widget_get_height (GTK_WIDGET (parent)) - 40, 500, 720), NULL);

  self->document = g_object_ref (document);
  gtk_button_set_label (self->apply_button, button);
  return self;
}

/* An empty @text gives the first step of the table, selected so that typing replaces it. */
static void
present (SutStepDialog *self, const char *text)
{
  type_changed_cb (self);
  if (*text != '\0')
    gtk_editable_set_text (self->text, text);
  gtk_widget_grab_focus (GTK_WIDGET (self->text));
  gtk_window_present (GTK_WINDOW (self));
  gtk_editable_select_region (self->text, *text != '\0' ? -1 : 0, -1);
}

void
sut_step_dialog_show_add (GtkWindow *parent, SutDocument *document, const char *text)
{
  present (step_dialog_new (parent, document, _ ("Add Step"), _ ("_Add")), text);
}

void
sut_step_dialog_show_edit (GtkWindow *parent, SutDocument *document, guint index)
{
  SutStepDialog *self = step_dialog_new (parent, document, _ ("Edit Step"), _ ("_Apply"));
  SutHistory *history = sut_document_get_history (document);
  g_autofree char *text = sut_step_to_text (sut_history_get_step (history, index), NULL);

  self->old = sut_step_ref (sut_history_get_step (history, index));
  self->before = sut_state_ref (sut_history_get_state (history, index));
  present (self, text);
}
