#include "config.h"

#include "core/tensor/sut-operation.h"

#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* The rotary reordering keeps an index for each row. */
#define MAX_ROTARY_ROWS (1 << 24)

static const char *const names[] = { "transpose", "permute", "reshape", "cast", "rotary", "unrotary" };

static gboolean
parse_numbers (SutOperation *self, const char *text, gint64 least, gint64 most)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", SUT_MAX_RANK);

  for (; parts[self->count]; self->count++)
    if (!g_ascii_string_to_signed (g_strstrip (parts[self->count]), 10, least, most,
                                   &self->numbers[self->count], NULL))
      return FALSE;
  return TRUE;
}

static gboolean
parse_argument (SutOperation *self, const char *text)
{
  switch (self->kind)
    {
    case SUT_OPERATION_TRANSPOSE:
      return !text;
    case SUT_OPERATION_PERMUTE:
      return text && parse_numbers (self, text, -SUT_MAX_RANK, SUT_MAX_RANK - 1) && self->count > 0;
    case SUT_OPERATION_RESHAPE:
      return text && parse_numbers (self, text, -1, SUT_MAX_ELEMENTS);
    case SUT_OPERATION_CAST:
      return text && sut_dtype_parse (text, &self->dtype);
    case SUT_OPERATION_ROTARY:
    case SUT_OPERATION_UNROTARY:
    default:
      return text && parse_numbers (self, text, 1, MAX_ROTARY_ROWS) && self->count == 1;
    }
}

gboolean
sut_operation_parse (SutOperation *self, const char *word, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (word, "=", 2);

  for (guint kind = 0; kind < G_N_ELEMENTS (names); kind++)
    {
      *self = (SutOperation){ .kind = kind };
      if (g_strcmp0 (parts[0], names[kind]) == 0 && parse_argument (self, parts[1]))
        return TRUE;
    }
  return sut_fail (error, SUT_ERROR_USAGE,
                   _ ("“%s” is not an operation. Write transpose, permute=1,0, reshape=768,-1, cast=float16, "
                      "rotary=HEADS or unrotary=HEADS."),
                   word);
}

const char *
sut_operation_get_name (const SutOperation *self)
{
  return names[self->kind];
}

char *
sut_operation_to_text (const SutOperation *self)
{
  GString *text = g_string_new (names[self->kind]);

  if (self->kind != SUT_OPERATION_TRANSPOSE)
    g_string_append_c (text, '=');
  if (self->kind == SUT_OPERATION_CAST)
    g_string_append (text, sut_dtype_name (self->dtype));
  for (int i = 0; i < self->count; i++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, i > 0 ? "," : "", self->numbers[i]);
  return g_string_free (text, FALSE);
}

/* Each of these returns NULL if the operation does not fit the input. */

static SutTensor *
transpose (SutTensor *input)
{
  if (input->rank < 2)
    return sut_tensor_ref (input);
  return input->rank == 2 ? sut_tensor_permute (input, (const int[]){ 1, 0 }) : NULL;
}

static SutTensor *
permute (const SutOperation *self, SutTensor *input)
{
  int axes[SUT_MAX_RANK];
  gboolean named[SUT_MAX_RANK] = { FALSE };
  gboolean moves = FALSE;

  if (self->count != input->rank)
    return NULL;
  for (int i = 0; i < self->count; i++)
    {
      axes[i] = (int) self->numbers[i] + (self->numbers[i] < 0 ? input->rank : 0);
      if (axes[i] < 0 || axes[i] >= input->rank || named[axes[i]])
        return NULL;
      named[axes[i]] = TRUE;
      moves |= axes[i] != i;
    }
  return moves ? sut_tensor_permute (input, axes) : sut_tensor_ref (input);
}

static SutTensor *
reshape (const SutOperation *self, SutTensor *input)
{
  gint64 shape[SUT_MAX_RANK] = { 0 };
  gint64 count;
  int open = -1;

  for (int i = 0; i < self->count; i++)
    {
      if (self->numbers[i] < 0 && open >= 0)
        return NULL;
      open = self->numbers[i] < 0 ? i : open;
      shape[i] = ABS (self->numbers[i]);
    }
  if (!sut_shape_count (self->count, shape, &count) || (open >= 0 && count == 0))
    return NULL;
  if (open >= 0)
    {
      shape[open] = input->count / count;
      count *= shape[open];
    }
  if (count != input->count)
    return NULL;
  for (int i = 0; self->count == input->rank; i++)
    if (i == self->count)
      return sut_tensor_ref (input);
    else if (shape[i] != input->shape[i])
      break;
  return sut_tensor_reshape (input, self->count, shape);
}

static SutTensor *
reorder_rotary (const SutOperation *self, SutTensor *input)
{
  gint64 rows = input->rank > 0 ? input->shape[0] : 0;
  gint64 head = rows / self->numbers[0];
  g_autofree gint64 *indices = NULL;

  if (rows == 0 || rows > MAX_ROTARY_ROWS || rows % (2 * self->numbers[0]) != 0)
    return NULL;
  indices = g_new (gint64, rows);
  for (gint64 row = 0; row < rows; row++)
    {
      gint64 place = row % head;
      gint64 in_halves = row - place + place / 2 + place % 2 * (head / 2);

      if (self->kind == SUT_OPERATION_ROTARY)
        indices[in_halves] = row;
      else
        indices[row] = in_halves;
    }
  return sut_tensor_gather (input, 0, indices, rows);
}

static SutTensor *
fail_unfit (const SutOperation *self, SutTensor *input, const char *key, GError **error)
{
  g_autofree char *word = sut_operation_to_text (self);
  g_autofree char *shape = sut_tensor_dup_shape_text (input);
  const char *need = _ ("Each head must have an even number of rows along axis 0.");

  if (self->kind == SUT_OPERATION_TRANSPOSE || self->kind == SUT_OPERATION_PERMUTE)
    need = _ ("Name each of its axes once with permute.");
  else if (self->kind == SUT_OPERATION_RESHAPE)
    need = _ ("The new shape must have as many elements, and at most one -1.");
  /* Translators: an operation, a key, a shape, and a sentence that says what would fit. */
  return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("%s does not fit “%s” in the shape %s. %s"), word, key,
                        shape, need);
}

SutTensor *
sut_operation_apply (const SutOperation *self, SutTensor *input, const char *key, GError **error)
{
  SutTensor *result;

  if (sut_tensor_is_opaque (input))
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("“%s” is of type %s, whose values Suture cannot read."), key,
                          sut_tensor_get_type_name (input));
  if (self->kind == SUT_OPERATION_CAST)
    return input->dtype == self->dtype && !input->encoding ? sut_tensor_ref (input)
                                                           : sut_tensor_cast (input, self->dtype);
  if (self->kind == SUT_OPERATION_TRANSPOSE)
    result = transpose (input);
  else if (self->kind == SUT_OPERATION_PERMUTE)
    result = permute (self, input);
  else if (self->kind == SUT_OPERATION_RESHAPE)
    result = reshape (self, input);
  else
    result = reorder_rotary (self, input);
  return result ? result : fail_unfit (self, input, key, error);
}

SutTensor *
sut_operations_apply (const char *const *words, SutTensor *input, const char *key, GError **error)
{
  SutTensor *result = sut_tensor_ref (input);

  for (; result && *words; words++)
    {
      g_autoptr (SutTensor) before = result;
      SutOperation operation;

      if (!sut_operation_parse (&operation, *words, error))
        return NULL;
      result = sut_operation_apply (&operation, before, key, error);
    }
  return result;
}
