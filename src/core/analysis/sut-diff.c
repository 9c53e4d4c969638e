#include "config.h"

#include "core/analysis/sut-diff.h"

#include "core/analysis/sut-batch.h"
#include "core/analysis/sut-compare.h"

#include <glib/gi18n-lib.h>

typedef struct _Row Row;

struct _Row
{
  SutDiffPair pair;
  Row *leader; /* the first row with the same two tensors; it holds the result for all of them */
  gint n_keys; /* of a leader: the rows that it stands for, itself included */
  gint known;  /* atomic; @result is constant once it is set */
  SutDiffResult result;
};

struct _SutDiff
{
  SutCheckpoint *a, *b;
  SutTolerance tolerance;
  Row *rows;
  guint length;

  GMutex lock;                      /* for publishing a result */
  gint counts[SUT_N_DIFF_STATUSES]; /* atomic */
  SutDiffResult pending;
};

static void
add_row (SutDiff *self, SutEntry *a, SutEntry *b)
{
  self->rows[self->length++].pair = (SutDiffPair){ (a != NULL ? a : b)->path->key, a, b };
}

/* Two entries can share a key (`0` and `'0'`), so equal paths pair up first, and keys among the rest. */
static void
pair_entries (SutDiff *self)
{
  g_autoptr (GHashTable) by_path = g_hash_table_new (sut_path_hash, sut_path_equal);
  g_autoptr (GHashTable) by_key = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < self->b->entries->len; i++)
    g_hash_table_insert (by_path, sut_checkpoint_get (self->b, i)->path, sut_checkpoint_get (self->b, i));
  for (guint i = 0; i < self->a->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->a, i);
      gpointer partner = NULL;

      if (!g_hash_table_steal_extended (by_path, entry->path, NULL, &partner))
        g_hash_table_insert (by_key, (gpointer) entry->path->key, &self->rows[i]);
      add_row (self, entry, partner);
    }

  for (guint i = 0; i < self->b->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->b, i);
      gpointer row;

      if (!g_hash_table_contains (by_path, entry->path))
        continue;
      if (g_hash_table_steal_extended (by_key, entry->path->key, NULL, &row))
        ((Row *) row)->pair.b = entry;
      else
        add_row (self, NULL, entry);
    }
}

static SutDiffStatus
judge_without_reading (const SutDiffPair *pair)
{
  if (pair->a == NULL || pair->b == NULL)
    return pair->a != NULL ? SUT_DIFF_ONLY_A : SUT_DIFF_ONLY_B;
  if (!sut_diff_pair_has_tensor (pair))
    return sut_value_equal (pair->a->value, pair->b->value) ? SUT_DIFF_SAME : SUT_DIFF_CHANGED;
  if (pair->a->tensor == NULL || pair->b->tensor == NULL
      || !sut_tensor_same_shape (pair->a->tensor, pair->b->tensor))
    return SUT_DIFF_SHAPE;
  return SUT_DIFF_PENDING;
}

static guint
hash_tensors (gconstpointer data)
{
  const SutDiffPair *pair = &((const Row *) data)->pair;

  return g_direct_hash (pair->a->tensor) * 31 + g_direct_hash (pair->b->tensor);
}

static gboolean
have_same_tensors (gconstpointer first, gconstpointer second)
{
  const SutDiffPair *one = &((const Row *) first)->pair, *other = &((const Row *) second)->pair;

  return one->a->tensor == other->a->tensor && one->b->tensor == other->b->tensor;
}

static void
judge_rows (SutDiff *self)
{
  g_autoptr (GHashTable) leaders = g_hash_table_new (hash_tensors, have_same_tensors);

  for (guint i = 0; i < self->length; i++)
    {
      Row *row = &self->rows[i];

      row->result = sut_diff_result_from_status (judge_without_reading (&row->pair));
      row->known = row->result.status != SUT_DIFF_PENDING;
      if (!row->known && !g_hash_table_contains (leaders, row))
        g_hash_table_add (leaders, row);
      row->leader = row->known ? row : g_hash_table_lookup (leaders, row);
      row->leader->n_keys++;
      self->counts[row->result.status]++;
    }
}

SutDiff *
sut_diff_new (SutCheckpoint *a, SutCheckpoint *b, const SutTolerance *tolerance)
{
  SutDiff *self = g_atomic_rc_box_new0 (SutDiff);

  self->a = sut_checkpoint_ref (a);
  self->b = sut_checkpoint_ref (b);
  if (tolerance != NULL)
    self->tolerance = *tolerance;
  self->pending = sut_diff_result_from_status (SUT_DIFF_PENDING);
  g_mutex_init (&self->lock);

  self->rows = g_new0 (Row, (gsize) a->entries->len + b->entries->len);
  pair_entries (self);
  self->rows = g_renew (Row, self->rows, self->length);
  judge_rows (self);
  return self;
}

static void
clear (gpointer data)
{
  SutDiff *self = data;

  sut_checkpoint_unref (self->a);
  sut_checkpoint_unref (self->b);
  g_free (self->rows);
  g_mutex_clear (&self->lock);
}

SutDiff *
sut_diff_ref (SutDiff *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
sut_diff_unref (SutDiff *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

SutTolerance
sut_diff_get_tolerance (SutDiff *self)
{
  return self->tolerance;
}

guint
sut_diff_get_length (SutDiff *self)
{
  return self->length;
}

const SutDiffPair *
sut_diff_get_pair (SutDiff *self, guint index)
{
  return &self->rows[index].pair;
}

gboolean
sut_diff_pair_has_tensor (const SutDiffPair *pair)
{
  return (pair->a != NULL && pair->a->tensor != NULL) || (pair->b != NULL && pair->b->tensor != NULL);
}

const SutDiffResult *
sut_diff_get_result (SutDiff *self, guint index)
{
  Row *leader = self->rows[index].leader;

  return g_atomic_int_get (&leader->known) ? &leader->result : &self->pending;
}

guint
sut_diff_count (SutDiff *self, SutDiffStatus status)
{
  return g_atomic_int_get (&self->counts[status]);
}

static void
publish (SutDiff *self, Row *leader, const SutDiffResult *result)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (leader->known)
    return;
  leader->result = *result;
  g_atomic_int_set (&leader->known, TRUE);
  g_atomic_int_add (&self->counts[result->status], leader->n_keys);
  g_atomic_int_add (&self->counts[SUT_DIFF_PENDING], -leader->n_keys);
}

static gboolean
needs_work (Row *row)
{
  return row->leader == row && !g_atomic_int_get (&row->known);
}

static gint64
measure_work (Row *row)
{
  return needs_work (row) ? sut_compare_measure (row->pair.a->tensor, row->pair.b->tensor) : 0;
}

static gboolean
compute (SutDiff *self, Row *leader, SutJob *job, GError **error)
{
  SutDiffResult result;

  if (!sut_compare (leader->pair.a->tensor, leader->pair.b->tensor, self->tolerance, &result, job, error))
    return FALSE;
  publish (self, leader, &result);
  return TRUE;
}

typedef struct
{
  SutDiff *diff;
  const GArray *sizes;
  SutJob *job;
} Batch;

static gboolean
compute_item (gint64 index, int worker, gpointer data, GError **error)
{
  const Batch *batch = data;
  Row *row = &batch->diff->rows[index];

  if (needs_work (row))
    return compute (batch->diff, row, batch->job, error);
  return sut_job_advance (batch->job, g_array_index (batch->sizes, gint64, index), error);
}

gboolean
sut_diff_run (SutDiff *self, SutJob *job, GError **error)
{
  g_autoptr (GArray) sizes = g_array_sized_new (FALSE, FALSE, sizeof (gint64), self->length);
  Batch batch = { self, sizes, job };

  for (guint i = 0; i < self->length; i++)
    {
      gint64 size = measure_work (&self->rows[i]);

      g_array_append_val (sizes, size);
      sut_job_expect (job, size);
    }
  return sut_batch_run (sizes, compute_item, &batch, job, error);
}

gboolean
sut_diff_run_pair (SutDiff *self, guint index, SutJob *job, GError **error)
{
  Row *leader = self->rows[index].leader;

  sut_job_expect (job, measure_work (leader));
  return !needs_work (leader) || compute (self, leader, job, error);
}

static const struct
{
  const char *name, *title;
} statuses[SUT_N_DIFF_STATUSES] = {
  [SUT_DIFF_PENDING] = { "pending", N_ ("not compared yet") },
  [SUT_DIFF_SAME] = { "same", N_ ("same") },
  [SUT_DIFF_CHANGED] = { "changed", N_ ("changed") },
  [SUT_DIFF_SHAPE] = { "shape", N_ ("other shape") },
  [SUT_DIFF_ONLY_A] = { "only_a", N_ ("only in A") },
  [SUT_DIFF_ONLY_B] = { "only_b", N_ ("only in B") },
  [SUT_DIFF_OPAQUE] = { "opaque", N_ ("not comparable") },
};

const char *
sut_diff_status_name (SutDiffStatus status)
{
  return statuses[status].name;
}

const char *
sut_diff_status_title (SutDiffStatus status)
{
  return _ (statuses[status].title);
}
