/* Decoders of one quantised block each. */
#pragma once

#include <glib.h>

/* 32 values */
void sut_decode_q4_0 (const guint8 *block, float *out);
void sut_decode_q4_1 (const guint8 *block, float *out);
void sut_decode_q5_0 (const guint8 *block, float *out);
void sut_decode_q5_1 (const guint8 *block, float *out);
void sut_decode_q8_0 (const guint8 *block, float *out);
void sut_decode_iq4_nl (const guint8 *block, float *out);
/* 256 values */
void sut_decode_q2_k (const guint8 *block, float *out);
void sut_decode_q3_k (const guint8 *block, float *out);
void sut_decode_q4_k (const guint8 *block, float *out);
void sut_decode_q5_k (const guint8 *block, float *out);
void sut_decode_q6_k (const guint8 *block, float *out);
void sut_decode_q8_k (const guint8 *block, float *out);
