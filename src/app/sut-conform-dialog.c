#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-conform-dialog.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-mapping-account.h"

#define MAX_KEYS_SHOWN 200

/* One kind of key without a place. The buttons start out unset, so that nothing is decided by default. */
typedef struct
{
  GtkWidget *group;
  GtkLabel *heading;
  GtkLabel *keys;
  GtkCheckButton *choice;
} Question;

struct _SutConformDialog
{
  AdwWindow parent_instance;

  SutDocument *document;
  SutReply reply;

  GtkWidget *finish_button;
  Question missing;
  Question mismatch;
  Question extra; /* its choice drops them */
  GtkCheckButton *keep_extra;
};

G_DEFINE_FINAL_TYPE (SutConformDialog, sut_conform_dialog, ADW_TYPE_WINDOW)

static gboolean
is_answered (const Question *question)
{
  return !gtk_widget_get_visible (question->group) || gtk_check_button_get_active (question->choice);
}

static void
choice_changed_cb (SutConformDialog *self)
{
  gboolean extra_is_answered = is_answered (&self->extra) || gtk_check_button_get_active (self->keep_extra);

  gtk_widget_set_sensitive (self->finish_button, is_answered (&self->missing) && is_answered (&self->mismatch)
                                                     && extra_is_answered);
}

static void
add_option (GStrvBuilder *words, GtkCheckButton *choice, const char *option, const char *value)
{
  if (gtk_check_button_get_active (choice))
    g_strv_builder_add_many (words, option, value, NULL);
}

static void
finish_clicked_cb (SutConformDialog *self)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  g_strv_builder_add (builder, "conform");
  add_option (builder, self->missing.choice, "--missing", "template");
  add_option (builder, self->mismatch.choice, "--mismatch", "template");
  add_option (builder, self->extra.choice, "--extra", "drop");
  add_option (builder, self->keep_extra, "--extra", "keep");
  words = g_strv_builder_end (builder);

  sut_document_push (self->document, (const char *const *) words, &self->reply);
  gtk_window_destroy (GTK_WINDOW (self));
}

static void
back_clicked_cb (SutConformDialog *self)
{
  GtkWidget *parent = GTK_WIDGET (gtk_window_get_transient_for (GTK_WINDOW (self)));

  gtk_window_destroy (GTK_WINDOW (self));
  gtk_widget_activate_action (parent, "win.show-view", "s", "keys");
}

/* Takes over @heading. */
static void
ask (Question *question, const GPtrArray *keys, char *heading)
{
  g_autoptr (GString) lines = g_string_new (NULL);

  for (guint i = 0; i < MIN (keys->len, MAX_KEYS_SHOWN); i++)
    {
      g_autofree char *key = sut_text_printable (g_ptr_array_index (keys, i));

      g_string_append_printf (lines, "%s%s", i > 0 ? "\n" : "", key);
    }
  if (keys->len > MAX_KEYS_SHOWN)
    g_string_append (lines, "\n…");
  gtk_label_set_text (question->keys, lines->str);
  gtk_label_set_text (question->heading, heading);
  gtk_widget_set_visible (question->group, keys->len > 0);
  g_free (heading);
}

static void
sut_conform_dialog_dispose (GObject *object)
{
  g_clear_object (&SUT_CONFORM_DIALOG (object)->document);

  G_OBJECT_CLASS (sut_conform_dialog_parent_class)->dispose (object);
}

static void
bind_question (GtkWidgetClass *klass, const char *name, gssize offset)
{
  static const struct
  {
    const char *part;
    gssize offset;
  } fields[] = {
    { "group", G_STRUCT_OFFSET (Question, group) },
    { "heading", G_STRUCT_OFFSET (Question, heading) },
    { "keys", G_STRUCT_OFFSET (Question, keys) },
    { "choice", G_STRUCT_OFFSET (Question, choice) },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      g_autofree char *id = g_strconcat (name, "_", fields[i].part, NULL);

      gtk_widget_class_bind_template_child_full (klass, id, FALSE, offset + fields[i].offset);
    }
}

static void
sut_conform_dialog_class_init (SutConformDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_conform_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-conform-dialog.ui");
  bind_question (widget_class, "missing", G_STRUCT_OFFSET (SutConformDialog, missing));
  bind_question (widget_class, "mismatch", G_STRUCT_OFFSET (SutConformDialog, mismatch));
  bind_question (widget_class, "extra", G_STRUCT_OFFSET (SutConformDialog, extra));
  gtk_widget_class_bind_template_child (widget_class, SutConformDialog, keep_extra);
  gtk_widget_class_bind_template_child (widget_class, SutConformDialog, finish_button);
  gtk_widget_class_bind_template_callback (widget_class, choice_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, finish_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, back_clicked_cb);
}

static void
sut_conform_dialog_init (SutConformDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_conform (GtkWindow *parent, SutDocument *document, const SutReply *reply)
{
  SutLinks *links = sut_document_get_state (document)->links;
  g_autoptr (SutMapping) mapping = sut_mapping_new_settled (links);
  g_autoptr (GPtrArray) missing =
      sut_mapping_list_keys (sut_links_get_template (links)->checkpoint, mapping->targets, SUT_KEY_FREE);
  g_autoptr (GPtrArray) mismatched = sut_mapping_list_mismatches (mapping);
  g_autoptr (GPtrArray) extra =
      sut_mapping_list_keys (sut_links_get_source (links), mapping->sources, SUT_KEY_FREE);
  SutConformDialog *self;

  if (missing->len + mismatched->len + extra->len == 0)
    {
      sut_document_push (document, (const char *[]){ "conform", NULL }, reply);
      return;
    }

  self = g_object_new (SUT_TYPE_CONFORM_DIALOG, "transient-for", parent, NULL);
  self->document = g_object_ref (document);
  self->reply = *reply;
  ask (&self->missing, missing,
       g_strdup_printf (ngettext ("%u key of B has no link", "%u keys of B have no link", missing->len),
                        missing->len));
  ask (&self->mismatch, mismatched,
       g_strdup_printf (ngettext ("%u key of B is linked to another shape",
                                  "%u keys of B are linked to another shape", mismatched->len),
                        mismatched->len));
  ask (&self->extra, extra,
       g_strdup_printf (ngettext ("%u key of A is left over", "%u keys of A are left over", extra->len),
                        extra->len));
  gtk_window_present (GTK_WINDOW (self));
}
