#include "core/tensor/sut-formula.h"

#include "core/io/sut-limits.h"

#include <string.h>

typedef struct
{
  const char *cursor;
  SutFormulaLookup lookup;
  gpointer data;
  int depth;
  SutFormulaResult result; /* the worst so far */
} Reader;

static gint64 read_sum (Reader *self);

static gint64
fail (Reader *self, SutFormulaResult result)
{
  self->result = MAX (self->result, result);
  return 0;
}

/* Small enough that no sum or product of two overflows. */
static gint64
bound (Reader *self, gint64 value)
{
  return ABS (value) > G_MAXINT32 ? fail (self, SUT_FORMULA_NO_VALUE) : value;
}

static gboolean
skip (Reader *self, const char *symbol)
{
  self->cursor += strspn (self->cursor, " ");
  if (!g_str_has_prefix (self->cursor, symbol))
    return FALSE;
  self->cursor += strlen (symbol);
  return TRUE;
}

static gint64
read_factor (Reader *self)
{
  g_autofree char *word = NULL;
  gint64 value = 0;

  if (self->depth < SUT_MAX_NESTING && skip (self, "("))
    {
      self->depth++;
      value = read_sum (self);
      self->depth--;
      return skip (self, ")") ? value : fail (self, SUT_FORMULA_MALFORMED);
    }
  word = g_strndup (self->cursor, strspn (self->cursor, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
  self->cursor += strlen (word);
  if (!*word || g_ascii_isdigit (*word))
    return g_ascii_string_to_signed (word, 10, 0, G_MAXINT32, &value, NULL)
               ? value
               : fail (self, SUT_FORMULA_MALFORMED);
  return self->lookup (word, &value, self->data) ? bound (self, value) : fail (self, SUT_FORMULA_NO_VALUE);
}

/* @remainder: (out). Returns: the quotient, rounded down. */
static gint64
read_divisor (Reader *self, gint64 value, gint64 *remainder)
{
  gint64 divisor = read_factor (self);

  *remainder = divisor > 0 ? (value % divisor + divisor) % divisor : 0;
  return divisor > 0 ? (value - *remainder) / divisor : fail (self, SUT_FORMULA_NO_VALUE);
}

static gint64
read_product (Reader *self)
{
  gint64 value = read_factor (self);

  for (gint64 remainder;;)
    if (skip (self, "*"))
      value = bound (self, value * read_factor (self));
    else if (skip (self, "//"))
      value = read_divisor (self, value, &remainder);
    else if (skip (self, "%"))
      read_divisor (self, value, &value);
    else if (skip (self, "/"))
      {
        value = read_divisor (self, value, &remainder);
        if (remainder != 0)
          fail (self, SUT_FORMULA_NO_VALUE);
      }
    else
      return value;
}

static gint64
read_sum (Reader *self)
{
  gint64 value = read_product (self);

  for (;;)
    if (skip (self, "+"))
      value = bound (self, value + read_product (self));
    else if (skip (self, "-"))
      value = bound (self, value - read_product (self));
    else
      return value;
}

SutFormulaResult
sut_formula_evaluate (const char *text, SutFormulaLookup lookup, gpointer data, gint64 *value)
{
  Reader reader = { text, lookup, data, 0, SUT_FORMULA_OK };

  *value = read_sum (&reader);
  return *reader.cursor ? SUT_FORMULA_MALFORMED : reader.result;
}
