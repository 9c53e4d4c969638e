/* Number kernels: arrays of one dtype into another. Input and output never overlap, and may be unaligned
 * unless they are typed. A complex number counts as its magnitude wherever a real one is wanted. */
#pragma once

#include "core/tensor/sut-dtype.h"

void sut_convert_to_double (SutDtype dtype, const void *in, double *out, gint64 count);
void sut_convert_to_float (SutDtype dtype, const void *in, float *out, gint64 count);

/* Rounds once, to nearest with ties to even; integers truncate and saturate.
 * Returns: how many finite values the target could not hold. */
gint64 sut_convert_from_double (SutDtype dtype, const double *in, void *out, gint64 count);
/* The same between any two dtypes; 64-bit integers and complex numbers keep their precision. */
gint64 sut_convert (SutDtype from, const void *in, SutDtype to, void *out, gint64 count);

/* Whether every finite value of @from stays finite and in range in @to. */
gboolean sut_convert_always_fits (SutDtype from, SutDtype to);

/* Returns: (transfer full): one element as text, with as many digits as its dtype needs. */
char *sut_convert_to_text (SutDtype dtype, const void *element);
