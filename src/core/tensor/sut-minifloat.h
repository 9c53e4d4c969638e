/* The float formats of 8 and 16 bits, one value at a time. */
#pragma once

#include "core/tensor/sut-dtype.h"

/* @dtype is a float of one or two bytes. */
double sut_minifloat_decode (SutDtype dtype, guint bits);
/* Rounds to nearest, ties to even. A value too large becomes infinite, or NaN where there is no infinity. */
guint sut_minifloat_encode (SutDtype dtype, double value);

static inline float
sut_float_from_bits (guint32 bits)
{
  float value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

static inline guint32
sut_float_to_bits (float value)
{
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

/* The four below agree with the two above, and choose by masks so that loops over them vectorise. */

static inline float
sut_bfloat16_to_float (guint16 bits)
{
  return sut_float_from_bits ((guint32) bits << 16);
}

static inline guint16
sut_bfloat16_from_float (float value)
{
  guint32 bits = sut_float_to_bits (value);
  guint32 rounded = bits + 0x7FFF + ((bits >> 16) & 1);

  return (guint16) (((bits & 0x7FFFFFFF) > 0x7F800000 ? bits | 0x400000 : rounded) >> 16);
}

static inline float
sut_float16_to_float (guint16 bits)
{
  gint32 magnitude = bits & 0x7FFF;
  guint32 normal = ((guint32) magnitude << 13) + ((127 - 15) << 23);
  guint32 subnormal = sut_float_to_bits ((float) magnitude * 0x1p-24F);
  guint32 is_subnormal = -(guint32) (magnitude < 0x400);
  guint32 is_special = -(guint32) (magnitude >= 0x7C00);

  return sut_float_from_bits ((subnormal & is_subnormal) | (normal & ~is_subnormal)
                              | (is_special & 0x7F800000) | (guint32) (bits & 0x8000) << 16);
}

static inline guint16
sut_float16_from_float (float value)
{
  guint32 bits = sut_float_to_bits (value);
  guint32 magnitude = bits & 0x7FFFFFFF;
  guint32 normal = (magnitude - ((127 - 15) << 23) + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
  /* Beside 0.5, a float's last bit is worth 2^-24, so the addition does the rounding. */
  guint32 subnormal = sut_float_to_bits (sut_float_from_bits (magnitude) + 0.5F) - 0x3F000000;
  guint32 is_subnormal = -(guint32) (magnitude < 0x38800000);
  guint32 finite = (subnormal & is_subnormal) | (normal & ~is_subnormal);
  guint32 is_nan = -(guint32) (magnitude > 0x7F800000);

  return (guint16) (MIN (finite, 0x7C00) | (is_nan & 0x200) | ((bits >> 16) & 0x8000));
}
