/* Where in a tensor its maximum, or its first NaN, lies. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef enum
{
  SUT_LOCATE_MAX, /* the first three look at finite elements alone */
  SUT_LOCATE_MIN,
  SUT_LOCATE_EXTREME, /* furthest from zero */
  SUT_LOCATE_NAN,
  SUT_LOCATE_INFINITY,
  SUT_N_LOCATES,
} SutLocate;

typedef struct
{
  gboolean found;
  gint64 index[SUT_MAX_RANK]; /* of the first such element in C order */
  double value;
} SutPlace;

/* Fills SUT_N_LOCATES @places in one pass. Blocks, on all cores. Announces its own work to @job. */
gboolean sut_locate (SutTensor *tensor, SutPlace *places, SutJob *job, GError **error);
