#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-tree.h"
#include "app/sut-conform-dialog.h"
#include "app/sut-message.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-mapping-account.h"

#define MAX_ROWS 200
/* Of a list of keys, in the dialog as it opens. */
#define LIST_WIDTH 700
#define LIST_HEIGHT 140

/* One kind of key without a place. The buttons start out unset, so that nothing is decided by default. */
typedef struct
{
  GtkWidget *group;
  GtkLabel *heading;
  GtkBox *keys;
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

/* Keys of one fold, of which the same is to be said. */
typedef struct
{
  const char *name;
  char *shapes; /* NULL unless they are mismatched */
  guint count;
} Row;

static void
row_clear (gpointer row)
{
  g_free (((Row *) row)->shapes);
}

static char *
describe_shapes (SutMapping *mapping, guint target)
{
  SutCheckpoint *table = sut_links_get_template (mapping->links)->checkpoint;
  g_autofree char *found =
      sut_word_shape (sut_links_get (mapping->links, mapping->targets[target].leader)->tensor);
  g_autofree char *wanted = sut_word_shape (sut_checkpoint_get (table, target)->tensor);

  return g_strdup_printf (_ ("The shape %s does not fit %s"), found, wanted);
}

/* Returns: (transfer full): of Row, for the keys of @tree whose fate has @status. The names are @tree's. */
static GArray *
list_rows (const SutKeyTree *tree, SutMapping *mapping, const SutKeyFate *fates, SutKeyStatus status)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (Row));
  guint last_fold = SUT_NO_RANK;

  g_array_set_clear_func (rows, row_clear);
  for (guint rank = 0; rank < tree->nodes->len; rank++)
    {
      const SutKeyNode *node = sut_key_tree_get (tree, rank);
      gboolean is_folded =
          node->parent != SUT_NO_RANK && sut_key_tree_get (tree, node->parent)->kind == SUT_KEY_NODE_FOLD;
      Row *last = is_folded && node->parent == last_fold ? &g_array_index (rows, Row, rows->len - 1) : NULL;
      g_autofree char *shapes = NULL;

      if (node->kind != SUT_KEY_NODE_KEY || fates[node->position].status != status)
        continue;
      shapes = status == SUT_KEY_MISMATCHED ? describe_shapes (mapping, node->position) : NULL;
      if (last != NULL && g_strcmp0 (last->shapes, shapes) == 0)
        {
          last->name = sut_key_tree_get (tree, node->parent)->label;
          last->count++;
        }
      else
        g_array_append_vals (rows, &(Row){ node->label, g_steal_pointer (&shapes), 1 }, 1);
      last_fold = node->parent;
    }
  return rows;
}

static GtkWidget *
row_new (const Row *row)
{
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12));
  g_autofree char *name = sut_text_printable (row->name);
  g_autofree char *times = g_strdup_printf (ngettext ("%u time", "%u times", row->count), row->count);
  GtkWidget *label = sut_message_label_new (name, "step-text");

  g_object_set (label, "selectable", TRUE, "can-focus", FALSE, "max-width-chars", -1, NULL);
  gtk_box_append (box, label);
  if (row->shapes != NULL)
    gtk_box_append (box, g_object_new (GTK_TYPE_LABEL, "label", row->shapes, "wrap", TRUE, "css-classes",
                                       (const char *[]){ "caption", NULL }, NULL));
  if (row->count > 1)
    gtk_box_append (box, g_object_new (GTK_TYPE_LABEL, "label", times, "valign", GTK_ALIGN_CENTER,
                                       "css-classes", (const char *[]){ "tag", "numeric", NULL }, NULL));
  return GTK_WIDGET (box);
}

/* Takes over @rows and @heading. */
static void
ask (Question *question, GArray *rows, char *heading)
{
  GtkWidget *scroller = gtk_widget_get_ancestor (GTK_WIDGET (question->keys), GTK_TYPE_SCROLLED_WINDOW);
  int height;

  for (guint i = 0; i < MIN (rows->len, MAX_ROWS); i++)
    gtk_box_append (question->keys, row_new (&g_array_index (rows, Row, i)));
  if (rows->len > MAX_ROWS)
    gtk_box_append (question->keys, sut_message_label_new ("…", "step-text"));
  sut_scroller_fit_text (GTK_SCROLLED_WINDOW (scroller), LIST_WIDTH, LIST_HEIGHT);
  /* The dialog may be made narrower. */
  gtk_widget_get_size_request (scroller, NULL, &height);
  gtk_widget_set_size_request (scroller, -1, height);
  gtk_label_set_text (question->heading, heading);
  gtk_widget_set_visible (question->group, rows->len > 0);
  g_array_unref (rows);
  g_free (heading);
}

static void
fold_keys (SutKeyTree *tree, SutModel *model)
{
  g_autofree SutKeyMarks *none = g_new0 (SutKeyMarks, model->checkpoint->entries->len + 1);

  sut_key_tree_init (tree, model, none);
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
  g_autoptr (GPtrArray) mismatched = sut_mapping_list_keys (sut_links_get_template (links)->checkpoint,
                                                            mapping->targets, SUT_KEY_MISMATCHED);
  g_autoptr (GPtrArray) extra =
      sut_mapping_list_keys (sut_links_get_source (links), mapping->sources, SUT_KEY_FREE);
  SutConformDialog *self;
  SutKeyTree a, b;

  if (missing->len + mismatched->len + extra->len == 0)
    {
      sut_document_push (document, (const char *[]){ "conform", NULL }, reply);
      return;
    }

  self = g_object_new (SUT_TYPE_CONFORM_DIALOG, "transient-for", parent, NULL);
  self->document = g_object_ref (document);
  self->reply = *reply;
  fold_keys (&a, sut_document_get_a (document));
  fold_keys (&b, sut_links_get_template (links));
  ask (&self->missing, list_rows (&b, mapping, mapping->targets, SUT_KEY_FREE),
       g_strdup_printf (ngettext ("%u key of B has no link", "%u keys of B have no link", missing->len),
                        missing->len));
  ask (&self->mismatch, list_rows (&b, mapping, mapping->targets, SUT_KEY_MISMATCHED),
       g_strdup_printf (ngettext ("%u key of B is linked to another shape",
                                  "%u keys of B are linked to another shape", mismatched->len),
                        mismatched->len));
  ask (&self->extra, list_rows (&a, mapping, mapping->sources, SUT_KEY_FREE),
       g_strdup_printf (ngettext ("%u key of A is left over", "%u keys of A are left over", extra->len),
                        extra->len));
  sut_key_tree_clear (&a);
  sut_key_tree_clear (&b);
  gtk_window_present (GTK_WINDOW (self));
}
