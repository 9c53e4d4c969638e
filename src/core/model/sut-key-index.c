#include "core/model/sut-key-index.h"

#include <string.h>

typedef struct
{
  const char *key;
  guint position;
} Row;

struct _SutKeyIndex
{
  SutCheckpoint *checkpoint;
  GArray *rows;
};

static inline int
fold (char c)
{
  return c == '/' ? '.' : (guchar) c;
}

/* Like strncmp(), with both separators alike. */
static int
compare_keys (const char *a, const char *b, gsize length)
{
  for (gsize i = 0; i < length; i++)
    if (fold (a[i]) != fold (b[i]) || !a[i])
      return fold (a[i]) - fold (b[i]);
  return 0;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  return compare_keys (((const Row *) a)->key, ((const Row *) b)->key, G_MAXSIZE);
}

static int
compare_positions (gconstpointer a, gconstpointer b)
{
  return (*(const guint *) a > *(const guint *) b) - (*(const guint *) a < *(const guint *) b);
}

SutKeyIndex *
sut_key_index_new (SutCheckpoint *checkpoint)
{
  SutKeyIndex *self = g_atomic_rc_box_new0 (SutKeyIndex);

  self->checkpoint = sut_checkpoint_ref (checkpoint);
  self->rows = g_array_sized_new (FALSE, FALSE, sizeof (Row), checkpoint->entries->len);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      Row row = { entry->path->key, i };

      if (entry->tensor)
        g_array_append_val (self->rows, row);
    }
  g_array_sort (self->rows, compare_rows);
  return self;
}

SutKeyIndex *
sut_key_index_ref (SutKeyIndex *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
key_index_clear (gpointer data)
{
  SutKeyIndex *self = data;

  g_array_unref (self->rows);
  sut_checkpoint_unref (self->checkpoint);
}

void
sut_key_index_unref (SutKeyIndex *self)
{
  g_atomic_rc_box_release_full (self, key_index_clear);
}

/* Returns: the first row that does not sort before @key. */
static guint
lower_bound (SutKeyIndex *self, const char *key)
{
  guint low = 0;
  guint high = self->rows->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (compare_keys (g_array_index (self->rows, Row, middle).key, key, G_MAXSIZE) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

gboolean
sut_key_index_find (SutKeyIndex *self, const char *key, guint *position)
{
  guint alike = 0;

  for (guint i = lower_bound (self, key); i < self->rows->len; i++, alike++)
    {
      const Row *row = &g_array_index (self->rows, Row, i);

      if (compare_keys (row->key, key, G_MAXSIZE) != 0)
        break;
      *position = row->position;
      if (g_str_equal (row->key, key))
        return TRUE;
    }
  return alike == 1;
}

GArray *
sut_key_index_match (SutKeyIndex *self, const SutPattern *pattern)
{
  const char *prefix = sut_pattern_get_prefix (pattern);
  gsize length = strlen (prefix);
  GArray *positions = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = lower_bound (self, prefix); i < self->rows->len; i++)
    {
      const Row *row = &g_array_index (self->rows, Row, i);

      if (compare_keys (row->key, prefix, length) != 0)
        break;
      if (sut_pattern_match (pattern, row->key, NULL))
        g_array_append_val (positions, row->position);
    }
  g_array_sort (positions, compare_positions);
  return positions;
}
