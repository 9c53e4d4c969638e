/* Arithmetic on whole numbers, for layer numbers in keys: `n+1`, `2*n`, `(n-1)/2`, `11-n`. `/` must come out
 * even; `//` and `%` round down, as in Python. */
#pragma once

#include <glib.h>

/* Gives the number called @name, or returns FALSE. */
typedef gboolean (*SutFormulaLookup) (const char *name, gint64 *value, gpointer data);

typedef enum
{
  SUT_FORMULA_OK,
  SUT_FORMULA_NO_VALUE, /* a name has no number, a division does not come out, or a number overflows */
  SUT_FORMULA_MALFORMED,
} SutFormulaResult;

/* Asks @lookup for every name, whatever the result. */
SutFormulaResult sut_formula_evaluate (const char *text, SutFormulaLookup lookup, gpointer data,
                                       gint64 *value);
