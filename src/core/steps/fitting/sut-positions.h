/* The two halves of `resize-positions`: a picture's grid of patches, and a text's line of positions. */
#pragma once

#include "core/steps/sut-config.h"

/* Far above any model, and low enough that the weights of a resampling fit in memory. */
#define SUT_MAX_POSITIONS (1 << 20)

/* The side files that state the number of positions. */
typedef struct
{
  SutConfig *config;
  SutConfig *preprocessor;
  SutConfig *tokenizer;
} SutPositionFiles;

/* @tables (of SutEntry) have one shape: [positions, width], perhaps after axes of size 1; or for a grid
 * [1, height, width, channels]. Both return: (transfer full) */
SutState *sut_positions_resize_grid (SutStep *step, SutState *state, const GPtrArray *tables,
                                     SutPositionFiles *files, GError **error);
SutState *sut_positions_resize_line (SutStep *step, SutState *state, const GPtrArray *tables,
                                     SutPositionFiles *files, GError **error);
