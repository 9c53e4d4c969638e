/* Resizing a table of positions. The methods differ by far more than rounding, so each copies one library. */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef enum
{
  SUT_RESAMPLE_BICUBIC,  /* torch's interpolate() with antialias, as timm calls it */
  SUT_RESAMPLE_BILINEAR, /* the same with a triangle */
  SUT_RESAMPLE_ZOOM,     /* scipy.ndimage.zoom(order=1): corners on corners, no smoothing */
} SutResampleMethod;

typedef struct
{
  gint64 height, width;
} SutGrid;

/* Along @axis, @input is the grid @from in row order. Returns: (transfer full): the same as the grid @to. */
SutTensor *sut_tensor_resample (SutTensor *input, int axis, SutGrid from, SutGrid to,
                                SutResampleMethod method);
