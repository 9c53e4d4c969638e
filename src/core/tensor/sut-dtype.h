/* Element types. All data is little-endian and may be unaligned. */
#pragma once

#include <glib.h>

typedef enum
{
  SUT_DTYPE_BOOL,
  SUT_DTYPE_UINT8,
  SUT_DTYPE_INT8,
  SUT_DTYPE_UINT16,
  SUT_DTYPE_INT16,
  SUT_DTYPE_UINT32,
  SUT_DTYPE_INT32,
  SUT_DTYPE_UINT64,
  SUT_DTYPE_INT64,
  SUT_DTYPE_UINT4, /* one to a byte, in the low half, as ml_dtypes keeps them */
  SUT_DTYPE_INT4,
  SUT_DTYPE_FLOAT8_E4M3FN,
  SUT_DTYPE_FLOAT8_E4M3FNUZ,
  SUT_DTYPE_FLOAT8_E5M2,
  SUT_DTYPE_FLOAT8_E5M2FNUZ,
  SUT_DTYPE_FLOAT8_E8M0FNU,
  SUT_DTYPE_FLOAT16,
  SUT_DTYPE_BFLOAT16,
  SUT_DTYPE_FLOAT32,
  SUT_DTYPE_FLOAT64,
  SUT_DTYPE_COMPLEX64,
  SUT_DTYPE_COMPLEX128,
  SUT_N_DTYPES,
} SutDtype;

typedef enum
{
  SUT_KIND_BOOL,
  SUT_KIND_UNSIGNED,
  SUT_KIND_SIGNED,
  SUT_KIND_FLOAT,
  SUT_KIND_COMPLEX,
} SutDtypeKind;

/* NumPy's and ml_dtypes' name. */
const char *sut_dtype_name (SutDtype dtype);
int sut_dtype_size (SutDtype dtype);
SutDtypeKind sut_dtype_kind (SutDtype dtype);
/* Takes exactly the names of sut_dtype_name(). */
gboolean sut_dtype_from_name (const char *name, SutDtype *dtype);
/* Also takes what people type: `fp16`, `bf16`, `half`, `torch.float32`, in any case. */
gboolean sut_dtype_parse (const char *text, SutDtype *dtype);
