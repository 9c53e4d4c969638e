/* Weights in and after convolutions for which a permute that fits is not enough. */
#pragma once

#include "core/analysis/match/sut-roles.h"

/* Whether the matrix @role seems to read all pixels of the output of a convolution of its @side. */
gboolean sut_convolution_is_flattened_into (const SutRoles *side, const SutRole *role);
/* Whether PyTorch's @weight and the @kernel that it is paired with seem to be a transposed convolution. */
gboolean sut_convolution_is_transposed (const SutRole *weight, const SutRole *kernel);
