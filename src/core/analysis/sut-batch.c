#include "config.h"

#include "core/analysis/sut-batch.h"

typedef struct
{
  const GArray *sizes;
  gint64 large;
  SutWorkFunc func;
  gpointer data;
} Batch;

static gboolean
is_large (const Batch *batch, gint64 index)
{
  return g_array_index (batch->sizes, gint64, index) >= batch->large;
}

static gboolean
run_if_small (gint64 index, int worker, gpointer data, GError **error)
{
  const Batch *batch = data;

  return is_large (batch, index) || batch->func (index, worker, batch->data, error);
}

gboolean
sut_batch_run (const GArray *sizes, SutWorkFunc func, gpointer data, SutJob *job, GError **error)
{
  Batch batch = { sizes, 0, func, data };
  gint64 shares = 16 * (gint64) sut_workers_count ();

  /* One worker to a tensor reads it in order, which checksums and decompressors need to work in one pass.
   * So only an item that could leave the other cores idle for long is shared out. */
  for (guint i = 0; i < sizes->len; i++)
    batch.large += MIN (g_array_index (sizes, gint64, i), G_MAXINT64 / sizes->len) / shares;
  batch.large = MAX (batch.large, 4 * SUT_BLOCK_SIZE);

  if (!sut_workers_run (sizes->len, run_if_small, &batch, job, error))
    return FALSE;
  for (guint i = 0; i < sizes->len; i++)
    if (is_large (&batch, i) && !func (i, 0, data, error))
      return FALSE;
  return TRUE;
}

guint *
sut_batch_find_firsts (const GPtrArray *items)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  guint *firsts = g_new (guint, items->len);

  for (guint i = 0; i < items->len; i++)
    {
      if (!g_hash_table_contains (seen, items->pdata[i]))
        g_hash_table_insert (seen, items->pdata[i], GUINT_TO_POINTER (i));
      firsts[i] = GPOINTER_TO_UINT (g_hash_table_lookup (seen, items->pdata[i]));
    }
  return firsts;
}
