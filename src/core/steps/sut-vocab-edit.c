#include "config.h"

#include "core/model/sut-vocab-axes.h"
#include "core/steps/sut-vocab-edit-private.h"

#include <glib/gi18n-lib.h>

/* So many rows without a token could be T5's sentinels. */
#define SUSPICIOUS_SPARE_ROWS 100

typedef struct
{
  SutModel *model;
  SutNotes *notes;
  SutAlignment *alignment;
} Prepared;

void
sut_vocab_edit_free (gpointer prepared)
{
  Prepared *self = prepared;

  sut_model_unref (self->model);
  g_ptr_array_unref (self->notes);
  sut_alignment_unref (self->alignment);
  g_free (self);
}

gboolean
sut_vocab_edit_json (SutModel *model, const char *name, SutJsonEditFunc func, gpointer data, GError **error)
{
  SutSideFile *file = sut_model_get_side_file (model, name);
  g_autoptr (SutJsonDoc) doc = NULL;
  g_autoptr (SutJsonEdit) edit = NULL;
  g_autoptr (GBytes) text = NULL;

  if (file == NULL)
    return TRUE;
  if ((doc = sut_side_file_read_json (file, error)) == NULL)
    return FALSE;
  if (!sut_json_is (sut_json_doc_get_root (doc), SUT_JSON_OBJECT))
    return sut_fail (error, SUT_ERROR_DAMAGED, _ ("%s is not a JSON object. Correct or remove it."),
                     sut_side_file_get_label (file));

  edit = sut_json_edit_new (doc);
  func (edit, sut_json_doc_get_root (doc), data);
  text = sut_json_edit_apply (edit);
  if (!g_bytes_equal (text, sut_json_doc_get_text (doc)))
    {
      g_autoptr (SutSideFile) changed = sut_side_file_new_for_bytes (name, text);

      sut_model_set_side_file (model, changed);
    }
  return TRUE;
}

static gboolean
check_rows (SutModel *model, SutVocabulary *old, gint64 old_rows, SutNotes *notes, GError **error)
{
  gint64 n_tokens = sut_pieces_count (old->tokens);
  gint64 first_added = sut_pieces_find_type (old->tokens, SUT_PIECE_ADDED);
  gint64 needed = old->n_rows > 0 && first_added != SUT_NO_ID ? first_added : n_tokens;

  if (needed > old_rows)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("%s gives %lld tokens and the model's tables have only %lld rows, so it is not the "
                        "tokenizer of these weights. Name the right one with --tokenizer."),
                     old->tokenizer->name, (long long) needed, (long long) old_rows);

  if (old->declared_size > 0 && old->declared_size != old_rows)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The configuration said that there are %lld rows, but the tables had %lld."),
                   (long long) old->declared_size, (long long) old_rows);
  if (old_rows - n_tokens >= SUSPICIOUS_SPARE_ROWS && sut_model_get_side_file (model, "config.json") == NULL
      && sut_token_layout_count_sentinels (old->tokens) == 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The last %lld rows have no piece and are left out. If they hold T5's sentinels, name "
                      "the model's configuration with --config."),
                   (long long) (old_rows - n_tokens));
  return TRUE;
}

static void
note_counts (SutAlignment *alignment, gint64 old_rows, SutNotes *notes)
{
  const gint64 *counts = alignment->counts;

  sut_notes_add (notes, SUT_NOTE_INFO,
                 _ ("The vocabulary goes from %lld to %lld rows: %lld kept, %lld moved, %lld new, %lld of "
                    "padding; %lld dropped."),
                 (long long) old_rows, (long long) alignment->n_rows, (long long) counts[SUT_ROW_KEPT],
                 (long long) counts[SUT_ROW_MOVED], (long long) counts[SUT_ROW_NEW],
                 (long long) counts[SUT_ROW_PADDING], (long long) counts[SUT_ROW_DROPPED]);
}

static void
note_side_files (SutModel *before, SutModel *after, SutNotes *notes)
{
  g_autoptr (GPtrArray) written = g_ptr_array_new ();
  g_autofree char *names = NULL;

  for (guint i = 0; i < after->side_files->len; i++)
    {
      SutSideFile *file = after->side_files->pdata[i];

      if (file != sut_model_get_side_file (before, file->name))
        g_ptr_array_add (written, file->name);
    }
  g_ptr_array_add (written, NULL);
  names = g_strjoinv (", ", (char **) written->pdata);
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Side files written anew: %s."), names);
}

gpointer
sut_vocab_edit_prepare (SutStep *step, SutModel *model, const SutVocabPlan *plan, SutJob *job, GError **error)
{
  SutAlignment *alignment = plan->alignment;
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutNotes) warnings = sut_notes_new ();
  g_autoptr (GArray) axes =
      sut_vocab_axes_find (model->checkpoint, alignment->old->n_rows, sut_step_get_all (step, "tensor"),
                           sut_step_get_all (step, "skip-tensor"), warnings, error);
  g_autoptr (SutCheckpoint) checkpoint = NULL;
  g_autoptr (SutModel) result = NULL;
  const SutVocabAxis *first;
  gint64 old_rows;
  Prepared *self;

  if (axes == NULL)
    return NULL;
  first = &g_array_index (axes, SutVocabAxis, 0);
  old_rows = first->entry->tensor->shape[first->axis];
  if (!check_rows (model, alignment->old, old_rows, warnings, error))
    return NULL;

  note_counts (alignment, old_rows, notes);
  if ((checkpoint = sut_vocab_edit_tensors (model->checkpoint, axes, plan, notes, job, error)) == NULL)
    return NULL;
  result = sut_model_derive (model, checkpoint);
  if (!sut_vocab_edit_tokenizer (result, alignment, warnings, error)
      || !sut_vocab_edit_gin (result, alignment, warnings, error)
      || !sut_vocab_edit_configuration (result, alignment, old_rows, warnings, error))
    return NULL;
  note_side_files (model, result, notes);
  sut_notes_extend (notes, warnings);

  self = g_new (Prepared, 1);
  *self = (Prepared){ g_steal_pointer (&result), g_steal_pointer (&notes), sut_alignment_ref (alignment) };
  return self;
}

SutState *
sut_vocab_edit_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  Prepared *self = prepared;
  SutState *result = sut_state_derive (state, self->model);

  sut_notes_extend (result->notes, self->notes);
  result->alignment = sut_alignment_ref (self->alignment);
  return result;
}
