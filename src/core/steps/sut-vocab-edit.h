/* The one mechanism behind every `vocab-` step. A step works out an alignment in its prepare() and hands it
 * over; this carries it out on the tensors, the tokenizer's files and the configuration. */
#pragma once

#include "core/analysis/sut-alignment.h"
#include "core/steps/sut-step.h"

/* The options that every such step ends with. */
#define SUT_VOCAB_TENSOR_OPTIONS                                                                             \
  { "tensor", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "KEY:AXIS",                                              \
    N_ ("A tensor with a vocabulary axis that was not found.") },                                            \
  {                                                                                                          \
    "skip-tensor", SUT_OPTION_TEXT, SUT_OPTION_REPEATED, "KEY", N_ ("A tensor to leave as it is.")           \
  }

/* How the row of a new token starts. */
typedef enum
{
  SUT_INIT_RANDOM,
  SUT_INIT_MEAN,
  SUT_INIT_ZERO,
} SutRowInit;

typedef struct
{
  SutAlignment *alignment;
  SutRowInit init;
  guint64 seed;
} SutVocabPlan;

/* A step type's three functions. @step has SUT_VOCAB_TENSOR_OPTIONS. */
gpointer sut_vocab_edit_prepare (SutStep *step, SutModel *model, const SutVocabPlan *plan, SutJob *job,
                                 GError **error);
void sut_vocab_edit_free (gpointer prepared);
SutState *sut_vocab_edit_apply (SutStep *step, SutState *state, gpointer prepared, GError **error);
