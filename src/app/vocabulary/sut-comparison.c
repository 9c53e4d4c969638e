#include "app/vocabulary/sut-comparison.h"

#include "app/vocabulary/sut-step-draft.h"
#include "core/model/sut-vocab-axes.h"

SutStep *
sut_comparison_find_applied (SutHistory *history, guint *index)
{
  for (guint i = sut_history_get_cursor (history); i-- > 0;)
    if (sut_history_get_error (history, i) == NULL
        && sut_history_get_state (history, i + 1)->alignment != NULL)
      {
        if (index != NULL)
          *index = i;
        return sut_history_get_step (history, i);
      }
  return NULL;
}

static const char *const *
get_option (SutComparison *self, const char *name)
{
  return self->step != NULL ? sut_step_get_all (self->step, name) : NULL;
}

/* @after: (nullable): the model that the step makes. */
static void
make_sheets (SutComparison *self, SutVocabulary *old, SutModel *after)
{
  const SutVocabAxis *table;
  SutEntry *changed = NULL;
  int axis;

  self->axes = sut_vocab_axes_find (self->model->checkpoint, old->n_rows, get_option (self, "tensor"), NULL,
                                    NULL, NULL);
  table = self->axes != NULL ? sut_vocab_axes_get_table (self->axes) : NULL;
  axis = table != NULL ? table->axis : 0;
  self->old =
      sut_piece_sheet_new (old, self->alignment, FALSE, table != NULL ? table->entry->tensor : NULL, axis);
  if (self->alignment == NULL)
    return;

  if (table != NULL && after != NULL)
    changed = sut_checkpoint_lookup (after->checkpoint, table->entry->path->key);
  self->new = sut_piece_sheet_new (self->alignment->new, self->alignment, TRUE,
                                   changed != NULL ? changed->tensor : NULL, axis);
  /* So that a row looks the same on both sides. */
  self->new->range = self->old->range;
}

static void
show_result (SutComparison *self, SutState *after)
{
  self->alignment = sut_alignment_ref (after->alignment);
  self->notes = g_ptr_array_ref (after->notes);
  make_sheets (self, self->alignment->old, after->model);
}

/* Vocabularies that no step can move between are still worth seeing side by side. */
static void
show_without_result (SutComparison *self, SutJob *job)
{
  g_autoptr (SutVocabulary) old = NULL;
  g_autoptr (SutVocabulary) new = NULL;
  g_autoptr (GError) error = NULL;

  if (sut_model_has_vocabulary (self->model))
    old = sut_vocabulary_new_for_model (self->model, &error);
  if (old == NULL)
    {
      g_clear_error (&self->error);
      self->error = g_steal_pointer (&error);
      return;
    }
  if (sut_step_draft_is (self->step, "vocab-align")
      && (new = sut_vocabulary_open (sut_step_get (self->step, "tokenizer"), job, NULL)) != NULL)
    self->alignment = sut_alignment_new (old, new, NULL, NULL);
  make_sheets (self, old, NULL);
}

/* The step has just counted the corpus, and the core remembers that. */
static void
prepare_estimates (SutComparison *self, SutJob *job)
{
  SutVocabulary *old = self->old->vocabulary;
  SutTrimOptions options = { .corpus = sut_step_get (self->step, "corpus"),
                             .has_top = sut_step_has (self->step, "top") };
  g_autoptr (GArray) axes =
      sut_vocab_axes_find (self->model->checkpoint, old->n_rows, get_option (self, "tensor"),
                           get_option (self, "skip-tensor"), NULL, NULL);

  self->trim = sut_trim_new (old, &options, job, NULL);
  self->size = sut_checkpoint_get_totals (self->model->checkpoint).size;
  self->row_size = axes != NULL ? sut_vocab_axes_get_row_size (axes) : 0;
}

static void
try_draft (SutComparison *self, SutState *state, SutJob *job)
{
  g_autoptr (SutState) after = NULL;

  if ((self->step = sut_step_draft_finish (self->draft, &self->error)) != NULL)
    after = sut_step_run (self->step, state, job, &self->error);
  if (!sut_job_check (job, NULL))
    return;
  if (after == NULL)
    {
      show_without_result (self, job);
      return;
    }
  show_result (self, after);
  if (sut_step_draft_has_corpus (self->step))
    prepare_estimates (self, job);
}

SutComparison *
sut_comparison_new (SutHistory *history, SutStep *draft, SutJob *job)
{
  SutComparison *self = g_atomic_rc_box_new0 (SutComparison);
  guint index = sut_history_get_cursor (history);
  SutStep *applied = draft == NULL ? sut_comparison_find_applied (history, &index) : NULL;
  SutState *state = sut_history_get_state (history, index);

  self->model = sut_model_ref (state->model);
  if (draft != NULL)
    {
      self->draft = sut_step_ref (draft);
      try_draft (self, state, job);
    }
  else if (applied != NULL)
    {
      self->step = sut_step_ref (applied);
      self->is_applied = TRUE;
      show_result (self, sut_history_get_state (history, index + 1));
    }
  else
    show_without_result (self, job);
  return self;
}

SutComparison *
sut_comparison_ref (SutComparison *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_comparison (gpointer data)
{
  SutComparison *self = data;

  g_clear_pointer (&self->axes, g_array_unref);
  sut_model_unref (self->model);
  g_clear_pointer (&self->old, sut_piece_sheet_unref);
  g_clear_pointer (&self->new, sut_piece_sheet_unref);
  g_clear_pointer (&self->alignment, sut_alignment_unref);
  g_clear_error (&self->error);
  g_clear_pointer (&self->draft, sut_step_unref);
  g_clear_pointer (&self->step, sut_step_unref);
  g_clear_pointer (&self->notes, g_ptr_array_unref);
  g_clear_pointer (&self->trim, sut_trim_unref);
}

void
sut_comparison_unref (SutComparison *self)
{
  g_atomic_rc_box_release_full (self, clear_comparison);
}

SutPieceSheet *
sut_comparison_get_current (SutComparison *self)
{
  return self->is_applied ? self->new : self->old;
}
