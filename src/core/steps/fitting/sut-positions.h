/* The two halves of `resize-positions`: a picture's grid of patches, and a text's line of positions. */
#pragma once

#include "core/steps/sut-config.h"
#include "core/tensor/sut-resample.h"

/* Far above any model, and low enough that the weights of a resampling fit in memory. */
#define SUT_MAX_POSITIONS (1 << 20)

/* A class token, a distillation token or four registers. A longer prefix could as well be an oblong grid. */
#define SUT_MAX_FOUND_PREFIX 5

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

/* Returns: how many of the @rows of a text model's table @key come before its first position. */
gint64 sut_positions_count_reserved (SutConfig *config, const char *key, gint64 rows);
/* Returns: the side of the largest square grid that @count positions fill. */
gint64 sut_positions_floor_root (gint64 count);
/* For a choice of --method: `interpolate` is `zoom` along one axis. */
SutResampleMethod sut_positions_get_resampling (const char *method);
