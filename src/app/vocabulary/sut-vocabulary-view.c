#include "config.h"

#include "app/sut-chooser.h"
#include "app/vocabulary/sut-step-draft.h"
#include "app/vocabulary/sut-vocabulary-private.h"
#include "core/io/sut-text.h"

#include <glib/gi18n.h>

/* A draft is tried once its options have rested for so long. */
#define DELAY_MS 250
#define PULSE_MS 150

G_DEFINE_FINAL_TYPE (SutVocabularyView, sut_vocabulary_view, ADW_TYPE_BIN)

static void
show_message (SutVocabularyView *self, const char *title, const char *text)
{
  g_autofree char *printable = sut_text_printable (text);
  g_autofree char *markup = g_markup_escape_text (printable, -1);

  adw_status_page_set_title (self->no_old, title);
  adw_status_page_set_description (self->no_old, markup);
  gtk_stack_set_visible_child (self->stack, GTK_WIDGET (self->no_old));
}

static char *
dup_new_name (SutVocabularyView *self)
{
  SutStep *step = self->comparison->step;
  SutModel *b = sut_document_get_b (self->document);

  if (sut_step_draft_is (step, "vocab-align") && b != NULL
      && g_str_equal (b->location->address, sut_step_get (step, "tokenizer")))
    return g_strdup (b->location->name);
  if (sut_step_draft_is (step, "vocab-align"))
    return g_path_get_basename (sut_step_get (step, "tokenizer"));
  if (sut_step_draft_has_corpus (step))
    {
      g_autofree char *corpus = g_path_get_basename (sut_step_get (step, "corpus"));

      return g_strdup_printf (_ ("trimmed to %s"), corpus);
    }
  return step != NULL ? g_strdup_printf (_ ("after %s"), sut_step_get_step_type (step)->name) : NULL;
}

static void
split_sentence (SutVocabularyView *self)
{
  if (self->comparison == NULL)
    return;
  sut_sentence_set (self->old_split, self->comparison->old, gtk_editable_get_text (self->text));
  sut_sentence_set (self->new_split, self->comparison->new, gtk_editable_get_text (self->text));
}

static void
show_comparison (SutVocabularyView *self)
{
  SutComparison *comparison = self->comparison;
  g_autofree char *new_name = dup_new_name (self);

  sut_piece_list_set_sheet (self->old, comparison->old,
                            comparison->new != NULL ? _ ("Old Pieces") : _ ("Pieces"),
                            comparison->model->location->name);
  sut_piece_list_set_sheet (self->new, comparison->new, _ ("New Pieces"), new_name);
  split_sentence (self);
  if (comparison->old == NULL && comparison->error != NULL)
    show_message (self, _ ("Could Not Read the Tokenizer"), comparison->error->message);
  else if (comparison->old == NULL)
    show_message (self, _ ("No Tokenizer"),
                  _ ("No tokenizer lies beside these weights. Choose the one that they were trained with."));
  else
    {
      sut_piece_filters_set_comparison (self->filters, comparison);
      sut_draft_bar_set_comparison (self->bar, comparison);
      gtk_stack_set_visible_child_name (self->stack, "pieces");
    }
}

/* Comparing */

typedef struct
{
  SutHistory *history;
  SutStep *draft;
} Request;

static void
free_request (gpointer data)
{
  Request *request = data;

  sut_history_unref (request->history);
  g_clear_pointer (&request->draft, sut_step_unref);
  g_free (request);
}

static gpointer
compare_run (gpointer input, SutJob *job, GError **error)
{
  Request *request = input;

  return sut_comparison_new (request->history, request->draft, job);
}

static void
stop_comparing (SutVocabularyView *self)
{
  sut_task_clear (&self->task);
  g_clear_handle_id (&self->delay, g_source_remove);
  g_clear_handle_id (&self->pulse, g_source_remove);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), FALSE);
}

static void
compare_done (gpointer owner, gpointer result, const GError *error)
{
  SutVocabularyView *self = owner;

  stop_comparing (self);
  g_clear_pointer (&self->comparison, sut_comparison_unref);
  self->comparison = result;
  show_comparison (self);
  sut_vocabulary_actions_update (self);
}

static const SutTaskType compare_task = { compare_run, compare_done, free_request,
                                          (GDestroyNotify) sut_comparison_unref };

static gboolean
pulse_cb (gpointer data)
{
  SutVocabularyView *self = data;
  double progress = sut_task_get_progress (self->task);

  if (progress < 0 || progress >= 1)
    gtk_progress_bar_pulse (self->progress);
  else
    gtk_progress_bar_set_fraction (self->progress, progress);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), TRUE);
  return G_SOURCE_CONTINUE;
}

/* A draft rests once it is applied, and comes back with Undo. */
static void
start_comparing (SutVocabularyView *self, SutHistory *history)
{
  SutStep *draft = sut_draft_bar_get_draft (self->bar);
  Request *request = g_new0 (Request, 1);

  request->history = sut_history_ref (history);
  if (draft != NULL && sut_comparison_find_applied (history, NULL) == self->draft_base)
    request->draft = sut_step_ref (draft);
  sut_task_start (&self->task, &compare_task, self, request);
  self->pulse = g_timeout_add (PULSE_MS, pulse_cb, self);
}

/* The last comparison stays on screen until the next is ready, unless it is of another model. */
static void
reload (SutVocabularyView *self)
{
  SutHistory *history = sut_document_get_history (self->document);

  stop_comparing (self);
  self->stale = history == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (history == NULL || self->comparison == NULL
      || self->comparison->model->location != sut_document_get_a (self->document)->location)
    gtk_stack_set_visible_child_name (self->stack, "loading");
  if (!self->stale)
    start_comparing (self, history);
  sut_vocabulary_actions_update (self);
}

static void
rested_cb (gpointer data)
{
  SUT_VOCABULARY_VIEW (data)->delay = 0;
  reload (data);
}

static void
revised_cb (SutVocabularyView *self)
{
  stop_comparing (self);
  self->delay = g_timeout_add_once (DELAY_MS, rested_cb, self);
  sut_vocabulary_actions_update (self);
}

static void
map_cb (SutVocabularyView *self)
{
  if (self->stale)
    reload (self);
}

void
sut_vocabulary_view_begin_draft (SutVocabularyView *self, const char *name, const char *option,
                                 const char *path)
{
  SutHistory *history = sut_document_get_history (self->document);
  SutStep *base = history != NULL ? sut_comparison_find_applied (history, NULL) : NULL;
  g_autoptr (SutStep) draft = name != NULL ? sut_step_draft_new (name) : NULL;

  if (draft != NULL)
    sut_step_draft_toggle (&draft, option, path, TRUE);
  sut_draft_bar_set_draft (self->bar, draft);
  if (draft != NULL)
    sut_draft_bar_show_waiting (self->bar);
  g_clear_pointer (&self->draft_base, sut_step_unref);
  self->draft_base = base != NULL ? sut_step_ref (base) : NULL;
  reload (self);
}

void
sut_vocabulary_view_use_b (SutVocabularyView *self)
{
  SutModel *b = sut_document_get_b (self->document);

  if (b != NULL && sut_model_has_vocabulary (b))
    sut_vocabulary_view_begin_draft (self, "vocab-align", "tokenizer", b->location->address);
  else
    sut_vocabulary_view_begin_draft (self, NULL, NULL, NULL);
}

static void
state_changed_cb (SutVocabularyView *self)
{
  SutModel *a = sut_document_get_a (self->document);

  if (a == NULL || sut_model_get_opened (a) == self->opened)
    {
      reload (self);
      return;
    }
  g_clear_pointer (&self->opened, sut_model_unref);
  self->opened = sut_model_ref (sut_model_get_opened (a));
  sut_vocabulary_view_use_b (self);
}

/* The lists */

static void
filter_changed_cb (SutVocabularyView *self)
{
  sut_piece_list_set_filter (self->old, sut_piece_filters_get (self->filters));
  sut_piece_list_set_filter (self->new, sut_piece_filters_get (self->filters));
  sut_vocabulary_actions_update (self);
}

static void
selected_cb (SutVocabularyView *self, SutPieceList *list)
{
  SutPieceList *other = list == self->old ? self->new : self->old;
  guint count = sut_piece_list_count_selected (list);
  gint64 partner = SUT_NO_ID;

  if (count == 1)
    partner = sut_piece_list_get_sheet (list)->rows[sut_piece_list_get_selected (list, 0)].partner;
  sut_piece_list_point_at (other, partner);
  if (count > 0)
    sut_piece_list_point_at (list, SUT_NO_ID);
  self->active = count > 0 ? list : sut_piece_list_count_selected (other) > 0 ? other : NULL;
  sut_selection_bar_show (self->selection, self->active);
  sut_vocabulary_actions_update (self);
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
sut_vocabulary_view_dispose (GObject *object)
{
  SutVocabularyView *self = SUT_VOCABULARY_VIEW (object);

  if (self->document != NULL)
    {
      stop_comparing (self);
      g_signal_handlers_disconnect_by_data (self->document, self);
    }
  g_clear_object (&self->document);
  g_clear_pointer (&self->opened, sut_model_unref);
  g_clear_pointer (&self->draft_base, sut_step_unref);
  g_clear_pointer (&self->comparison, sut_comparison_unref);
  G_OBJECT_CLASS (sut_vocabulary_view_parent_class)->dispose (object);
}

static void
sut_vocabulary_view_class_init (SutVocabularyViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_vocabulary_view_dispose;

  g_type_ensure (SUT_TYPE_DRAFT_BAR);
  g_type_ensure (SUT_TYPE_PIECE_FILTERS);
  g_type_ensure (SUT_TYPE_PIECE_LIST);
  g_type_ensure (SUT_TYPE_SELECTION_BAR);
  g_type_ensure (SUT_TYPE_SENTENCE);
  sut_vocabulary_actions_install (widget_class);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-vocabulary-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, stack);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, no_old);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, progress);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, filters);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, old);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, new);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, selection);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, text);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, old_split);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, new_split);
  gtk_widget_class_bind_template_child (widget_class, SutVocabularyView, bar);
  gtk_widget_class_bind_template_callback (widget_class, choose_old_cb);
  gtk_widget_class_bind_template_callback (widget_class, filter_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, map_cb);
  gtk_widget_class_bind_template_callback (widget_class, revised_cb);
  gtk_widget_class_bind_template_callback (widget_class, selected_cb);
  gtk_widget_class_bind_template_callback (widget_class, split_sentence);
  gtk_widget_class_bind_template_callback (widget_class, sut_vocabulary_actions_map);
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
  g_signal_connect_swapped (document, "state-changed", G_CALLBACK (state_changed_cb), self);
  g_signal_connect_swapped (document, "b-changed", G_CALLBACK (sut_vocabulary_view_use_b), self);
  g_signal_connect_swapped (document, "notify::busy", G_CALLBACK (sut_vocabulary_actions_update), self);
  state_changed_cb (self);
  return GTK_WIDGET (self);
}
