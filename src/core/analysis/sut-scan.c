#include "config.h"

#include "core/analysis/sut-scan.h"

#include "core/io/sut-workers.h"

#include <glib/gi18n-lib.h>

/* A box stays in a core's own cache between being read and being summed. */
#define BOX_SIZE (256 * SUT_KIB)
/* For the partial results that wait to be merged. */
#define PARTIALS_SIZE (4 * SUT_MIB)
/* A worker that needs more than this, because a grain is large, must find room in the budget. */
#define FREE_ALLOWANCE (4 * SUT_MIB)

typedef struct
{
  const SutScan *scan;
  SutVisitFunc visit;
  gpointer data;
  SutJob *job;
  guint8 **buffers; /* one for each worker, made when first needed */
  gint64 first;     /* the box with which this round begins */
  guint8 *partials;
  gsize partial_size;
} Round;

/* Held by a scan that goes on although the budget has no room for it. */
static GMutex overdraft;

/* Of one element of each tensor together. */
static int
get_element_size (const SutScan *self)
{
  return sut_dtype_size (self->tensor->dtype)
         + (self->partner != NULL ? sut_dtype_size (self->partner->dtype) : 0);
}

void
sut_scan_init (SutScan *self, SutTensor *tensor, SutTensor *partner)
{
  self->tensor = tensor;
  self->partner = partner;
  sut_walk_init (&self->walk, tensor, partner, BOX_SIZE / get_element_size (self));
}

/* Where the partner's elements begin in a buffer, aligned for any dtype. */
static gint64
get_partner_offset (const SutScan *self)
{
  return (self->walk.block_count * sut_dtype_size (self->tensor->dtype) + 63) / 64 * 64;
}

static gint64
get_buffer_size (const SutScan *self)
{
  return get_partner_offset (self)
         + (self->partner != NULL ? self->walk.block_count * sut_dtype_size (self->partner->dtype) : 0);
}

static gboolean
visit_box (gint64 index, int worker, gpointer data, GError **error)
{
  const Round *round = data;
  const SutScan *scan = round->scan;
  guint8 *buffer, *partner_buffer;
  SutBlock block;

  if (round->buffers[worker] == NULL)
    round->buffers[worker] = g_try_malloc (get_buffer_size (scan));
  if (round->buffers[worker] == NULL)
    return sut_fail (error, SUT_ERROR_LIMIT, _ ("A tensor is stored in chunks that do not fit in memory."));
  buffer = round->buffers[worker];
  partner_buffer = scan->partner != NULL ? buffer + get_partner_offset (scan) : NULL;

  sut_walk_get_box (&scan->walk, round->first + index, &block.box);
  if (!sut_tensor_read (scan->tensor, &block.box, buffer, error)
      || (scan->partner != NULL && !sut_tensor_read (scan->partner, &block.box, partner_buffer, error)))
    return FALSE;

  block.count = sut_box_count (&block.box);
  block.data = buffer;
  block.partner_data = partner_buffer;
  block.worker = worker;
  round->visit (&block, round->partials + index * round->partial_size, round->data);
  return sut_job_advance (round->job, block.count * get_element_size (scan), error);
}

static gboolean
run_rounds (Round *round, gint64 length, SutMergeFunc merge, GError **error)
{
  gint64 n_boxes = round->scan->walk.n_boxes;

  for (round->first = 0; round->first < n_boxes; round->first += length)
    {
      gint64 count = MIN (length, n_boxes - round->first);

      if (!sut_workers_run (count, visit_box, round, round->job, error))
        return FALSE;
      for (gint64 i = 0; merge != NULL && i < count; i++)
        merge (round->partials + i * round->partial_size, round->data);
    }
  return TRUE;
}

gboolean
sut_scan_run (const SutScan *self, SutVisitFunc visit, SutMergeFunc merge, gsize partial_size, gpointer data,
              SutJob *job, GError **error)
{
  Round round = { self, visit, data, job, .partial_size = partial_size };
  int workers = self->walk.n_boxes > 1 ? sut_workers_count () : 1;
  gint64 footprint = get_buffer_size (self) + partial_size;
  gint64 length = MIN (self->walk.n_boxes, MAX (workers, PARTIALS_SIZE / MAX (1, (gint64) partial_size)));
  g_autoptr (GMutexLocker) locker = NULL;
  int claims = 0;
  gboolean done;

  if (self->walk.n_boxes == 0)
    return TRUE;
  if (footprint > FREE_ALLOWANCE)
    {
      /* Half of the budget is left to the caches of decompressed chunks. */
      while (claims < MIN (workers, length) && (claims + 1) * footprint <= 64 * SUT_MIB
             && sut_budget_claim (footprint))
        claims++;
      if (claims == 0)
        locker = g_mutex_locker_new (&overdraft);
      if (claims < workers)
        length = MAX (1, claims);
    }

  round.buffers = g_new0 (guint8 *, workers);
  round.partials = g_malloc (MAX (1, length * partial_size));
  done = run_rounds (&round, length, merge, error);
  for (int i = 0; i < workers; i++)
    g_free (round.buffers[i]);
  g_free (round.buffers);
  g_free (round.partials);
  sut_budget_release (claims * footprint);
  return done;
}

gint64
sut_scan_measure (SutTensor *tensor)
{
  return tensor->count * sut_dtype_size (tensor->dtype);
}

gboolean
sut_scan_check (SutTensor *tensor, GError **error)
{
  if (sut_tensor_is_opaque (tensor))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("A tensor of the type %s can be listed and copied, but its values cannot be read."),
                     sut_tensor_get_type_name (tensor));
  return TRUE;
}
