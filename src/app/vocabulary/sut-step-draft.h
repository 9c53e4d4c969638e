/* Steps never change, so the Vocabulary view edits one by making the next. */
#pragma once

#include "core/steps/sut-step.h"

gboolean sut_step_draft_is (SutStep *step, const char *name);
/* Whether @step (nullable) is a trim to a corpus. */
gboolean sut_step_draft_has_corpus (SutStep *step);

/* Returns: (transfer full): a `vocab-` step without any option, which may not be complete yet. */
SutStep *sut_step_draft_new (const char *name);
/* Returns: (transfer full): @step with @values (ended by NULL) for the option called @name. Unchecked. */
SutStep *sut_step_draft_set (SutStep *step, const char *name, const char *const *values);
/* Replaces *@step by one in which the repeated option @name has @value, or lacks it. */
void sut_step_draft_toggle (SutStep **step, const char *name, const char *value, gboolean present);
/* Returns: (transfer full): @draft, checked as if the user had typed it. */
SutStep *sut_step_draft_finish (SutStep *draft, GError **error);
