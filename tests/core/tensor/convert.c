#include <math.h>

#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-minifloat.h"

static const SutDtype minifloats[] = {
  SUT_DTYPE_FLOAT8_E4M3FN,  SUT_DTYPE_FLOAT8_E4M3FNUZ, SUT_DTYPE_FLOAT8_E5M2, SUT_DTYPE_FLOAT8_E5M2FNUZ,
  SUT_DTYPE_FLOAT8_E8M0FNU, SUT_DTYPE_FLOAT16,         SUT_DTYPE_BFLOAT16,
};

static void
test_every_pattern_survives (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (minifloats); i++)
    for (guint bits = 0; bits < 1U << 8 * sut_dtype_size (minifloats[i]); bits++)
      {
        double value, slowly = sut_minifloat_decode (minifloats[i], bits);

        sut_convert_to_double (minifloats[i], &bits, &value, 1);
        g_assert_true (isnan (value) == isnan (slowly));
        if (isnan (value))
          continue;
        g_assert_cmpfloat (value, ==, slowly);
        g_assert_cmphex (sut_minifloat_encode (minifloats[i], value), ==, bits);
      }
}

static void
test_fast_rounding_agrees (void)
{
  /* Every upper half, with lower halves on and beside the ties of both formats. */
  static const guint32 lows[] = { 0,      1,      0x0FFF, 0x1000, 0x1001, 0x3000,
                                  0x4000, 0x7FFF, 0x8000, 0x8001, 0xEFFF, 0xF000 };

  for (guint32 high = 0; high <= 0xFFFF; high++)
    for (gsize i = 0; i < G_N_ELEMENTS (lows); i++)
      {
        float value = sut_float_from_bits (high << 16 | lows[i]);

        if (isnan (value))
          {
            g_assert_true (isnan (sut_float16_to_float (sut_float16_from_float (value))));
            g_assert_true (isnan (sut_bfloat16_to_float (sut_bfloat16_from_float (value))));
            continue;
          }
        g_assert_cmphex (sut_float16_from_float (value), ==, sut_minifloat_encode (SUT_DTYPE_FLOAT16, value));
        g_assert_cmphex (sut_bfloat16_from_float (value), ==,
                         sut_minifloat_encode (SUT_DTYPE_BFLOAT16, value));
      }
}

static void
test_overflow_is_counted (void)
{
  const float floats[] = { 65519, 65520, -1e30F, INFINITY, NAN };
  const gint64 integers[] = { 9007199254740993, -1, 255 };
  guint16 halves[5];
  guint64 wide[3];
  guint8 bytes[5];

  g_assert_cmpint (sut_convert (SUT_DTYPE_FLOAT32, floats, SUT_DTYPE_FLOAT16, halves, 5), ==, 2);
  g_assert_cmpint (sut_convert (SUT_DTYPE_FLOAT32, floats, SUT_DTYPE_FLOAT8_E4M3FN, bytes, 5), ==, 3);
  g_assert_cmpint (sut_convert (SUT_DTYPE_INT64, integers, SUT_DTYPE_UINT8, bytes, 3), ==, 2);
  g_assert_cmpmem (bytes, 3, "\xFF\x00\xFF", 3);
  g_assert_cmpint (sut_convert (SUT_DTYPE_INT64, integers, SUT_DTYPE_UINT64, wide, 3), ==, 1);
  g_assert_cmpuint (wide[0], ==, 9007199254740993);

  g_assert_true (sut_convert_always_fits (SUT_DTYPE_FLOAT16, SUT_DTYPE_BFLOAT16));
  g_assert_false (sut_convert_always_fits (SUT_DTYPE_BFLOAT16, SUT_DTYPE_FLOAT16));
  g_assert_false (sut_convert_always_fits (SUT_DTYPE_INT8, SUT_DTYPE_UINT64));
}

static void
test_text (void)
{
  g_autofree char *single = sut_convert_to_text (SUT_DTYPE_FLOAT32, &(float){ 0.1F });
  g_autofree char *complex = sut_convert_to_text (SUT_DTYPE_COMPLEX64, (float[]){ 1.5F, -2 });
  g_autofree char *nibble = sut_convert_to_text (SUT_DTYPE_INT4, "\x0F");

  g_assert_cmpstr (single, ==, "0.1");
  g_assert_cmpstr (complex, ==, "1.5-2j");
  g_assert_cmpstr (nibble, ==, "-1");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/convert/every-pattern-survives", test_every_pattern_survives);
  g_test_add_func ("/convert/fast-rounding-agrees", test_fast_rounding_agrees);
  g_test_add_func ("/convert/overflow-is-counted", test_overflow_is_counted);
  g_test_add_func ("/convert/text", test_text);
  return g_test_run ();
}
