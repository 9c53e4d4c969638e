/* Each layout lists a block's fields with their sizes in bytes. `d` and `m` are a float16 scale and minimum.
 * Products are float32 and run from left to right, which gives ggml's very bits, negative zeros included. */
#include "core/formats/gguf/sut-gguf-blocks.h"
#include "core/tensor/sut-minifloat.h"

static inline float
half_at (const guint8 *bytes)
{
  return sut_float16_to_float ((guint16) (bytes[0] | bytes[1] << 8));
}

static inline float
signed_at (const guint8 *byte)
{
  return (float) ((*byte ^ 0x80) - 0x80);
}

/* The low halves of 16 bytes are values 0 to 15, and the high halves the rest. */
static inline int
nibble (const guint8 *bytes, int i)
{
  return bytes[i % 16] >> 4 * (i / 16) & 15;
}

static inline int
fifth_bit (const guint8 *bytes, int i)
{
  return (bytes[i / 8] >> i % 8 & 1) << 4;
}

/* d 2 | nibbles 16 */
void
sut_decode_q4_0 (const guint8 *block, float *out)
{
  float d = half_at (block);

  for (int i = 0; i < 32; i++)
    out[i] = d * (float) (nibble (block + 2, i) - 8);
}

/* d 2 | m 2 | nibbles 16 */
void
sut_decode_q4_1 (const guint8 *block, float *out)
{
  float d = half_at (block), m = half_at (block + 2);

  for (int i = 0; i < 32; i++)
    out[i] = d * (float) nibble (block + 4, i) + m;
}

/* d 2 | fifth bits 4 | nibbles 16 */
void
sut_decode_q5_0 (const guint8 *block, float *out)
{
  float d = half_at (block);

  for (int i = 0; i < 32; i++)
    out[i] = d * (float) (nibble (block + 6, i) + fifth_bit (block + 2, i) - 16);
}

/* d 2 | m 2 | fifth bits 4 | nibbles 16 */
void
sut_decode_q5_1 (const guint8 *block, float *out)
{
  float d = half_at (block), m = half_at (block + 2);

  for (int i = 0; i < 32; i++)
    out[i] = d * (float) (nibble (block + 8, i) + fifth_bit (block + 4, i)) + m;
}

/* d 2 | int8 values 32 */
void
sut_decode_q8_0 (const guint8 *block, float *out)
{
  float d = half_at (block);

  for (int i = 0; i < 32; i++)
    out[i] = d * signed_at (block + 2 + i);
}

/* d 2 | nibbles 16, which index uneven levels */
void
sut_decode_iq4_nl (const guint8 *block, float *out)
{
  static const float levels[16] = {
    -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113
  };
  float d = half_at (block);

  for (int i = 0; i < 32; i++)
    out[i] = d * levels[nibble (block + 2, i)];
}

/* The K-quants scale each run of 16 or 32 values on its own. Here @run counts runs of 16. */

/* Each 32 bytes hold 128 values of two bits. */
static inline int
two_bits (const guint8 *bytes, int run, int i)
{
  return bytes[32 * (run / 8) + 16 * (run % 2) + i] >> 2 * (run / 2 % 4) & 3;
}

/* 32 bytes hold one bit of all 256 values. */
static inline int
one_bit (const guint8 *bytes, int run, int i)
{
  return bytes[16 * (run % 2) + i] >> run / 2 & 1;
}

/* 4-bit scale and minimum of each run 16 | two bits 64 | d 2 | m 2 */
void
sut_decode_q2_k (const guint8 *block, float *out)
{
  for (int run = 0; run < 16; run++, out += 16)
    {
      float scale = half_at (block + 80) * (float) (block[run] & 15);
      float minimum = half_at (block + 82) * (float) (block[run] >> 4);

      for (int i = 0; i < 16; i++)
        out[i] = scale * (float) two_bits (block + 16, run, i) - minimum;
    }
}

/* third bits 32 | two bits 64 | low nibbles of the scales 8 | their top two bits 4 | d 2 */
void
sut_decode_q3_k (const guint8 *block, float *out)
{
  for (int run = 0; run < 16; run++, out += 16)
    {
      int low = block[96 + run % 8] >> 4 * (run / 8) & 15;
      int high = block[104 + run % 4] >> 2 * (run / 4) & 3;
      float scale = half_at (block + 108) * (float) (low + 16 * high - 32);

      for (int i = 0; i < 16; i++)
        out[i] = scale * (float) (two_bits (block + 32, run, i) + 4 * one_bit (block, run, i) - 4);
    }
}

/* d 2 | m 2 | 6-bit scale and minimum of each 32 values 12 | then @fifth_bits (nullable) 32 and @nibbles 128
 */
static inline void
decode_with_minimums (const guint8 *block, const guint8 *fifth_bits, const guint8 *nibbles, float *out)
{
  for (int run = 0; run < 16; run++, out += 16)
    {
      int j = run / 2;
      int s = j < 4 ? block[4 + j] & 63 : (block[8 + j] & 15) + 16 * (block[j] >> 6);
      int m = j < 4 ? block[8 + j] & 63 : (block[8 + j] >> 4) + 16 * (block[4 + j] >> 6);
      float scale = half_at (block) * (float) s;
      float minimum = half_at (block + 2) * (float) m;

      for (int i = 0; i < 16; i++)
        {
          int low = nibbles[32 * (j / 2) + 16 * (run % 2) + i] >> 4 * (j % 2) & 15;

          out[i] = scale * (float) (low + (fifth_bits ? 16 * one_bit (fifth_bits, run, i) : 0)) - minimum;
        }
    }
}

void
sut_decode_q4_k (const guint8 *block, float *out)
{
  decode_with_minimums (block, NULL, block + 16, out);
}

void
sut_decode_q5_k (const guint8 *block, float *out)
{
  decode_with_minimums (block, block + 16, block + 48, out);
}

/* nibbles 128 | top two bits 64 | int8 scale of each run 16 | d 2 */
void
sut_decode_q6_k (const guint8 *block, float *out)
{
  for (int run = 0; run < 16; run++, out += 16)
    {
      float scale = half_at (block + 208) * signed_at (block + 192 + run);

      for (int i = 0; i < 16; i++)
        {
          int low = block[64 * (run / 8) + 16 * (run % 4) + i] >> 4 * (run / 4 % 2) & 15;

          out[i] = scale * (float) (low + 16 * two_bits (block + 128, run, i) - 32);
        }
    }
}

/* float32 scale 4 | int8 values 256 | sums of each run 32 */
void
sut_decode_q8_k (const guint8 *block, float *out)
{
  float d;

  memcpy (&d, block, sizeof d);
  for (int i = 0; i < 256; i++)
    out[i] = d * signed_at (block + 4 + i);
}
