/* Fresh values, for the steps that have the options of SUT_FRESH_OPTIONS. */
#pragma once

#include <glib/gi18n-lib.h>

#include "core/steps/sut-step.h"

extern const char *const sut_fresh_choices[];

/* clang-format off */
#define SUT_FRESH_OPTIONS(fallback) \
  { "with", SUT_OPTION_CHOICE, 0, "HOW", \
    N_ ("The new values. “like” draws normal ones with the mean and spread of the old; “truncated-normal” draws again beyond two deviations."), \
    fallback, sut_fresh_choices }, \
  { "std", SUT_OPTION_NUMBER, 0, "S", N_ ("The deviation of normal and truncated-normal values."), "0.02" }, \
  { "seed", SUT_OPTION_INT, 0, "N", N_ ("The same seed gives the same values."), "0" }
/* clang-format on */

typedef struct _SutFresh SutFresh;

/* Reads the tensors of @entries (of SutEntry) if @step asks for values like theirs. Returns: (transfer full)
 */
SutFresh *sut_fresh_prepare (SutStep *step, const GPtrArray *entries, SutJob *job, GError **error);
void sut_fresh_free (SutFresh *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutFresh, sut_fresh_free)

/* Returns: (transfer full): values of this shape for @entry, one of those prepared, in its dtype. */
SutTensor *sut_fresh_make (SutFresh *self, const SutEntry *entry, int rank, const gint64 *shape,
                           GError **error);
