#include "config.h"

#include "app/sut-chooser.h"
#include "app/vocabulary/sut-step-draft.h"
#include "app/vocabulary/sut-vocabulary-private.h"
#include "core/analysis/sut-script.h"

#include <glib/gi18n.h>
#include <string.h>

/* A step names each of them on its one line. */
#define MAX_NAMED 500

/* Beginning a change */

static void
tokenizer_chosen (gpointer self, const char *path)
{
  sut_vocabulary_view_begin_draft (self, "vocab-align", "tokenizer", path);
}

static void
corpus_chosen (gpointer self, const char *path)
{
  sut_vocabulary_view_begin_draft (self, "vocab-trim", "corpus", path);
}

static void
ids_chosen (gpointer self, const char *path)
{
  sut_vocabulary_view_begin_draft (self, "vocab-trim", "ids", path);
}

static void
choose_tokenizer (SutVocabularyView *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose the New Tokenizer"), NULL, tokenizer_chosen);
}

static void
choose_corpus (SutVocabularyView *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose a Corpus"), NULL, corpus_chosen);
}

static void
choose_ids (SutVocabularyView *self)
{
  sut_choose (self, SUT_CHOOSE_FILE, _ ("Choose a List of IDs"), NULL, ids_chosen);
}

static void
discard (SutVocabularyView *self)
{
  sut_vocabulary_view_begin_draft (self, NULL, NULL, NULL);
}

static void
search (SutVocabularyView *self)
{
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (GTK_WIDGET (self)));
  gboolean in_new = focus != NULL && gtk_widget_is_ancestor (focus, GTK_WIDGET (self->new));

  sut_piece_list_start_search (in_new ? self->new : self->old);
}

/* Making steps */

static void
push (SutVocabularyView *self, SutStep *step, const SutReply *reply)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();

  g_ptr_array_add (steps, step);
  sut_document_push_steps (self->document, steps, reply);
}

static void
apply (SutVocabularyView *self)
{
  push (self, self->comparison->step, NULL);
}

/* Returns: (transfer full): the step on screen if it is called @name, else a new one. */
static SutStep *
begin_gesture (SutVocabularyView *self, const char *name)
{
  return sut_step_draft_is (self->comparison->step, name) ? sut_step_ref (self->comparison->step)
                                                          : sut_step_draft_new (name);
}

/* A gesture takes effect at once, so that Undo takes it back. */
static void
end_gesture (SutVocabularyView *self, SutStep *draft, const char *toast)
{
  SutComparison *comparison = self->comparison;
  g_autoptr (GError) error = NULL;
  g_autoptr (SutStep) step = sut_step_draft_finish (draft, &error);

  if (step == NULL)
    sut_document_show_error (self->document, _ ("Could Not Change the Vocabulary"), error);
  else if (comparison->is_applied
           && sut_step_get_step_type (comparison->step) == sut_step_get_step_type (step))
    sut_document_replace (self->document, comparison->step, step, &(SutReply){ .toast = toast });
  else
    push (self, step, &(SutReply){ .toast = toast });
}

/* Returns: (transfer none) (nullable): the `--map` of @step that has @text on its left. */
static const char *
find_map (SutStep *step, const char *text, SutVocabulary *old)
{
  gsize length = strlen (text);

  for (const char *const *map = sut_step_get_all (step, "map"); *map != NULL; map++)
    if (g_str_has_prefix (*map, text) && (*map)[length] == '='
        && sut_pieces_find (old->tokens, *map + length + 1) != SUT_NO_ID)
      return *map;
  return NULL;
}

void
sut_vocabulary_actions_map (SutVocabularyView *self, guint old_row, guint new_row)
{
  SutPieceSheet *old = sut_piece_list_get_sheet (self->old), *new = sut_piece_list_get_sheet (self->new);
  const char *text = sut_piece_sheet_get_piece (new, new_row)->text;
  g_autoptr (SutStep) draft = begin_gesture (self, "vocab-align");
  g_autofree char *earlier = g_strdup (find_map (draft, text, old->vocabulary));
  g_autofree char *map = g_strconcat (text, "=", sut_piece_sheet_get_piece (old, old_row)->text, NULL);
  g_autofree char *old_text = sut_piece_sheet_dup_text (old, old_row);
  g_autofree char *new_text = sut_piece_sheet_dup_text (new, new_row);
  g_autofree char *toast = g_strdup_printf (_ ("“%s” takes the row of “%s”"), new_text, old_text);

  if (earlier != NULL)
    sut_step_draft_toggle (&draft, "map", earlier, FALSE);
  sut_step_draft_toggle (&draft, "map", map, TRUE);
  end_gesture (self, draft, toast);
}

static void
map_selected (SutVocabularyView *self)
{
  sut_vocabulary_actions_map (self, sut_piece_list_get_selected (self->old, 0),
                              sut_piece_list_get_selected (self->new, 0));
}

/* Returns: (transfer full) (nullable): the selected texts, which are borrowed; NULL if there are too many. */
static GPtrArray *
list_selected (SutVocabularyView *self)
{
  guint count = sut_piece_list_count_selected (self->active);
  GPtrArray *texts;

  if (count > MAX_NAMED)
    {
      g_autofree char *text =
          g_strdup_printf (_ ("Select at most %d pieces, or use whole scripts or a list of IDs"), MAX_NAMED);

      sut_document_show_toast (self->document, text);
      return NULL;
    }
  texts = g_ptr_array_new ();
  for (guint i = 0; i < count; i++)
    {
      const SutPiece *piece = sut_piece_sheet_get_piece (sut_piece_list_get_sheet (self->active),
                                                         sut_piece_list_get_selected (self->active, i));

      if (piece != NULL)
        g_ptr_array_add (texts, (gpointer) piece->text);
    }
  return texts;
}

/* Lists each of @values under the trim's @option, and no longer under its @opposite. */
static void
trim (SutVocabularyView *self, const char *option, const char *opposite, const GPtrArray *values)
{
  g_autoptr (SutStep) draft = NULL;

  if (values == NULL || values->len == 0)
    return;
  draft = begin_gesture (self, "vocab-trim");
  for (guint i = 0; i < values->len; i++)
    {
      if (g_strv_contains (sut_step_get_all (draft, opposite), values->pdata[i]))
        sut_step_draft_toggle (&draft, opposite, values->pdata[i], FALSE);
      sut_step_draft_toggle (&draft, option, values->pdata[i], TRUE);
    }
  end_gesture (self, draft, _ ("Trimmed the vocabulary"));
}

static void
keep (SutVocabularyView *self)
{
  g_autoptr (GPtrArray) texts = list_selected (self);

  trim (self, "keep", "drop", texts);
}

static void
drop (SutVocabularyView *self)
{
  g_autoptr (GPtrArray) texts = list_selected (self);

  trim (self, "drop", "keep", texts);
}

static void
trim_scripts (SutVocabularyView *self, const char *option, const char *opposite)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (guint script = 0; script < SUT_N_SCRIPTS; script++)
    if (sut_piece_filters_get (self->filters)->scripts[script])
      g_ptr_array_add (names, sut_script_dup_id (script));
  sut_piece_filters_clear_scripts (self->filters);
  trim (self, option, opposite, names);
}

static void
keep_scripts (SutVocabularyView *self)
{
  trim_scripts (self, "keep-script", "drop-script");
}

static void
drop_scripts (SutVocabularyView *self)
{
  trim_scripts (self, "drop-script", "keep-script");
}

/* The window's form, for the steps that need more words */

static gboolean
is_current_side_active (SutVocabularyView *self)
{
  return self->active != NULL
         && sut_piece_list_get_sheet (self->active) == sut_comparison_get_current (self->comparison);
}

static void
show_form (SutVocabularyView *self, const char *name, gboolean with_selection)
{
  g_autoptr (SutStep) draft = sut_step_draft_new (name);
  g_autoptr (GPtrArray) texts = with_selection ? list_selected (self) : g_ptr_array_new ();
  g_autofree char *line = NULL;

  if (texts == NULL)
    return;
  for (guint i = 0; i < texts->len; i++)
    sut_step_add_to_draft (draft, &sut_step_get_step_type (draft)->options[0], texts->pdata[i]);
  line = sut_step_to_text (draft, NULL);
  gtk_widget_activate_action (GTK_WIDGET (self), "win.add-step", "s", line);
}

static void
add_tokens (SutVocabularyView *self)
{
  show_form (self, "vocab-add", FALSE);
}

static void
rename_token (SutVocabularyView *self)
{
  show_form (self, "vocab-rename",
             is_current_side_active (self) && sut_piece_list_count_selected (self->active) == 1);
}

static void
extract_rows (SutVocabularyView *self)
{
  show_form (self, "vocab-extract", is_current_side_active (self));
}

static const struct
{
  const char *name;
  void (*run) (SutVocabularyView *self);
} actions[] = {
  { "view.search", search },
  { "vocab.choose-tokenizer", choose_tokenizer },
  { "vocab.use-b", sut_vocabulary_view_use_b },
  { "vocab.choose-corpus", choose_corpus },
  { "vocab.choose-ids", choose_ids },
  { "vocab.discard", discard },
  { "vocab.apply", apply },
  { "vocab.map", map_selected },
  { "vocab.keep", keep },
  { "vocab.drop", drop },
  { "vocab.keep-scripts", keep_scripts },
  { "vocab.drop-scripts", drop_scripts },
  { "vocab.add", add_tokens },
  { "vocab.rename", rename_token },
  { "vocab.extract", extract_rows },
};

static void
activate (GtkWidget *widget, const char *name, GVariant *parameter)
{
  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    if (g_str_equal (actions[i].name, name))
      actions[i].run (SUT_VOCABULARY_VIEW (widget));
}

void
sut_vocabulary_actions_install (GtkWidgetClass *widget_class)
{
  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    gtk_widget_class_install_action (widget_class, actions[i].name, NULL, activate);
}

static gboolean
has_one_piece (SutPieceList *list)
{
  return sut_piece_list_count_selected (list) == 1
         && sut_piece_sheet_get_piece (sut_piece_list_get_sheet (list), sut_piece_list_get_selected (list, 0))
                != NULL;
}

void
sut_vocabulary_actions_update (SutVocabularyView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  SutComparison *comparison = self->comparison;
  SutModel *b = sut_document_get_b (self->document);
  gboolean ready = comparison != NULL && comparison->old != NULL && self->task == NULL && self->delay == 0
                   && !self->stale && !sut_document_is_busy (self->document);
  gboolean works = ready && comparison->step != NULL && comparison->error == NULL;
  gboolean aligns = works && sut_step_draft_is (comparison->step, "vocab-align");
  gboolean trims = works && sut_step_draft_is (comparison->step, "vocab-trim");
  gboolean has_scripts = memchr (sut_piece_filters_get (self->filters)->scripts, TRUE, SUT_N_SCRIPTS) != NULL;

  sut_piece_list_set_draggable (self->old, aligns);
  sut_piece_list_set_draggable (self->new, aligns);
  gtk_widget_action_set_enabled (widget, "vocab.use-b", b != NULL && sut_model_has_vocabulary (b));
  gtk_widget_action_set_enabled (widget, "vocab.apply", works && !comparison->is_applied);
  gtk_widget_action_set_enabled (widget, "vocab.map",
                                 aligns && has_one_piece (self->old) && has_one_piece (self->new));
  gtk_widget_action_set_enabled (widget, "vocab.keep", trims && self->active != NULL);
  gtk_widget_action_set_enabled (widget, "vocab.drop",
                                 trims ? self->active != NULL : ready && is_current_side_active (self));
  gtk_widget_action_set_enabled (widget, "vocab.keep-scripts", ready && has_scripts);
  gtk_widget_action_set_enabled (widget, "vocab.drop-scripts", ready && has_scripts);
}
