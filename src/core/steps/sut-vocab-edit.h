/* The one mechanism behind every `vocab-` step. A step works out an alignment in its prepare() and hands it
 * over; this carries it out on the tensors, the tokenizer's files and the configuration. */
#pragma once

#include "core/analysis/sut-alignment.h"
#include "core/model/sut-vocab-axes.h"
#include "core/steps/sut-step.h"

/* The options that every such step ends with. */
#define SUT_VOCAB_TENSOR_OPTIONS                                                                             \
  { "tensor", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "KEY:AXIS",                                              \
    N_ ("A tensor with a vocabulary axis that was not found.") },                                            \
  {                                                                                                          \
    "skip-tensor", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "KEY", N_ ("A tensor to leave as it is.")           \
  }

#define SUT_VOCAB_PAD_OPTION                                                                                 \
  {                                                                                                          \
    "pad-to", SUT_OPTION_INT, 0, "N", N_ ("Rounds the number of rows up to a multiple of N."), "1"           \
  }
#define SUT_VOCAB_INIT_OPTIONS(fallback)                                                                     \
  { "init",                                                                                                  \
    SUT_OPTION_CHOICE,                                                                                       \
    0,                                                                                                       \
    "HOW",                                                                                                   \
    N_ ("How new rows start: with the old table's mean and spread, at its mean, at the mean of the old "     \
        "pieces "                                                                                            \
        "that spell the token, or at zero."),                                                                \
    fallback,                                                                                                \
    sut_row_init_names },                                                                                    \
  {                                                                                                          \
    "seed", SUT_OPTION_INT, 0, "N", N_ ("The seed of the random rows."), "0"                                 \
  }

/* How the row of a new token starts. */
typedef enum
{
  SUT_INIT_RANDOM,
  SUT_INIT_MEAN,
  SUT_INIT_PIECES,
  SUT_INIT_ZERO,
} SutRowInit;

/* In that order, ended by NULL. */
extern const char *const sut_row_init_names[];

typedef struct
{
  SutAlignment *alignment;
  SutRowInit init;
  guint64 seed;
  const GArray *learned;           /* nullable, of SutLearnedToken: new rows of the input table */
  const SutNotes *notes;           /* nullable: what the step has to say itself */
  const char *old_text, *new_text; /* nullable: of a token that is renamed */
} SutVocabPlan;

/* Of a step with SUT_VOCAB_INIT_OPTIONS. */
SutRowInit sut_vocab_edit_get_init (SutStep *step);
/* Returns: (transfer full): the vocabulary of @model, if it can be edited. Its rows are known. */
SutVocabulary *sut_vocab_edit_read (SutStep *step, SutModel *model, GError **error);
/* sut_vocab_axes_find() with the corrections of @step. */
GArray *sut_vocab_edit_find_axes (SutStep *step, SutModel *model, gint64 n_rows, SutNotes *notes,
                                  GError **error);
/* sut_vocab_axes_get_table(), but NULL is an error, and so is a table without values. */
const SutVocabAxis *sut_vocab_edit_get_table (const GArray *axes, GError **error);

/* A step type's three functions. @step has SUT_VOCAB_TENSOR_OPTIONS. */
gpointer sut_vocab_edit_prepare (SutStep *step, SutModel *model, const SutVocabPlan *plan, SutJob *job,
                                 GError **error);
void sut_vocab_edit_free (gpointer prepared);
SutState *sut_vocab_edit_apply (SutStep *step, SutState *state, gpointer prepared, GError **error);
