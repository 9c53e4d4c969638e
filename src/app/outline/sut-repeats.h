/* Finds the layers of an outline that repeat the one before them. */

#pragma once

#include "core/analysis/sut-outline.h"

/* A layer that only its number tells from the one before it. */
#define SUT_REPEAT G_MAXUINT

/* Returns: (transfer full): for each node SUT_REPEAT, or how many repeats follow it. Short runs have none. */
guint *sut_repeats_find (SutOutline *outline);
