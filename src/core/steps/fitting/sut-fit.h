/* What stands between a model and the keys and shapes of another, and the step that would mend each. */
#pragma once

#include "core/steps/sut-step.h"

typedef enum
{
  SUT_FIT_NUMBERING, /* it comes first, and the rest have the keys that it gives */
  SUT_FIT_EXTRA,
  SUT_FIT_MISSING,
  SUT_FIT_SHAPE,
  SUT_FIT_CONFIG, /* its key is a field of config.json */
} SutFitKind;

typedef struct
{
  SutFitKind kind;
  char *key;    /* a key, or the sub-tree of which all is so */
  char *reason; /* one translated sentence */
  SutStep *step;
} SutFit;

/* Reads the configuration, and no tensor. Returns: (transfer full): of SutFit, in an order that can be run.
 */
GPtrArray *sut_fit_propose (SutModel *model, SutModel *template_model);
