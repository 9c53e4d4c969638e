#include "config.h"

#include <glib/gi18n.h>

#include "app/fit/sut-fit-dialog.h"
#include "app/fit/sut-fit-trees.h"
#include "app/sut-step-dialog.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"
#include "core/steps/fitting/sut-fit.h"

/* More than this, and the two models do not share their names. */
#define MAX_ROWS 60

struct _SutFitDialog
{
  AdwWindow parent_instance;

  SutDocument *document;
  GPtrArray *fits; /* nullable */
  SutTask *task;

  GtkWidget *add_all_button;
  GtkLabel *summary;
  GtkListBox *list;
  SutFitTrees *trees;
};

G_DEFINE_FINAL_TYPE (SutFitDialog, sut_fit_dialog, ADW_TYPE_WINDOW)

typedef struct
{
  SutModel *a, *b;
  SutOutline *a_outline, *b_outline;
  GPtrArray *fits;
} Survey;

static void
survey_free (gpointer data)
{
  Survey *survey = data;

  sut_model_unref (survey->a);
  sut_model_unref (survey->b);
  g_clear_pointer (&survey->a_outline, sut_outline_unref);
  g_clear_pointer (&survey->b_outline, sut_outline_unref);
  g_clear_pointer (&survey->fits, g_ptr_array_unref);
  g_free (survey);
}

static gpointer
survey_run (gpointer input, SutJob *job, GError **error)
{
  Survey *survey = input;

  survey->fits = sut_fit_propose (survey->a, survey->b);
  survey->a_outline = sut_outline_new (survey->a->checkpoint->entries);
  survey->b_outline = sut_outline_new (survey->b->checkpoint->entries);
  return survey;
}

static void
add_steps (SutFitDialog *self, guint first, guint count)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();

  for (guint i = first; i < first + count; i++)
    g_ptr_array_add (steps, ((SutFit *) self->fits->pdata[i])->step);
  sut_document_push_steps (self->document, steps, NULL);
}

static void
add_all_clicked_cb (SutFitDialog *self)
{
  add_steps (self, 0, self->fits->len);
}

static void
add_action (GtkWidget *widget, const char *name, GVariant *index)
{
  add_steps (SUT_FIT_DIALOG (widget), g_variant_get_uint32 (index), 1);
}

static void
edit_action (GtkWidget *widget, const char *name, GVariant *index)
{
  SutFitDialog *self = SUT_FIT_DIALOG (widget);
  g_autofree char *text =
      sut_step_to_text (((SutFit *) self->fits->pdata[g_variant_get_uint32 (index)])->step, NULL);

  sut_step_dialog_show_add (GTK_WINDOW (self), self->document, text);
}

static void
add_button (GtkWidget *row, const char *icon, const char *tooltip, const char *subject, const char *action,
            guint index)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", tooltip, "has-frame",
                                    FALSE, "valign", GTK_ALIGN_CENTER, NULL);
  g_autofree char *label = g_strdup_printf (_ ("%s: %s"), tooltip, subject);

  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "u", index);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), button);
}

static GtkWidget *
row_new (const SutFit *fit, guint index, const char *folder)
{
  const char *kinds[] = { [SUT_FIT_NUMBERING] = _ ("Numbering"),
                          [SUT_FIT_EXTRA] = _ ("Extra"),
                          [SUT_FIT_MISSING] = _ ("Missing"),
                          [SUT_FIT_SHAPE] = _ ("Other shape"),
                          [SUT_FIT_CONFIG] = _ ("Configuration") };
  GtkWidget *row =
      g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "title-lines", 2, "focusable", FALSE, NULL);
  g_autofree char *line = sut_step_to_text (fit->step, folder);
  g_autofree char *text = sut_text_printable (line);
  g_autofree char *reason = sut_text_printable (fit->reason);
  g_autofree char *key = sut_text_printable (fit->key);

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), text);
  adw_action_row_set_subtitle (ADW_ACTION_ROW (row), reason);
  adw_action_row_add_prefix (ADW_ACTION_ROW (row),
                             g_object_new (GTK_TYPE_LABEL, "label", kinds[fit->kind], "width-chars", 11,
                                           "xalign", 0.0, "css-classes",
                                           (const char *[]){ "caption-heading", "dim-label", NULL }, NULL));
  add_button (row, "document-edit-symbolic", _ ("Edit and Add"), *key ? key : text, "fit.edit", index);
  add_button (row, "list-add-symbolic", _ ("Add"), *key ? key : text, "fit.add", index);
  return row;
}

static char *
format_summary (guint count)
{
  if (count == 0)
    return g_strdup (_ ("A has the keys and shapes of B."));
  if (count > MAX_ROWS)
    return g_strdup_printf (_ ("So much differs that only the first %d steps are shown. If the keys just "
                               "have other names, map them in the Keys view."),
                            MAX_ROWS);
  return g_strdup_printf (ngettext ("%u step keeps A's weights where they fit, and takes B's elsewhere.",
                                    "%u steps keep A's weights where they fit, and take B's elsewhere.",
                                    count),
                          count);
}

static void
survey_done (gpointer owner, gpointer result, const GError *error)
{
  SutFitDialog *self = owner;
  Survey *survey = result;
  g_autofree char *folder = NULL;
  g_autofree char *summary = NULL;

  if (survey == NULL)
    return;
  folder = g_path_get_dirname (survey->b->location->path);
  g_clear_pointer (&self->fits, g_ptr_array_unref);
  self->fits = g_ptr_array_ref (survey->fits);
  gtk_root_set_focus (GTK_ROOT (self), NULL);
  sut_list_box_clear (self->list);
  for (guint i = 0; i < MIN (self->fits->len, MAX_ROWS); i++)
    {
      GtkWidget *proposal = row_new (self->fits->pdata[i], i, folder);

      /* The others name the keys that renumbering gives. */
      gtk_widget_set_sensitive (proposal,
                                i == 0 || ((SutFit *) self->fits->pdata[0])->kind != SUT_FIT_NUMBERING);
      gtk_list_box_append (self->list, proposal);
    }

  summary = format_summary (self->fits->len);
  gtk_label_set_text (self->summary, summary);
  gtk_widget_set_visible (GTK_WIDGET (self->list), self->fits->len > 0);
  gtk_widget_set_sensitive (self->add_all_button, self->fits->len > 0);
  sut_fit_trees_show (self->trees, self->document, survey->a_outline, survey->b_outline);
}

static void
reload (SutFitDialog *self)
{
  static const SutTaskType type = { survey_run, survey_done, survey_free };
  SutModel *b = sut_document_get_b (self->document);
  Survey *survey;

  if (b == NULL)
    {
      gtk_window_destroy (GTK_WINDOW (self));
      return;
    }
  survey = g_new0 (Survey, 1);
  survey->a = sut_model_ref (sut_document_get_a (self->document));
  survey->b = sut_model_ref (b);
  sut_task_start (&self->task, &type, self, survey);
}

static void
sut_fit_dialog_dispose (GObject *object)
{
  SutFitDialog *self = SUT_FIT_DIALOG (object);

  sut_task_clear (&self->task);
  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  g_clear_pointer (&self->fits, g_ptr_array_unref);
  G_OBJECT_CLASS (sut_fit_dialog_parent_class)->dispose (object);
}

static void
sut_fit_dialog_class_init (SutFitDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_fit_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_install_action (widget_class, "fit.add", "u", add_action);
  gtk_widget_class_install_action (widget_class, "fit.edit", "u", edit_action);

  g_type_ensure (SUT_TYPE_FIT_TREES);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-fit-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, SutFitDialog, add_all_button);
  gtk_widget_class_bind_template_child (widget_class, SutFitDialog, summary);
  gtk_widget_class_bind_template_child (widget_class, SutFitDialog, list);
  gtk_widget_class_bind_template_child (widget_class, SutFitDialog, trees);
  gtk_widget_class_bind_template_callback (widget_class, add_all_clicked_cb);
}

static void
sut_fit_dialog_init (SutFitDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_fit_dialog_show (GtkWindow *parent, SutDocument *document)
{
  SutFitDialog *self =
      g_object_new (SUT_TYPE_FIT_DIALOG, "transient-for", parent, "default-height",
                    CLAMP (gtk_widget_get_height (GTK_WIDGET (parent)) - 40, 480, 760), NULL);

  self->document = g_object_ref (document);
  g_signal_connect_swapped (document, "state-changed", G_CALLBACK (reload), self);
  g_signal_connect_swapped (document, "b-changed", G_CALLBACK (reload), self);
  gtk_window_present (GTK_WINDOW (self));
  reload (self);
}
