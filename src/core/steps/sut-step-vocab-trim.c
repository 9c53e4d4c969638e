#include "config.h"

#include "core/analysis/sut-trim.h"
#include "core/steps/sut-vocab-edit.h"

#include <glib/gi18n-lib.h>

static gboolean
trim_check (SutStep *step, GError **error)
{
  static const char *const choices[] = { "ids", "corpus", "drop", "drop-script", "keep-script" };

  if (sut_step_has (step, "top") && !sut_step_has (step, "corpus"))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--top counts the pieces of a corpus. Name one with --corpus."));
  for (gsize i = 0; i < G_N_ELEMENTS (choices); i++)
    if (sut_step_has (step, choices[i]))
      return TRUE;
  return sut_fail (
      error, SUT_ERROR_USAGE,
      _ ("Say what is to stay with --ids, --corpus or --keep-script, or what is to go with --drop "
         "or --drop-script."));
}

static gpointer
trim_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  SutTrimOptions options = {
    .ids = sut_step_get (step, "ids"),
    .corpus = sut_step_get (step, "corpus"),
    .keep = sut_step_get_all (step, "keep"),
    .drop = sut_step_get_all (step, "drop"),
    .keep_scripts = sut_step_get_all (step, "keep-script"),
    .drop_scripts = sut_step_get_all (step, "drop-script"),
    .has_top = sut_step_has (step, "top"),
  };
  gint64 top = options.has_top ? sut_step_get_int (step, "top") : SUT_TRIM_ALL;
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutVocabulary) old = sut_vocab_edit_read (step, state->model, error);
  g_autoptr (SutTrim) trim = old != NULL ? sut_trim_new (old, &options, job, error) : NULL;
  g_autoptr (SutAlignment) alignment =
      trim != NULL ? sut_trim_align (trim, top, sut_step_get_int (step, "pad-to"), notes, error) : NULL;
  SutVocabPlan plan = { alignment, SUT_INIT_MEAN, .notes = notes };

  return alignment != NULL ? sut_vocab_edit_prepare (step, state->model, &plan, job, error) : NULL;
}

static const SutOption options[] = {
  { "ids", SUT_OPTION_PATH, 0, "FILE", N_ ("The ids to keep: a PyTorch or NumPy file, JSON, or text.") },
  { "corpus", SUT_OPTION_PATH, 0, "FILE",
    N_ ("Keeps the pieces that this text uses. It may be JSON Lines, and gzipped.") },
  { "top", SUT_OPTION_INT, 0, "N", N_ ("Keeps only the N ordinary pieces that the corpus uses most.") },
  { "keep", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "PIECE", N_ ("A piece to keep in any case.") },
  { "drop", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "PIECE", N_ ("A piece to drop, unless it is needed.") },
  { "keep-script", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "NAME",
    N_ ("Keeps every piece of a script, such as Latin.") },
  { "drop-script", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "NAME", N_ ("Drops the pieces of a script.") },
  SUT_VOCAB_PAD_OPTION,
  SUT_VOCAB_TENSOR_OPTIONS,
  { NULL },
};

const SutStepType sut_step_vocab_trim = {
  .name = "vocab-trim",
  .summary = N_ ("Drops tokens from the tables, the tokenizer and the configuration."),
  .example = "vocab-trim --corpus train.txt --top 30000",
  .options = options,
  .check = trim_check,
  .prepare = trim_prepare,
  .free_prepared = sut_vocab_edit_free,
  .apply = sut_vocab_edit_apply,
};
