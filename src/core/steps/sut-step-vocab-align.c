#include "config.h"

#include "core/steps/sut-vocab-edit.h"

#include <glib/gi18n-lib.h>

/* In the order of SutRowInit. */
static const char *const init_names[] = { "random", "mean", "zero", NULL };

static SutRowInit
get_init (SutStep *step)
{
  SutRowInit init = SUT_INIT_RANDOM;

  while (init < SUT_INIT_ZERO && !g_str_equal (init_names[init], sut_step_get (step, "init")))
    init++;
  return init;
}

static gpointer
align_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  SutAlignOptions options = { sut_step_get_all (step, "map"), sut_step_get_int (step, "pad-to") };
  g_autoptr (SutVocabulary) old = sut_vocabulary_new_for_model (state->model, error);
  g_autoptr (SutVocabulary) source =
      old != NULL ? sut_vocabulary_open (sut_step_get (step, "tokenizer"), job, error) : NULL;
  g_autoptr (SutVocabulary) new = source != NULL ? sut_vocabulary_new_successor (old, source, error) : NULL;
  g_autoptr (SutAlignment) alignment = new != NULL ? sut_alignment_new (old, new, &options, error) : NULL;
  SutVocabPlan plan = { alignment, get_init (step), sut_step_get_int (step, "seed") };

  return alignment != NULL ? sut_vocab_edit_prepare (step, state->model, &plan, job, error) : NULL;
}

static const SutOption options[] = {
  { "tokenizer", SUT_OPTION_PATH, SUT_OPTION_POSITIONAL | SUT_OPTION_REQUIRED, "TOKENIZER",
    N_ ("The new SentencePiece model, or a folder that has one.") },
  { "init", SUT_OPTION_CHOICE, 0, "HOW",
    N_ ("How new rows start: with the old table's mean and spread, at its mean, or at zero."), "random",
    init_names },
  { "map", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "NEW=OLD",
    N_ ("Gives the new piece NEW the row of the old piece OLD.") },
  { "pad-to", SUT_OPTION_INT, 0, "N", N_ ("Rounds the number of rows up to a multiple of N."), "1" },
  { "seed", SUT_OPTION_INT, 0, "N", N_ ("The seed of the random rows."), "0" },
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
