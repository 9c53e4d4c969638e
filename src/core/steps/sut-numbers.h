/* Lists of numbers as people write them in a step. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef struct
{
  int rank;
  gint64 sizes[SUT_MAX_RANK];
} SutShape;

/* Takes `768,3072`, `768x3072`, `[768, 3072]` and `()`. -1 is a size too, to which each step gives a meaning.
 */
gboolean sut_shape_parse (const char *text, SutShape *shape, GError **error);
/* Gives each -1 in @shape the size that @tensor has there, and checks the result. Errors call it @key. */
gboolean sut_shape_resolve (SutShape *shape, SutTensor *tensor, const char *key, GError **error);

/* Takes `0,2,4`, `0-5` with both ends, `5-0`, `0:6` without the last, and mixtures. Every number must be
 * below @count. Returns: (transfer full): of gint64, never empty. */
GArray *sut_indices_parse (const char *text, gint64 count, GError **error);
