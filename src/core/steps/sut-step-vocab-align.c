#include "config.h"

#include "core/model/sut-gin.h"
#include "core/steps/sut-vocab-edit.h"

#include <glib/gi18n-lib.h>

/* Accelerators want round tables, and T5X cannot split an odd one over its devices. */
static void
note_lost_padding (SutModel *model, SutAlignment *alignment, SutNotes *notes)
{
  gint64 old_rows = alignment->old->n_rows;
  int multiple = old_rows % 128 == 0 ? 128 : 64;
  gboolean is_t5x = sut_model_get_side_file (model, SUT_GIN_FILE_NAME) != NULL;

  if (old_rows > sut_pieces_count (alignment->old->tokens) && old_rows % multiple == 0
      && alignment->n_rows % multiple != 0)
    sut_notes_add (
        notes, is_t5x ? SUT_NOTE_WARNING : SUT_NOTE_INFO,
        _ ("The old table was padded to a multiple of %d rows. To pad the new one too, add --pad-to %d."),
        multiple, multiple);
}

static gpointer
align_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  SutAlignOptions options = { sut_step_get_all (step, "map"), sut_step_get_int (step, "pad-to"),
                              sut_vocab_edit_get_init (step) == SUT_INIT_PIECES };
  g_autoptr (SutVocabulary) old = sut_vocab_edit_read (step, state->model, error);
  g_autoptr (SutVocabulary) source =
      old != NULL ? sut_vocabulary_open (sut_step_get (step, "tokenizer"), job, error) : NULL;
  g_autoptr (SutVocabulary) new = source != NULL ? sut_vocabulary_new_successor (old, source, error) : NULL;
  g_autoptr (SutAlignment) alignment = new != NULL ? sut_alignment_new (old, new, &options, error) : NULL;
  g_autoptr (SutNotes) notes = sut_notes_new ();
  SutVocabPlan plan = { alignment, sut_vocab_edit_get_init (step), sut_step_get_int (step, "seed"),
                        .notes = notes };

  if (alignment == NULL)
    return NULL;
  if (sut_step_get_int (step, "pad-to") == 1)
    note_lost_padding (state->model, alignment, notes);
  return sut_vocab_edit_prepare (step, state->model, &plan, job, error);
}

static const SutOption options[] = {
  { "tokenizer", SUT_OPTION_PATH, SUT_OPTION_OPERAND, "TOKENIZER",
    N_ ("The new tokenizer: a file, or a folder or a model that has one.") },
  SUT_VOCAB_INIT_OPTIONS ("random"),
  { "map", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "NEW=OLD",
    N_ ("Gives the new piece NEW the row of the old piece OLD.") },
  SUT_VOCAB_PAD_OPTION,
  SUT_VOCAB_TENSOR_OPTIONS,
  { NULL },
};

const SutStepType sut_step_vocab_align = {
  .name = "vocab-align",
  .summary = N_ ("Moves the model to a new vocabulary, in which each common piece keeps its row."),
  .example = "vocab-align new.model --pad-to 128",
  .options = options,
  .prepare = align_prepare,
  .free_prepared = sut_vocab_edit_free,
  .apply = sut_vocab_edit_apply,
};
