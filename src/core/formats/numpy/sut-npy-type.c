#include "core/formats/numpy/sut-npy-type.h"

#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

static const char *const descrs[SUT_N_DTYPES] = {
  [SUT_DTYPE_BOOL] = "|b1",      [SUT_DTYPE_UINT8] = "|u1",       [SUT_DTYPE_INT8] = "|i1",
  [SUT_DTYPE_UINT16] = "<u2",    [SUT_DTYPE_INT16] = "<i2",       [SUT_DTYPE_UINT32] = "<u4",
  [SUT_DTYPE_INT32] = "<i4",     [SUT_DTYPE_UINT64] = "<u8",      [SUT_DTYPE_INT64] = "<i8",
  [SUT_DTYPE_FLOAT16] = "<f2",   [SUT_DTYPE_FLOAT32] = "<f4",     [SUT_DTYPE_FLOAT64] = "<f8",
  [SUT_DTYPE_COMPLEX64] = "<c8", [SUT_DTYPE_COMPLEX128] = "<c16",
};

static gboolean
find_dtype (const char *code, SutDtype *dtype)
{
  for (*dtype = 0; *dtype < SUT_N_DTYPES; (*dtype)++)
    if (descrs[*dtype] != NULL && g_str_equal (descrs[*dtype] + 1, code))
      return TRUE;

  /* What becomes of ml_dtypes' types when NumPy saves them. */
  if (g_str_equal (code, "V2") || g_str_equal (code, "f1"))
    {
      *dtype = code[0] == 'V' ? SUT_DTYPE_BFLOAT16 : SUT_DTYPE_FLOAT8_E5M2;
      return TRUE;
    }
  return sut_dtype_from_name (code, dtype);
}

static const char *
name_opaque (char kind)
{
  static const char kinds[] = "USaMmOfcT";
  static const char *const names[] = { "str",    "bytes",      "bytes",       "datetime64", "timedelta64",
                                       "object", "longdouble", "clongdouble", "str" };
  const char *found = kind != '\0' ? strchr (kinds, kind) : NULL;

  return found != NULL ? names[found - kinds] : "void";
}

SutNpyType
sut_npy_type_parse (const char *descr)
{
  SutNpyType type = { .big_endian = descr[0] == '>' };
  const char *code = descr + (descr[0] != '\0' && strchr ("<>|=", descr[0]) != NULL);

  if (find_dtype (code, &type.dtype))
    {
      type.size = sut_dtype_size (type.dtype);
      return type;
    }
  type.dtype = SUT_DTYPE_UINT8;
  type.encoding = name_opaque (code[0]);
  if (code[0] != '\0' && code[0] != 'O' && code[0] != 'T')
    type.size = (gint64) MIN (g_ascii_strtoull (code + 1, NULL, 10), G_MAXINT32) * (code[0] == 'U' ? 4 : 1);
  return type;
}

const char *
sut_npy_type_get_descr (SutDtype dtype)
{
  return descrs[dtype];
}

SutTensor *
sut_npy_type_view (const SutNpyType *type, SutSource *source, gint64 offset, int rank, const gint64 *shape,
                   gboolean fortran)
{
  g_autoptr (SutTensor) stored = NULL;
  gint64 strides[SUT_MAX_RANK];
  gint64 count;

  if (!sut_shape_count (rank, shape, &count))
    return NULL;
  fortran = fortran && count > 0;
  for (int i = 0; fortran && i < rank; i++)
    strides[i] = i > 0 ? strides[i - 1] * shape[i - 1] : 1;

  stored = sut_tensor_new_strided (source, offset, type->dtype, rank, shape, fortran ? strides : NULL);
  return stored != NULL && type->big_endian && type->size > 1 ? sut_tensor_swap_bytes (stored)
                                                              : g_steal_pointer (&stored);
}
