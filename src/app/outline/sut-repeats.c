#include "app/outline/sut-repeats.h"

#include <string.h>

#define LEAST_REPEATS 3
#define DIGITS "0123456789"

/* A gap in the numbers ends a run, so that a missing layer shows. */
static gboolean
counts_on (const char *a, const char *b)
{
  gsize stem = strcspn (a, DIGITS);
  char *end_a, *end_b;

  return a[stem] != '\0' && strncmp (a, b, stem) == 0 && g_ascii_isdigit (b[stem])
         && g_ascii_strtoull (a + stem, &end_a, 10) + 1 == g_ascii_strtoull (b + stem, &end_b, 10)
         && g_str_equal (end_a, end_b);
}

static gboolean
are_alike (const SutEntry *a, const SutEntry *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  return a->tensor != NULL && b->tensor != NULL && sut_tensor_same_shape (a->tensor, b->tensor)
         && g_str_equal (sut_tensor_get_type_name (a->tensor), sut_tensor_get_type_name (b->tensor))
         && sut_entry_has_original_leaf (a) == sut_entry_has_original_leaf (b);
}

/* @b is the sibling after @a. */
static gboolean
repeats (SutOutline *outline, guint a, guint b)
{
  if (sut_outline_get (outline, b)->end - b != b - a
      || !counts_on (sut_outline_get (outline, a)->name, sut_outline_get (outline, b)->name))
    return FALSE;
  for (guint i = 0; i < b - a; i++)
    {
      const SutOutlineNode *x = sut_outline_get (outline, a + i), *y = sut_outline_get (outline, b + i);

      if (!are_alike (x->entry, y->entry) || (i > 0 && !g_str_equal (x->name, y->name)))
        return FALSE;
    }
  return TRUE;
}

guint *
sut_repeats_find (SutOutline *outline)
{
  guint *found = g_new0 (guint, sut_outline_get_n_nodes (outline));

  for (guint first = 1; first < sut_outline_get_n_nodes (outline); first++)
    {
      const SutOutlineNode *node = sut_outline_get (outline, first);
      guint stride = node->end - first, end = sut_outline_get (outline, node->parent)->end;
      guint count = 0;

      if (found[first] == SUT_REPEAT || node->entry != NULL)
        continue;
      for (guint next = node->end; next < end && repeats (outline, next - stride, next); next += stride)
        count++;
      found[first] = count >= LEAST_REPEATS ? count : 0;
      for (guint i = 1; i <= found[first]; i++)
        found[first + i * stride] = SUT_REPEAT;
    }
  return found;
}
