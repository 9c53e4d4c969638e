#include <float.h>
#include <math.h>

#include "core/io/sut-text.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-minifloat.h"

/* Elements that pass through a buffer on the stack at a time. */
#define BATCH 512

/* Runs `out[i] = EXPRESSION` with `x` as each element of `in`, which may be unaligned. */
#define DECODE(Type, EXPRESSION)                                                                             \
  for (gint64 i = 0; i < count; i++)                                                                         \
    {                                                                                                        \
      Type x;                                                                                                \
      memcpy (&x, (const guint8 *) in + i * (gint64) sizeof x, sizeof x);                                    \
      out[i] = (EXPRESSION);                                                                                 \
    }

static const float *
get_float8_table (SutDtype dtype)
{
  static float tables[SUT_N_DTYPES][256];
  static gsize ready[SUT_N_DTYPES];

  if (g_once_init_enter (&ready[dtype]))
    {
      for (guint bits = 0; bits < 256; bits++)
        tables[dtype][bits] = (float) sut_minifloat_decode (dtype, bits);
      g_once_init_leave (&ready[dtype], 1);
    }
  return tables[dtype];
}

static gboolean
is_narrow_float (SutDtype dtype)
{
  return sut_dtype_kind (dtype) == SUT_KIND_FLOAT && dtype != SUT_DTYPE_FLOAT64;
}

static gboolean
is_integer (SutDtype dtype)
{
  return sut_dtype_kind (dtype) == SUT_KIND_SIGNED || sut_dtype_kind (dtype) == SUT_KIND_UNSIGNED;
}

static void
decode_narrow_floats (SutDtype dtype, const void *in, float *restrict out, gint64 count)
{
  if (dtype == SUT_DTYPE_FLOAT32)
    DECODE (float, x)
  else if (dtype == SUT_DTYPE_BFLOAT16)
    DECODE (guint16, sut_bfloat16_to_float (x))
  else if (dtype == SUT_DTYPE_FLOAT16)
    DECODE (guint16, sut_float16_to_float (x))
  else
    {
      const float *table = get_float8_table (dtype);

      DECODE (guint8, table[x])
    }
}

/* A uint64 comes out as its bits. */
static void
decode_integers (SutDtype dtype, const void *in, gint64 *restrict out, gint64 count)
{
  /* clang-format off */
  switch (dtype)
    {
    case SUT_DTYPE_BOOL:   DECODE (guint8, x != 0) break;
    case SUT_DTYPE_UINT4:  DECODE (guint8, x & 15) break;
    case SUT_DTYPE_INT4:   DECODE (guint8, (x & 7) - (x & 8)) break;
    case SUT_DTYPE_UINT8:  DECODE (guint8, x) break;
    case SUT_DTYPE_INT8:   DECODE (guint8, (x & 127) - (x & 128)) break;
    case SUT_DTYPE_UINT16: DECODE (guint16, x) break;
    case SUT_DTYPE_INT16:  DECODE (gint16, x) break;
    case SUT_DTYPE_UINT32: DECODE (guint32, x) break;
    case SUT_DTYPE_INT32:  DECODE (gint32, x) break;
    default:               DECODE (gint64, x) break;
    }
  /* clang-format on */
}

static void
decode_batch (SutDtype dtype, const void *in, double *restrict out, gint64 count)
{
  typedef struct
  {
    float real, imaginary;
  } Complex64;
  typedef struct
  {
    double real, imaginary;
  } Complex128;
  float floats[BATCH];
  gint64 integers[BATCH];

  if (dtype == SUT_DTYPE_FLOAT64)
    DECODE (double, x)
  else if (dtype == SUT_DTYPE_UINT64)
    DECODE (guint64, (double) x)
  else if (dtype == SUT_DTYPE_COMPLEX64)
    DECODE (Complex64, hypot ((double) x.real, (double) x.imaginary))
  else if (dtype == SUT_DTYPE_COMPLEX128)
    DECODE (Complex128, hypot (x.real, x.imaginary))
  else if (is_narrow_float (dtype))
    {
      decode_narrow_floats (dtype, in, floats, count);
      for (gint64 i = 0; i < count; i++)
        out[i] = floats[i];
    }
  else
    {
      decode_integers (dtype, in, integers, count);
      for (gint64 i = 0; i < count; i++)
        out[i] = (double) integers[i];
    }
}

void
sut_convert_to_double (SutDtype dtype, const void *in, double *out, gint64 count)
{
  for (gint64 done = 0; done < count; done += BATCH)
    decode_batch (dtype, (const guint8 *) in + done * sut_dtype_size (dtype), out + done,
                  MIN (count - done, BATCH));
}

void
sut_convert_to_float (SutDtype dtype, const void *in, float *out, gint64 count)
{
  if (is_narrow_float (dtype))
    decode_narrow_floats (dtype, in, out, count);
  else
    sut_convert (dtype, in, SUT_DTYPE_FLOAT32, out, count);
}

typedef struct
{
  gint64 lowest;
  guint64 highest;
  guint64 mask;
} IntegerRange;

static IntegerRange
get_range (SutDtype dtype)
{
  int bits = dtype == SUT_DTYPE_UINT4 || dtype == SUT_DTYPE_INT4 ? 4 : 8 * sut_dtype_size (dtype);
  guint64 mask = G_MAXUINT64 >> (64 - bits);

  if (sut_dtype_kind (dtype) == SUT_KIND_SIGNED)
    return (IntegerRange){ -(gint64) (mask >> 1) - 1, mask >> 1, mask };
  return (IntegerRange){ 0, mask, mask };
}

static gint64
encode_integers (SutDtype dtype, const double *in, guint8 *out, gint64 count)
{
  IntegerRange range = get_range (dtype);
  int size = sut_dtype_size (dtype);
  gint64 overflows = 0;

  for (gint64 i = 0; i < count; i++)
    {
      double whole = isnan (in[i]) ? 0 : trunc (in[i]);
      gboolean too_high = whole >= (double) range.highest + 1;
      gboolean too_low = whole < (double) range.lowest;
      guint64 bits = too_high    ? range.highest
                     : too_low   ? (guint64) range.lowest
                     : whole < 0 ? (guint64) (gint64) whole
                                 : (guint64) whole;

      overflows += (too_high || too_low) && isfinite (whole);
      bits &= range.mask;
      memcpy (out + i * size, &bits, (gsize) size);
    }
  return overflows;
}

static gint64
encode_floats (SutDtype dtype, const double *in, guint8 *out, gint64 count, gint64 stride)
{
  gint64 overflows = 0;

  for (gint64 i = 0; i < count; i++, out += stride)
    if (dtype == SUT_DTYPE_FLOAT64)
      memcpy (out, &in[i], sizeof (double));
    else if (dtype == SUT_DTYPE_FLOAT32)
      {
        float narrow = (float) in[i];

        overflows += isfinite (in[i]) && !isfinite (narrow);
        memcpy (out, &narrow, sizeof narrow);
      }
    else
      {
        guint bits = sut_minifloat_encode (dtype, in[i]);
        gboolean is_safe = in[i] > 0 && in[i] < 200;

        overflows += !is_safe && isfinite (in[i]) && !isfinite (sut_minifloat_decode (dtype, bits));
        memcpy (out, &bits, (gsize) sut_dtype_size (dtype));
      }
  return overflows;
}

static SutDtype
get_component (SutDtype dtype)
{
  return dtype == SUT_DTYPE_COMPLEX64    ? SUT_DTYPE_FLOAT32
         : dtype == SUT_DTYPE_COMPLEX128 ? SUT_DTYPE_FLOAT64
                                         : dtype;
}

gint64
sut_convert_from_double (SutDtype dtype, const double *in, void *out, gint64 count)
{
  if (is_integer (dtype))
    return encode_integers (dtype, in, out, count);
  if (dtype == SUT_DTYPE_BOOL)
    {
      for (gint64 i = 0; i < count; i++)
        ((guint8 *) out)[i] = in[i] != 0;
      return 0;
    }
  if (sut_dtype_kind (dtype) == SUT_KIND_COMPLEX && count > 0)
    memset (out, 0, (gsize) (count * sut_dtype_size (dtype)));
  return encode_floats (get_component (dtype), in, out, count, sut_dtype_size (dtype));
}

static gint64
convert_integers (SutDtype from, const void *in, SutDtype to, guint8 *out, gint64 count)
{
  IntegerRange range = get_range (to);
  int size = sut_dtype_size (to);
  gint64 values[BATCH];
  gint64 overflows = 0;

  decode_integers (from, in, values, count);
  for (gint64 i = 0; i < count; i++)
    {
      gboolean is_negative = values[i] < 0 && from != SUT_DTYPE_UINT64;
      guint64 bits =
          is_negative ? (guint64) MAX (values[i], range.lowest) : MIN ((guint64) values[i], range.highest);

      overflows += bits != (guint64) values[i];
      bits &= range.mask;
      memcpy (out + i * size, &bits, (gsize) size);
    }
  return overflows;
}

/* The casts that whole models go through. */
static gint64
convert_to_half (SutDtype from, const void *in, SutDtype to, void *out, gint64 count)
{
  guint16 infinity = to == SUT_DTYPE_FLOAT16 ? 0x7C00 : 0x7F80;
  float values[BATCH];
  guint16 halves[BATCH];
  int overflows = 0;

  decode_narrow_floats (from, in, values, count);
  if (to == SUT_DTYPE_FLOAT16)
    for (gint64 i = 0; i < count; i++)
      halves[i] = sut_float16_from_float (values[i]);
  else
    for (gint64 i = 0; i < count; i++)
      halves[i] = sut_bfloat16_from_float (values[i]);
  for (gint64 i = 0; i < count; i++)
    overflows +=
        ((halves[i] & 0x7FFF) == infinity) & ((sut_float_to_bits (values[i]) & 0x7FFFFFFF) < 0x7F800000);
  memcpy (out, halves, (gsize) count * sizeof *halves);
  return overflows;
}

static gint64
convert_batch (SutDtype from, const void *in, SutDtype to, void *out, gint64 count)
{
  double doubles[BATCH];
  float floats[BATCH];

  if (is_integer (from) && is_integer (to))
    return convert_integers (from, in, to, out, count);
  if (is_narrow_float (from) && (to == SUT_DTYPE_FLOAT16 || to == SUT_DTYPE_BFLOAT16))
    return convert_to_half (from, in, to, out, count);
  if (is_narrow_float (from) && to == SUT_DTYPE_FLOAT32)
    {
      decode_narrow_floats (from, in, floats, count);
      memcpy (out, floats, (gsize) count * sizeof *floats);
      return 0;
    }
  decode_batch (from, in, doubles, count);
  return sut_convert_from_double (to, doubles, out, count);
}

gint64
sut_convert (SutDtype from, const void *in, SutDtype to, void *out, gint64 count)
{
  gint64 overflows = 0;

  if (from == to && count > 0)
    {
      memcpy (out, in, (gsize) (count * sut_dtype_size (to)));
      return 0;
    }
  if (sut_dtype_kind (from) == SUT_KIND_COMPLEX && sut_dtype_kind (to) == SUT_KIND_COMPLEX)
    return sut_convert (get_component (from), in, get_component (to), out, 2 * count);
  for (gint64 done = 0; done < count; done += BATCH)
    overflows += convert_batch (from, (const guint8 *) in + done * sut_dtype_size (from), to,
                                (guint8 *) out + done * sut_dtype_size (to), MIN (count - done, BATCH));
  return overflows;
}

static double
get_largest (SutDtype dtype)
{
  guint bits = sut_dtype_size (dtype) == 1 ? 0xFF : 0x7FFF;

  if (dtype == SUT_DTYPE_BOOL)
    return 1;
  if (is_integer (dtype))
    return (double) get_range (dtype).highest;
  if (sut_dtype_size (dtype) > 2)
    return get_component (dtype) == SUT_DTYPE_FLOAT32 ? FLT_MAX : DBL_MAX;
  while (!isfinite (sut_minifloat_decode (dtype, bits)) || sut_minifloat_decode (dtype, bits) <= 0)
    bits--;
  return sut_minifloat_decode (dtype, bits);
}

gboolean
sut_convert_always_fits (SutDtype from, SutDtype to)
{
  gboolean may_be_negative = sut_dtype_kind (from) != SUT_KIND_UNSIGNED && from != SUT_DTYPE_BOOL;

  if (from == to || to == SUT_DTYPE_BOOL)
    return TRUE;
  if (to == SUT_DTYPE_FLOAT8_E8M0FNU || (may_be_negative && sut_dtype_kind (to) == SUT_KIND_UNSIGNED))
    return FALSE;
  if (sut_dtype_kind (from) == SUT_KIND_COMPLEX && sut_dtype_kind (to) != SUT_KIND_COMPLEX)
    return get_largest (from) < get_largest (to);
  return get_largest (from) <= get_largest (to);
}

static char *
float_to_text (SutDtype dtype, const void *element)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  double value;

  sut_convert_to_double (dtype, element, &value, 1);
  /* Whole numbers are spelt out: float8's 448 should not read as 450. */
  if (dtype == SUT_DTYPE_FLOAT64 || !isfinite (value) || (value == trunc (value) && fabs (value) < 1e7))
    return sut_text_from_double (value);
  for (int digits = 3; digits <= 9; digits++)
    {
      char format[] = { '%', '.', (char) ('0' + digits), 'g', '\0' };
      double parsed = g_ascii_strtod (g_ascii_formatd (text, sizeof text, format, value), NULL);
      guint8 again[4];

      sut_convert_from_double (dtype, &parsed, again, 1);
      if (memcmp (again, element, (gsize) sut_dtype_size (dtype)) == 0)
        break;
    }
  return g_strdup (text);
}

char *
sut_convert_to_text (SutDtype dtype, const void *element)
{
  gint64 integer;

  if (sut_dtype_kind (dtype) == SUT_KIND_COMPLEX)
    {
      g_autofree char *real = float_to_text (get_component (dtype), element);
      g_autofree char *imaginary =
          float_to_text (get_component (dtype), (const guint8 *) element + sut_dtype_size (dtype) / 2);

      return g_strconcat (real, imaginary[0] == '-' ? "" : "+", imaginary, "j", NULL);
    }
  if (sut_dtype_kind (dtype) == SUT_KIND_FLOAT)
    return float_to_text (dtype, element);
  decode_integers (dtype, element, &integer, 1);
  if (dtype == SUT_DTYPE_BOOL)
    return g_strdup (integer ? "True" : "False");
  if (dtype == SUT_DTYPE_UINT64)
    return g_strdup_printf ("%" G_GUINT64_FORMAT, (guint64) integer);
  return g_strdup_printf ("%" G_GINT64_FORMAT, integer);
}
