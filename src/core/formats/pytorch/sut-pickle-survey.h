/* A pass over a pickle that builds nothing, since one byte of it can become dozens in memory. */
#pragma once

#include "core/formats/pytorch/sut-pickle.h"

/* Longer text stays in the file, since it is usually a NumPy array. */
#define SUT_PICKLE_NEAR_TEXT (64 * SUT_KIB)

/* Refuses a pickle with too many opcodes or bytes. Damage is left for the reader to report. */
gboolean sut_pickle_survey (const SutPickleInput *input, SutJob *job, GError **error);
