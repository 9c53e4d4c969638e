#include "app/vocabulary/sut-comparison.h"

#include "core/model/sut-vocab-axes.h"

struct _SutComparisonRequest
{
  SutHistory *history;
  SutModel *b;
  char *path;
  gint64 pad_to;
};

SutComparisonRequest *
sut_comparison_request_new (SutHistory *history, SutModel *b, const char *path, gint64 pad_to)
{
  SutComparisonRequest *self = g_new (SutComparisonRequest, 1);

  *self = (SutComparisonRequest){ sut_history_ref (history), b != NULL ? sut_model_ref (b) : NULL,
                                  g_strdup (path), pad_to };
  return self;
}

void
sut_comparison_request_free (SutComparisonRequest *self)
{
  sut_history_unref (self->history);
  g_clear_pointer (&self->b, sut_model_unref);
  g_free (self->path);
  g_free (self);
}

char *
sut_comparison_fold (const char *text)
{
  g_autofree char *valid = NULL;

  if (g_str_is_ascii (text))
    return g_ascii_strdown (text, -1);
  valid = g_utf8_make_valid (text, -1);
  return g_utf8_casefold (valid, -1);
}

static void
add_pair (SutComparison *self, gint64 old_row, gint64 new_row, SutRowStatus status)
{
  const SutPiece *old = sut_pieces_get (self->alignment->old->tokens, old_row);
  const SutPiece *new = sut_pieces_get (self->alignment->new->tokens, new_row);
  g_autofree char *both = old != NULL && new != NULL && !g_str_equal (old->text, new->text)
                              ? g_strconcat (old->text, "\n", new->text, NULL)
                              : NULL;
  const SutPiece *either = new != NULL ? new : old;
  g_autofree char *folded = sut_comparison_fold (both != NULL ? both : either != NULL ? either->text : "");
  SutPair pair = { (gint32) old_row, (gint32) new_row, status, g_string_chunk_insert (self->texts, folded) };

  g_array_append_val (self->pairs, pair);
}

static void
list_pairs (SutComparison *self)
{
  SutAlignment *alignment = self->alignment;

  self->pairs = g_array_new (FALSE, FALSE, sizeof (SutPair));
  self->texts = g_string_chunk_new (1 << 16);
  for (gint64 row = 0; row < alignment->n_rows; row++)
    add_pair (self, alignment->sources[row], row, sut_alignment_get_status (alignment, row));
  for (gint64 row = 0; row < sut_pieces_count (alignment->old->tokens); row++)
    if (sut_alignment_is_dropped (alignment, row))
      add_pair (self, row, SUT_NO_ID, SUT_ROW_DROPPED);
}

static gboolean
is_same_path (const char *a, const char *b)
{
  g_autofree char *first = g_canonicalize_filename (a, NULL);
  g_autofree char *second = g_canonicalize_filename (b, NULL);

  return g_str_equal (first, second);
}

/* If the latest `vocab-align` took this tokenizer, the comparison is with the model as it was before. */
static void
choose_model (SutComparison *self, SutHistory *history)
{
  guint count = sut_history_get_cursor (history);

  for (guint i = count; i-- > 0;)
    {
      SutStep *step = sut_history_get_step (history, i);

      if (!g_str_equal (sut_step_get_step_type (step)->name, "vocab-align")
          || sut_history_get_error (history, i) != NULL)
        continue;
      if (self->path == NULL && self->error == NULL)
        self->path = g_strdup (sut_step_get (step, "tokenizer"));
      if (self->path != NULL && is_same_path (self->path, sut_step_get (step, "tokenizer")))
        {
          self->applied = sut_step_ref (step);
          count = i;
        }
      break;
    }
  self->model = sut_model_ref (sut_history_get_state (history, count)->model);
}

/* Vocabularies that no step can move between are still worth seeing side by side. */
static void
align (SutComparison *self, SutVocabulary *source, gint64 pad_to)
{
  SutStep *step = self->applied;
  g_autoptr (SutVocabulary) new = sut_vocabulary_new_successor (self->old, source, &self->obstacle);
  SutAlignOptions options = { NULL, pad_to };

  if (step != NULL)
    options = (SutAlignOptions){ sut_step_get_all (step, "map"), sut_step_get_int (step, "pad-to") };
  self->alignment = sut_alignment_new (self->old, new != NULL ? new : source, &options, &self->error);
  if (self->alignment == NULL)
    return;

  list_pairs (self);
  if (new != NULL)
    self->axes = sut_vocab_axes_find (self->model->checkpoint, self->old->n_rows,
                                      step != NULL ? sut_step_get_all (step, "tensor") : NULL, NULL, NULL,
                                      &self->obstacle);
}

SutComparison *
sut_comparison_new (const SutComparisonRequest *request, SutJob *job)
{
  SutComparison *self = g_atomic_rc_box_new0 (SutComparison);
  g_autoptr (SutVocabulary) source = NULL;
  g_autoptr (GError) error = NULL;

  self->path = g_strdup (request->path);
  if (self->path == NULL && request->b != NULL && sut_model_has_vocabulary (request->b))
    source = sut_vocabulary_new_for_model (request->b, &self->error);
  if (source != NULL)
    {
      self->path = g_strdup (sut_side_file_get_label (source->file));
      self->owner = g_strdup (request->b->location->name);
    }
  choose_model (self, request->history);

  if (sut_model_has_vocabulary (self->model))
    self->old = sut_vocabulary_new_for_model (self->model, &error);
  if (self->old == NULL)
    {
      g_clear_error (&self->error);
      self->error = g_steal_pointer (&error);
    }
  if (self->old == NULL || self->path == NULL || !sut_job_check (job, NULL))
    return self;

  /* The step reads the file alone, without what lies beside it in B, so the preview must too. */
  g_clear_pointer (&source, sut_vocabulary_unref);
  if ((source = sut_vocabulary_open (self->path, job, &self->error)) != NULL)
    align (self, source, request->pad_to);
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

  sut_model_unref (self->model);
  g_clear_pointer (&self->old, sut_vocabulary_unref);
  g_clear_error (&self->error);
  g_clear_pointer (&self->alignment, sut_alignment_unref);
  g_free (self->path);
  g_free (self->owner);
  g_clear_pointer (&self->applied, sut_step_unref);
  g_clear_error (&self->obstacle);
  g_clear_pointer (&self->axes, g_array_unref);
  g_clear_pointer (&self->pairs, g_array_unref);
  g_clear_pointer (&self->texts, g_string_chunk_free);
}

void
sut_comparison_unref (SutComparison *self)
{
  g_atomic_rc_box_release_full (self, clear_comparison);
}
