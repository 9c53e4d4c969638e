#include <math.h>

#include "core/tensor/sut-minifloat.h"

typedef struct
{
  int mantissa_bits;
  int bias;
  guint sign;     /* 0: it has none */
  guint largest;  /* the bits of the largest finite value */
  guint infinity; /* 0: it has none */
  guint nan;      /* equal to @sign where the format has no negative zero */
} Layout;

static const Layout layouts[SUT_N_DTYPES] = {
  [SUT_DTYPE_FLOAT8_E4M3FN] = { 3, 7, 0x80, 0x7E, 0, 0x7F },
  [SUT_DTYPE_FLOAT8_E4M3FNUZ] = { 3, 8, 0x80, 0x7F, 0, 0x80 },
  [SUT_DTYPE_FLOAT8_E5M2] = { 2, 15, 0x80, 0x7B, 0x7C, 0x7E },
  [SUT_DTYPE_FLOAT8_E5M2FNUZ] = { 2, 16, 0x80, 0x7F, 0, 0x80 },
  [SUT_DTYPE_FLOAT8_E8M0FNU] = { 0, 127, 0, 0xFE, 0, 0xFF },
  [SUT_DTYPE_FLOAT16] = { 10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00 },
  [SUT_DTYPE_BFLOAT16] = { 7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0 },
};

double
sut_minifloat_decode (SutDtype dtype, guint bits)
{
  const Layout *layout = &layouts[dtype];
  guint magnitude = bits & ~layout->sign;
  guint one = 1U << layout->mantissa_bits;
  int exponent = (int) (magnitude / one);
  double value;

  if (bits == layout->nan || (magnitude > layout->largest && magnitude != layout->infinity))
    return NAN;
  if (magnitude > layout->largest)
    value = INFINITY;
  else if (exponent == 0 && layout->mantissa_bits > 0)
    value = ldexp (magnitude, 1 - layout->bias - layout->mantissa_bits);
  else
    value = ldexp (one + magnitude % one, exponent - layout->bias - layout->mantissa_bits);
  return bits & layout->sign ? -value : value;
}

guint
sut_minifloat_encode (SutDtype dtype, double value)
{
  const Layout *layout = &layouts[dtype];
  guint sign = signbit (value) ? layout->sign : 0;
  int lowest = (layout->mantissa_bits > 0) - layout->bias;
  gint64 magnitude = layout->largest + 1;

  if (isnan (value) || (layout->sign == 0 && value <= 0))
    return layout->nan | sign;
  if (isfinite (value))
    {
      int exponent = value == 0 ? lowest : MAX (ilogb (value), lowest);
      /* This counts the leading one, which so carries into the exponent. */
      gint64 steps = (gint64) nearbyint (ldexp (fabs (value), layout->mantissa_bits - exponent));

      magnitude = MAX (0, ((gint64) exponent + layout->bias - 1) * (1 << layout->mantissa_bits) + steps);
    }
  if (magnitude > layout->largest)
    return (layout->infinity ? layout->infinity : layout->nan) | sign;
  return magnitude == 0 && layout->nan == layout->sign ? 0 : (guint) magnitude | sign;
}
