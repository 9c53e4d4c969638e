#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-rule-dialog.h"
#include "app/sut-message.h"
#include "app/sut-task.h"
#include "app/widgets/sut-tab-stop.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-mapping-account.h"

#define MAX_NOTES 4

struct _SutRuleDialog
{
  AdwWindow parent_instance;

  SutDocument *document;
  SutState *state;
  SutTask *task;
  SutStep *step;      /* nullable: the line as it was last previewed, if it changes anything */
  gboolean adds_soon; /* Enter came before the preview */
  gboolean is_edited; /* until then, a line that is only begun is not the user's mistake */

  GtkEditable *entry;
  GtkBox *notes;
  GtkStringList *lines;
  GtkWidget *add;
};

G_DEFINE_FINAL_TYPE (SutRuleDialog, sut_rule_dialog, ADW_TYPE_WINDOW)

typedef struct
{
  SutState *before, *after;
  char *text;
  SutStep *step;
  GPtrArray *lines;
} Preview;

static void
preview_free (gpointer data)
{
  Preview *preview = data;

  g_clear_pointer (&preview->after, sut_state_unref);
  g_clear_pointer (&preview->step, sut_step_unref);
  g_ptr_array_unref (preview->lines);
  sut_state_unref (preview->before);
  g_free (preview->text);
  g_free (preview);
}

static char *
describe_link (SutLinks *links, guint target)
{
  const SutEntry *entry = sut_checkpoint_get (sut_links_get_template (links)->checkpoint, target);
  const SutLink *link = sut_links_get (links, target);
  g_autoptr (GString) line = g_string_new (NULL);
  g_autofree char *route = link != NULL ? sut_route_to_text (&link->route) : NULL;
  g_autofree char *to = link == NULL || sut_links_is_filled (links, target)
                            ? g_strdup (entry->path->key)
                            : sut_link_describe_mismatch (link, entry);

  for (guint i = 0; link != NULL && i < link->n_sources; i++)
    g_string_append_printf (line, "%s%s",
                            sut_checkpoint_get (sut_links_get_source (links), link->sources[i])->path->key,
                            i + 1 < link->n_sources ? ", " : " → ");
  if (route != NULL && *route)
    g_string_append_printf (line, "%s → ", route);
  return sut_text_printable (g_string_append (line, to)->str);
}

static gpointer
make_preview (gpointer input, SutJob *job, GError **error)
{
  Preview *preview = input;
  SutLinks *links = preview->before->links;

  preview->step = sut_step_parse (preview->text, NULL, error);
  if (preview->step == NULL)
    return NULL;
  if (!g_str_has_suffix (sut_step_get_step_type (preview->step)->name, "link"))
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("A rule begins with “link” or “unlink”."));
  /* A better matcher must not change a stored recipe. */
  if (g_str_equal (sut_step_get_step_type (preview->step)->name, "link")
      && sut_step_has (preview->step, "auto"))
    return sut_fail_null (error, SUT_ERROR_USAGE,
                          _ ("Accept the suggestions instead, which spells their rules out."));
  preview->after = sut_step_run (preview->step, preview->before, job, error);
  if (preview->after == NULL)
    return NULL;
  for (guint i = 0; i < sut_links_get_template (links)->checkpoint->entries->len; i++)
    if (sut_links_get (preview->after->links, i) != sut_links_get (links, i))
      g_ptr_array_add (preview->lines, describe_link (preview->after->links, i));
  g_ptr_array_add (preview->lines, NULL);
  return preview;
}

static void
add_cb (SutRuleDialog *self)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();

  self->adds_soon = self->task != NULL;
  if (self->adds_soon || self->step == NULL)
    return;
  g_ptr_array_add (steps, self->step);
  sut_document_push_links (self->document, steps, &(SutReply){ .toast = _ ("Added the rule") });
  gtk_window_close (GTK_WINDOW (self));
}

static void
previewed (gpointer owner, gpointer result, const GError *error)
{
  SutRuleDialog *self = owner;
  Preview *preview = result;

  g_clear_pointer (&self->step, sut_step_unref);
  sut_box_clear (self->notes);
  gtk_string_list_splice (self->lines, 0, g_list_model_get_n_items (G_LIST_MODEL (self->lines)), NULL);
  if (preview == NULL)
    gtk_box_append (self->notes, sut_message_label_new (error->message, self->is_edited ? "error" : NULL));
  else
    {
      sut_box_append_notes (self->notes, preview->after->notes, MAX_NOTES);
      gtk_string_list_splice (self->lines, 0, 0, (const char *const *) preview->lines->pdata);
      if (preview->lines->pdata[0] != NULL)
        self->step = sut_step_ref (preview->step);
    }
  gtk_widget_set_sensitive (self->add, self->step != NULL);
  if (self->adds_soon)
    add_cb (self);
}

static void
changed_cb (SutRuleDialog *self)
{
  static const SutTaskType task_type = { make_preview, previewed, preview_free };
  Preview *preview = g_new0 (Preview, 1);

  preview->before = sut_state_ref (self->state);
  preview->text = g_strdup (gtk_editable_get_text (self->entry));
  preview->lines = g_ptr_array_new_with_free_func (g_free);
  self->adds_soon = FALSE;
  self->is_edited = gtk_widget_get_visible (GTK_WIDGET (self));
  sut_task_start (&self->task, &task_type, self, preview);
}

static void
sut_rule_dialog_dispose (GObject *object)
{
  SutRuleDialog *self = SUT_RULE_DIALOG (object);

  sut_task_clear (&self->task);
  g_clear_pointer (&self->step, sut_step_unref);
  g_clear_pointer (&self->state, sut_state_unref);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sut_rule_dialog_parent_class)->dispose (object);
}

static void
sut_rule_dialog_class_init (SutRuleDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_rule_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (SUT_TYPE_TAB_STOP);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-rule-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, SutRuleDialog, entry);
  gtk_widget_class_bind_template_child (widget_class, SutRuleDialog, notes);
  gtk_widget_class_bind_template_child (widget_class, SutRuleDialog, lines);
  gtk_widget_class_bind_template_child (widget_class, SutRuleDialog, add);
  gtk_widget_class_bind_template_callback (widget_class, changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, add_cb);
}

static void
sut_rule_dialog_init (SutRuleDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_rule_dialog_present (GtkWindow *parent, SutDocument *document, SutState *state, const char *start)
{
  SutRuleDialog *self = g_object_new (SUT_TYPE_RULE_DIALOG, "transient-for", parent, NULL);

  self->document = g_object_ref (document);
  self->state = sut_state_ref (state);
  gtk_editable_set_text (self->entry, start != NULL ? start : "link ");
  gtk_window_present (GTK_WINDOW (self));
  gtk_entry_grab_focus_without_selecting (GTK_ENTRY (self->entry));
  gtk_editable_set_position (self->entry, -1);
}
