#include "config.h"

#include "app/vocabulary/sut-vocabulary-view.h"

#include "app/sut-chooser.h"
#include "app/sut-task.h"
#include "app/vocabulary/sut-align-bar.h"
#include "app/vocabulary/sut-pair-table.h"
#include "core/io/sut-text.h"

#include <glib/gi18n.h>

struct _SutVocabularyView
{
  AdwBin parent_instance;

  GtkStack *stack;
  AdwStatusPage *no_old, *no_new;
  GtkLabel *old_name, *old_sizes, *new_name, *new_sizes;
  GtkWidget *use_b;
  SutPairTable *table;
  SutAlignBar *bar;

  SutDocument *document;
  char *chosen; /* nullable: the tokenizer that takes the place of B's */
  gboolean stale;
  SutTask *task;
  SutComparison *comparison;
};

G_DEFINE_FINAL_TYPE (SutVocabularyView, sut_vocabulary_view, ADW_TYPE_BIN)

static void
update_apply (SutVocabularyView *self)
{
  sut_align_bar_set_can_apply (self->bar, self->task == NULL && !sut_document_is_busy (self->document));
}

static void
show_message (SutVocabularyView *self, AdwStatusPage *page, const char *title, const char *text)
{
  g_autofree char *printable = sut_text_printable (text);
  g_autofree char *markup = g_markup_escape_text (printable, -1);

  adw_status_page_set_title (page, title);
  adw_status_page_set_description (page, markup);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (page));
}

/* @owner: (nullable): the model whose tokenizer it is. */
static void
show_side (GtkLabel *name, GtkLabel *sizes, const char *owner, SutVocabulary *vocabulary, gint64 n_rows)
{
  g_autofree char *title = sut_text_printable (owner != NULL ? owner : vocabulary->file->name);
  g_autofree char *tooltip = sut_text_printable (vocabulary->tokenizer->name);
  g_autoptr (GString) text = g_string_new (NULL);
  int n_pieces = (int) sut_pieces_count (vocabulary->tokenizer->pieces);

  g_string_printf (text, ngettext ("%'d piece", "%'d pieces", n_pieces), n_pieces);
  if (n_rows > 0)
    g_string_append_printf (g_string_append (text, " · "), ngettext ("%'d row", "%'d rows", n_rows),
                            (int) n_rows);
  gtk_label_set_text (name, title);
  gtk_widget_set_tooltip_text (GTK_WIDGET (name), tooltip);
  gtk_label_set_text (sizes, text->str);
}

static void
show_comparison (SutVocabularyView *self)
{
  SutComparison *comparison = self->comparison;
  SutAlignment *alignment = comparison->alignment;

  sut_pair_table_set_comparison (self->table, comparison);
  if (comparison->old == NULL && comparison->error != NULL)
    show_message (self, self->no_old, _ ("Could Not Read the Tokenizer"), comparison->error->message);
  else if (comparison->old == NULL)
    show_message (self, self->no_old, _ ("No Tokenizer"),
                  _ ("No SentencePiece model or tokenizer.json lies beside these weights. Choose the one "
                     "that they were trained with."));
  else if (comparison->error != NULL)
    show_message (self, self->no_new, _ ("Could Not Compare"), comparison->error->message);
  else if (alignment == NULL)
    show_message (self, self->no_new, _ ("Nothing to Compare With"),
                  _ ("Choose a tokenizer, or open a second model that has one, to see which pieces would "
                     "keep their rows."));
  else
    {
      show_side (self->old_name, self->old_sizes, comparison->model->location->name, alignment->old,
                 alignment->old->n_rows);
      show_side (self->new_name, self->new_sizes, comparison->owner, alignment->new, alignment->n_rows);
      gtk_widget_set_visible (self->use_b,
                              self->chosen != NULL && sut_document_get_b (self->document) != NULL);
      sut_align_bar_set_comparison (self->bar, comparison);
      gtk_stack_set_visible_child_name (self->stack, "pieces");
    }
}

static gpointer
compare_run (gpointer input, SutJob *job, GError **error)
{
  return sut_comparison_new (input, job);
}

static void
compare_done (gpointer owner, gpointer result, const GError *error)
{
  SutVocabularyView *self = owner;

  g_clear_pointer (&self->comparison, sut_comparison_unref);
  self->comparison = result;
  show_comparison (self);
  update_apply (self);
}

static const SutTaskType compare_task = {
  compare_run,
  compare_done,
  (GDestroyNotify) sut_comparison_request_free,
  (GDestroyNotify) sut_comparison_unref,
};

/* The last comparison stays on screen until the next is ready, unless it is of another model. */
static void
reload (SutVocabularyView *self)
{
  SutHistory *history = sut_document_get_history (self->document);

  self->stale = history == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (history == NULL || self->comparison == NULL
      || self->comparison->model->location != sut_document_get_a (self->document)->location)
    gtk_stack_set_visible_child_name (self->stack, "loading");
  if (self->stale)
    sut_task_clear (&self->task);
  else
    sut_task_start (&self->task, &compare_task, self,
                    sut_comparison_request_new (history, sut_document_get_b (self->document), self->chosen,
                                                sut_align_bar_get_pad_to (self->bar)));
  update_apply (self);
}

static void
map_cb (SutVocabularyView *self)
{
  if (self->stale)
    reload (self);
}

static void
use_b_cb (SutVocabularyView *self)
{
  g_clear_pointer (&self->chosen, g_free);
  reload (self);
}

static void
new_chosen (gpointer widget, const char *path)
{
  SutVocabularyView *self = widget;

  g_free (self->chosen);
  self->chosen = g_strdup (path);
  reload (self);
}

static void
choose_new_cb (SutVocabularyView *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose the New Tokenizer"), NULL, new_chosen);
}

static void
old_chosen (gpointer widget, const char *path)
{
  sut_document_reopen_a (SUT_VOCABULARY_VIEW (widget)->document, &(SutOpenOptions){ .tokenizer = path });
}

static void
choose_old_cb (SutVocabularyView *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose the Model's Tokenizer"), NULL, old_chosen);
}

static void
apply_cb (SutVocabularyView *self)
{
  g_auto (GStrv) words = sut_align_bar_dup_words (self->bar, self->comparison->path);

  sut_document_push (self->document, (const char *const *) words, NULL);
}

static void
search_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  sut_pair_table_start_search (SUT_VOCABULARY_VIEW (widget)->table);
}

static void
sut_vocabulary_view_dispose (GObject *object)
{
  SutVocabularyView *self = SUT_VOCABULARY_VIEW (object);

  sut_task_clear (&self->task);
  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  g_clear_pointer (&self->chosen, g_free);
  g_clear_pointer (&self->comparison, sut_comparison_unref);
  G_OBJECT_CLASS (sut_vocabulary_view_parent_class)->dispose (object);
}

static void
sut_vocabulary_view_class_init (SutVocabularyViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_vocabulary_view_dispose;

  g_type_ensure (SUT_TYPE_ALIGN_BAR);
  g_type_ensure (SUT_TYPE_PAIR_TABLE);
  gtk_widget_class_install_action (widget_class, "view.search", NULL, search_action);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-vocabulary-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, stack);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, no_old);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, no_new);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, old_name);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, old_sizes);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, new_name);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, new_sizes);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, use_b);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, table);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, bar);
  gtk_widget_class_bind_template_callback (widget_class, apply_cb);
  gtk_widget_class_bind_template_callback (widget_class, choose_new_cb);
  gtk_widget_class_bind_template_callback (widget_class, choose_old_cb);
  gtk_widget_class_bind_template_callback (widget_class, map_cb);
  gtk_widget_class_bind_template_callback (widget_class, reload);
  gtk_widget_class_bind_template_callback (widget_class, use_b_cb);
}

static void
sut_vocabulary_view_init (SutVocabularyView *self)
{
  self->stale = TRUE;
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
sut_vocabulary_view_new (SutDocument *document)
{
  SutVocabularyView *self = g_object_new (SUT_TYPE_VOCABULARY_VIEW, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_swapped (document, "state-changed", G_CALLBACK (reload), self);
  g_signal_connect_swapped (document, "b-changed", G_CALLBACK (use_b_cb), self);
  g_signal_connect_swapped (document, "notify::busy", G_CALLBACK (update_apply), self);
  return GTK_WIDGET (self);
}
