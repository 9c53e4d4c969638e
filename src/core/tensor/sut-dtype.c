#include "core/tensor/sut-dtype.h"

static const struct
{
  const char *name;
  int size;
  SutDtypeKind kind;
  const char *aliases[4];
} dtypes[SUT_N_DTYPES] = {
  [SUT_DTYPE_BOOL] = { "bool", 1, SUT_KIND_BOOL },
  [SUT_DTYPE_UINT8] = { "uint8", 1, SUT_KIND_UNSIGNED },
  [SUT_DTYPE_INT8] = { "int8", 1, SUT_KIND_SIGNED },
  [SUT_DTYPE_UINT16] = { "uint16", 2, SUT_KIND_UNSIGNED },
  [SUT_DTYPE_INT16] = { "int16", 2, SUT_KIND_SIGNED },
  [SUT_DTYPE_UINT32] = { "uint32", 4, SUT_KIND_UNSIGNED },
  [SUT_DTYPE_INT32] = { "int32", 4, SUT_KIND_SIGNED, { "i32" } },
  [SUT_DTYPE_UINT64] = { "uint64", 8, SUT_KIND_UNSIGNED },
  [SUT_DTYPE_INT64] = { "int64", 8, SUT_KIND_SIGNED, { "i64", "long" } },
  [SUT_DTYPE_UINT4] = { "uint4", 1, SUT_KIND_UNSIGNED },
  [SUT_DTYPE_INT4] = { "int4", 1, SUT_KIND_SIGNED },
  [SUT_DTYPE_FLOAT8_E4M3FN] = { "float8_e4m3fn", 1, SUT_KIND_FLOAT, { "f8_e4m3" } },
  [SUT_DTYPE_FLOAT8_E4M3FNUZ] = { "float8_e4m3fnuz", 1, SUT_KIND_FLOAT },
  [SUT_DTYPE_FLOAT8_E5M2] = { "float8_e5m2", 1, SUT_KIND_FLOAT, { "f8_e5m2" } },
  [SUT_DTYPE_FLOAT8_E5M2FNUZ] = { "float8_e5m2fnuz", 1, SUT_KIND_FLOAT },
  [SUT_DTYPE_FLOAT8_E8M0FNU] = { "float8_e8m0fnu", 1, SUT_KIND_FLOAT },
  [SUT_DTYPE_FLOAT16] = { "float16", 2, SUT_KIND_FLOAT, { "f16", "fp16", "half" } },
  [SUT_DTYPE_BFLOAT16] = { "bfloat16", 2, SUT_KIND_FLOAT, { "bf16" } },
  /* No "float": it means float32 to torch and float64 to NumPy. */
  [SUT_DTYPE_FLOAT32] = { "float32", 4, SUT_KIND_FLOAT, { "f32", "fp32" } },
  [SUT_DTYPE_FLOAT64] = { "float64", 8, SUT_KIND_FLOAT, { "f64", "fp64", "double" } },
  [SUT_DTYPE_COMPLEX64] = { "complex64", 8, SUT_KIND_COMPLEX },
  [SUT_DTYPE_COMPLEX128] = { "complex128", 16, SUT_KIND_COMPLEX },
};

const char *
sut_dtype_name (SutDtype dtype)
{
  return dtypes[dtype].name;
}

int
sut_dtype_size (SutDtype dtype)
{
  return dtypes[dtype].size;
}

SutDtypeKind
sut_dtype_kind (SutDtype dtype)
{
  return dtypes[dtype].kind;
}

static gboolean
find (const char *name, gboolean with_aliases, SutDtype *dtype)
{
  for (SutDtype each = 0; each < SUT_N_DTYPES; each++)
    if (g_str_equal (name, dtypes[each].name)
        || (with_aliases && g_strv_contains (dtypes[each].aliases, name)))
      {
        *dtype = each;
        return TRUE;
      }
  return FALSE;
}

gboolean
sut_dtype_from_name (const char *name, SutDtype *dtype)
{
  return find (name, FALSE, dtype);
}

gboolean
sut_dtype_parse (const char *text, SutDtype *dtype)
{
  g_autofree char *lower = g_ascii_strdown (text, -1);

  return find (g_str_has_prefix (lower, "torch.") ? lower + strlen ("torch.") : lower, TRUE, dtype);
}
