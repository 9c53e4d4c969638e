/* What the parts of the explainer share. sut-explain.c runs them, sut-explain-values.c has the reasons for a
 * key that both sides have, and sut-explain-keys.c those for a key that one side lacks. */
#pragma once

#include "core/analysis/sut-explain.h"
#include "core/analysis/sut-token-labels.h"

/* The most elements of a probe. */
#define SUT_PROBE_LENGTH 64

/* A failure is kept in @error, and every function below does nothing after one, so reasons can be chained. */
typedef struct
{
  SutDiff *diff;
  SutModel *models[2];
  SutTokenLabels *labels[2]; /* both NULL unless the vocabularies may differ */
  SutExplanation **found;    /* for each pair of the diff */
  SutJob *job;
  GError *error;
} SutExplainer;

/* Takes over @text. Returns: (transfer none): the new explanation of the pair @index. */
SutExplanation *_sut_explainer_add (SutExplainer *self, guint index, SutReason reason, char *text);
/* Takes references. */
void _sut_explanation_set_sides (SutExplanation *self, SutTensor *a, SutTensor *b,
                                 const SutDiffResult *result);

/* Whether @entry (nullable) holds a tensor with at least one value. */
gboolean _sut_entry_has_values (const SutEntry *entry);
/* The greatest relative error of rounding to @dtype; 0 unless it is a float. */
double _sut_dtype_get_roundoff (SutDtype dtype);
/* Of two floats the coarser; else @own. */
SutDtype _sut_dtype_get_coarser (SutDtype own, SutDtype other);
/* Returns: (transfer full): @tensor as coarse as @other. */
SutTensor *_sut_tensor_round_like (SutTensor *tensor, SutTensor *other);

/* Fills SUT_PROBE_LENGTH @values with the start of @tensor's middle row, rounded to @dtype, then zeros. */
void _sut_explainer_probe (SutExplainer *self, SutTensor *tensor, SutDtype dtype, double *values);
/* The figures under @tolerance; SUT_DIFF_PENDING after a failure. */
SutDiffResult _sut_explainer_compare (SutExplainer *self, SutTensor *a, SutTensor *b, SutTolerance tolerance);
/* The figures once the finer side is rounded as the coarser one is, under the diff's tolerance. */
SutDiffResult _sut_explainer_compare_rounded (SutExplainer *self, SutTensor *a, SutTensor *b);
/* Whether those would say "same". It tries a probe first. */
gboolean _sut_explainer_is_same (SutExplainer *self, SutTensor *a, SutTensor *b);

void _sut_explain_values (SutExplainer *self, guint index);
void _sut_explain_keys (SutExplainer *self);
