#include "core/io/sut-spelling.h"

#include <string.h>

/* Longer text is no slip of the fingers. */
#define MAX_LENGTH 256
#define MAX_DISTANCE 8

void
sut_spelling_init (SutSpelling *self, const char *typed)
{
  *self = (SutSpelling){ .typed = typed, .distance = CLAMP (strlen (typed) / 3, 2, MAX_DISTANCE) + 1 };
}

void
sut_spelling_clear (SutSpelling *self)
{
  g_clear_pointer (&self->nearest, g_free);
}

/* Returns: the edit distance, or @limit as soon as it is known to be no less. */
static guint
measure (const char *a, gsize a_length, const char *b, gsize b_length, guint limit)
{
  guint row[MAX_LENGTH + 1];

  for (gsize j = 0; j <= b_length; j++)
    row[j] = (guint) j;
  for (gsize i = 0; i < a_length; i++)
    {
      guint diagonal = row[0];
      guint least = ++row[0];

      for (gsize j = 1; j <= b_length; j++)
        {
          guint replaced = diagonal + (g_ascii_tolower (a[i]) != g_ascii_tolower (b[j - 1]));

          diagonal = row[j];
          row[j] = MIN (replaced, MIN (row[j], row[j - 1]) + 1);
          least = MIN (least, row[j]);
        }
      if (least >= limit)
        return limit;
    }
  return row[b_length];
}

void
sut_spelling_offer (SutSpelling *self, const char *candidate, gssize length)
{
  gsize size = length < 0 ? strlen (candidate) : (gsize) length;
  gsize typed_size = strlen (self->typed);
  guint distance;

  if (MAX (size, typed_size) > MAX_LENGTH
      || MAX (size, typed_size) - MIN (size, typed_size) >= self->distance)
    return;
  distance = measure (self->typed, typed_size, candidate, size, self->distance);
  if (distance >= self->distance || distance >= MAX (size, typed_size))
    return;
  self->distance = distance;
  g_free (self->nearest);
  self->nearest = g_strndup (candidate, size);
}
