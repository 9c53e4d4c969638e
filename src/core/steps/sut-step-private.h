/* What the files that parse, print and run a step share. */
#pragma once

#include "core/steps/sut-step.h"

typedef struct _SutPrepared SutPrepared;

struct _SutStep
{
  const SutStepType *type;
  GPtrArray *values; /* for each option, a GPtrArray of strings that is ended by NULL */

  gboolean is_off;

  GMutex lock;
  SutPrepared *prepared; /* nullable; under @lock */
};

/* Returns: (transfer full): a step of @type with no values yet. */
SutStep *sut_step_alloc (const SutStepType *type);

static inline GPtrArray *
sut_step_values_of (SutStep *self, const SutOption *option)
{
  return g_ptr_array_index (self->values, option - self->type->options);
}
