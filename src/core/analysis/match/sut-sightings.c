#include "core/analysis/match/sut-sightings.h"

#include "core/io/sut-workers.h"

#include <string.h>

#define MAX_DISTANCE 0.7
/* A part is at least this share of its whole, as a key is of a fused tensor with many query heads. */
#define MAX_PART_RATIO 32
#define MAX_EQUAL_PARTS 4
#define MAX_HEAD_SIZE 256
/* Among more fingerprints of one shape, only those are compared that agree in all signs of some band. */
#define MAX_UNBANDED 1024
#define BAND_BITS 16

/* The open tensors of one side. */
typedef struct
{
  SutCheckpoint *table;
  GArray *keys;          /* positions */
  GArray *shapes;        /* of SutSizes, each once */
  GHashTable *samplings; /* by shape */
} Side;

/* What is sought in one shape. */
typedef struct
{
  GPtrArray *all;    /* of SutSought */
  GHashTable *bands; /* nullable: the same, by band */
} Shelf;

typedef struct
{
  SutSightings *result;
  Side sources, targets;
  GHashTable *shelves; /* by shape */
  guint *firsts;       /* for each open target, where its entries in the result start */
  SutJob *job;
  GMutex lock;
} Search;

static SutTensor *
get_tensor (const Side *side, gint64 index)
{
  return sut_checkpoint_get (side->table, g_array_index (side->keys, guint, index))->tensor;
}

static SutSampling *
get_sampling (const Side *side, gint64 index)
{
  SutSizes shape = sut_sizes_of (get_tensor (side, index));

  return g_hash_table_lookup (side->samplings, &shape);
}

/* Returns: the bytes to read. */
static gint64
side_init (Side *self, SutCheckpoint *table, const SutKeyFate *fates, SutKeyStatus closed,
           GPtrArray *samplings)
{
  gint64 size = 0;

  *self = (Side){ table, g_array_new (FALSE, FALSE, sizeof (guint)),
                  g_array_new (FALSE, FALSE, sizeof (SutSizes)),
                  g_hash_table_new_full (sut_sizes_hash, sut_sizes_equal, g_free, NULL) };
  for (guint i = 0; i < table->entries->len; i++)
    {
      SutTensor *tensor = sut_checkpoint_get (table, i)->tensor;
      SutSizes shape;

      if (!tensor || fates[i].status >= closed || sut_tensor_is_opaque (tensor) || tensor->count < 2
          || tensor->rank > SUT_LAYOUT_MAX_RANK)
        continue;
      shape = sut_sizes_of (tensor);
      g_array_append_val (self->keys, i);
      size += tensor->count * (gint64) sut_dtype_size (tensor->dtype);
      if (g_hash_table_contains (self->samplings, &shape))
        continue;
      g_array_append_val (self->shapes, shape);
      g_ptr_array_add (samplings, sut_sampling_new ());
      g_hash_table_insert (self->samplings, g_memdup2 (&shape, sizeof shape),
                           samplings->pdata[samplings->len - 1]);
    }
  return size;
}

static void
side_clear (Side *self)
{
  g_array_unref (self->keys);
  g_array_unref (self->shapes);
  g_hash_table_unref (self->samplings);
}

static void
shelf_free (gpointer data)
{
  Shelf *shelf = data;

  g_ptr_array_unref (shelf->all);
  g_clear_pointer (&shelf->bands, g_hash_table_unref);
  g_free (shelf);
}

static void
search_clear (Search *self)
{
  g_clear_pointer (&self->result, sut_sightings_free);
  side_clear (&self->sources);
  side_clear (&self->targets);
  g_hash_table_unref (self->shelves);
  g_free (self->firsts);
  g_mutex_clear (&self->lock);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

/* Equal parts, or else the first, the last and the one before: a query, a value and a key. */
static void
add_parts (SutSampling *sampling, const SutLayout *layout, int axis, gint64 length)
{
  gint64 total = layout->shape.size[axis];
  gint64 starts[] = { 0, total - length, total - 2 * length, total == MAX_EQUAL_PARTS * length ? length : 0 };
  SutView view = { *layout, axis, 0, layout->shape };

  view.shape.size[axis] = length;
  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    if ((view.start = starts[i]) >= 0)
      sut_sampling_add (sampling, &view);
}

/* Returns: whether @shape with another length of @axis has @count elements. @result: (out) */
static gboolean
stretch (const SutSizes *shape, int axis, gint64 count, SutSizes *result)
{
  gint64 own = sut_sizes_count (shape), slice = own / shape->size[axis];

  *result = *shape;
  result->size[axis] = count / slice;
  return count != own && count % slice == 0 && MAX (own, count) / MIN (own, count) <= MAX_PART_RATIO;
}

static gboolean
fit (SutLayout *layout, const SutSizes *from, const SutSizes *to, int turn)
{
  sut_layout_init (layout, from);
  return sut_layout_fit (layout, to, turn);
}

/* Along the first or the last axis: the parts of the larger of two shapes that could be the smaller. */
static void
plan_parts (Search *self, const SutSizes *source, const SutSizes *target)
{
  gboolean splits = sut_sizes_count (source) > sut_sizes_count (target);
  SutLayout layout;
  SutSizes other;

  for (int axis = 0; axis < target->rank; axis += MAX (target->rank - 1, 1))
    for (int turn = 0; turn < SUT_N_TURNS && stretch (target, axis, sut_sizes_count (source), &other); turn++)
      {
        if (!fit (&layout, source, &other, turn))
          continue;
        if (splits)
          {
            add_parts (g_hash_table_lookup (self->sources.samplings, source), &layout, axis,
                       target->size[axis]);
            continue;
          }
        sut_sampling_add (g_hash_table_lookup (self->sources.samplings, source),
                          &(SutView){ layout, -1, 0, other });
        sut_layout_init (&layout, target);
        add_parts (g_hash_table_lookup (self->targets.samplings, target), &layout, axis, other.size[axis]);
      }
}

static void
plan_rotary (SutSampling *sampling, const SutSizes *source, const SutSizes *target, gint64 head_size,
             gboolean back)
{
  SutView view = { .axis = -1, .shape = *target };

  for (int turn = SUT_TURN_NONE; turn <= SUT_TURN_FROM_KERNEL; turn++)
    if (fit (&view.layout, source, target, turn) && sut_layout_reorder_heads (&view.layout, head_size, back))
      sut_sampling_add (sampling, &view);
  sut_layout_init (&view.layout, source);
  if (sut_layout_reorder_heads (&view.layout, head_size, back)
      && sut_layout_fit (&view.layout, target, SUT_TURN_TO_KERNEL))
    sut_sampling_add (sampling, &view);
}

static void
plan_wholes (Search *self, const SutSizes *source, const SutSizes *target)
{
  SutSampling *sampling = g_hash_table_lookup (self->sources.samplings, source);
  SutView view = { .axis = -1, .shape = *target };

  for (int turn = 0; turn < SUT_N_TURNS; turn++)
    if (fit (&view.layout, source, target, turn))
      sut_sampling_add (sampling, &view);
  for (gint64 head_size = 4; head_size <= MAX_HEAD_SIZE; head_size += 2)
    for (int back = FALSE; back <= TRUE; back++)
      plan_rotary (sampling, source, target, head_size, back);
}

static gboolean
plan (Search *self, GError **error)
{
  for (guint j = 0; j < self->targets.shapes->len; j++)
    {
      const SutSizes *target = &g_array_index (self->targets.shapes, SutSizes, j);
      SutView whole = { .axis = -1, .shape = *target };

      sut_layout_init (&whole.layout, target);
      sut_sampling_add (g_hash_table_lookup (self->targets.samplings, target), &whole);
      for (guint i = 0; i < self->sources.shapes->len; i++)
        {
          const SutSizes *source = &g_array_index (self->sources.shapes, SutSizes, i);

          if (sut_sizes_count (source) == sut_sizes_count (target))
            plan_wholes (self, source, target);
          else
            plan_parts (self, source, target);
        }
      if (!sut_job_check (self->job, error))
        return FALSE;
    }
  for (guint i = 0; i < self->result->samplings->len; i++)
    sut_sampling_finish (self->result->samplings->pdata[i]);
  return TRUE;
}

static gboolean
read_target (gint64 index, int worker, gpointer data, GError **error)
{
  Search *self = data;
  const SutSampling *sampling = get_sampling (&self->targets, index);
  guint32 checksum;
  g_autofree SutFingerprint *prints =
      sut_sampling_read (sampling, get_tensor (&self->targets, index), &checksum, self->job, error);

  for (guint i = 0; prints && i < sampling->views->len; i++)
    g_array_index (self->result->sought, SutSought, self->firsts[index] + i) =
        (SutSought){ g_array_index (self->targets.keys, guint, index),
                     &g_array_index (sampling->views, SutView, i), prints[i] };
  return prints != NULL;
}

static gpointer
get_band (const SutFingerprint *print, guint band)
{
  guint bit = band * BAND_BITS;

  return GUINT_TO_POINTER (band << BAND_BITS | (guint16) (print->signs[bit / 64] >> bit % 64));
}

static void
shelf_add_bands (gpointer shape, gpointer data, gpointer unused)
{
  Shelf *shelf = data;

  if (shelf->all->len <= MAX_UNBANDED)
    return;
  shelf->bands = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < shelf->all->len; i++)
    {
      SutSought *sought = shelf->all->pdata[i];

      for (guint band = 0; band * BAND_BITS < sought->print.count; band++)
        {
          gpointer signs = get_band (&sought->print, band);

          if (!g_hash_table_contains (shelf->bands, signs))
            g_hash_table_insert (shelf->bands, signs, g_ptr_array_new ());
          g_ptr_array_add (g_hash_table_lookup (shelf->bands, signs), sought);
        }
    }
}

static void
fill_shelves (Search *self)
{
  for (guint i = 0; i < self->result->sought->len; i++)
    {
      SutSought *sought = &g_array_index (self->result->sought, SutSought, i);
      Shelf *shelf = g_hash_table_lookup (self->shelves, &sought->view->shape);

      if (sought->print.spread == 0)
        continue;
      if (!shelf)
        {
          shelf = g_new0 (Shelf, 1);
          shelf->all = g_ptr_array_new ();
          g_hash_table_insert (self->shelves, (gpointer) &sought->view->shape, shelf);
        }
      g_ptr_array_add (shelf->all, sought);
    }
  g_hash_table_foreach (self->shelves, shelf_add_bands, NULL);
}

/* A total order, so that the threads' timing does not show. A source's plainer views come first. */
static gboolean
comes_before (const SutSighting *a, const SutSighting *b)
{
  if (a->distance != b->distance)
    return a->distance < b->distance;
  return a->source != b->source ? a->source < b->source : a->view < b->view;
}

static void
add_sighting (SutSought *sought, const SutSighting *sighting)
{
  guint place = 0;

  while (place < sought->n_sightings && comes_before (&sought->sightings[place], sighting))
    place++;
  if (place == SUT_MAX_SIGHTINGS
      || (place < sought->n_sightings && !comes_before (sighting, &sought->sightings[place])))
    return;
  sought->n_sightings = MIN (sought->n_sightings + 1, SUT_MAX_SIGHTINGS);
  memmove (&sought->sightings[place + 1], &sought->sightings[place],
           (sought->n_sightings - place - 1) * sizeof (SutSighting));
  sought->sightings[place] = *sighting;
}

static void
compare (Search *self, const GPtrArray *candidates, const SutFingerprint *print, SutSighting *sighting)
{
  for (guint i = 0; candidates && i < candidates->len; i++)
    {
      SutSought *sought = candidates->pdata[i];

      if (sought->view->axis >= 0 && sighting->view->axis >= 0)
        continue;
      sighting->distance = sut_fingerprint_get_distance (print, &sought->print);
      if (sighting->distance >= MAX_DISTANCE)
        continue;
      g_mutex_lock (&self->lock);
      add_sighting (sought, sighting);
      g_mutex_unlock (&self->lock);
    }
}

static gboolean
read_source (gint64 index, int worker, gpointer data, GError **error)
{
  Search *self = data;
  const SutSampling *sampling = get_sampling (&self->sources, index);
  SutSighting sighting = { .source = g_array_index (self->sources.keys, guint, index) };
  g_autofree SutFingerprint *prints =
      sut_sampling_read (sampling, get_tensor (&self->sources, index), &sighting.checksum, self->job, error);

  for (guint i = 0; prints && i < sampling->views->len; i++)
    {
      const Shelf *shelf;

      sighting.view = &g_array_index (sampling->views, SutView, i);
      shelf = g_hash_table_lookup (self->shelves, &sighting.view->shape);
      if (!shelf || prints[i].spread == 0)
        continue;
      if (!shelf->bands)
        compare (self, shelf->all, &prints[i], &sighting);
      for (guint band = 0; shelf->bands && band * BAND_BITS < prints[i].count; band++)
        compare (self, g_hash_table_lookup (shelf->bands, get_band (&prints[i], band)), &prints[i],
                 &sighting);
    }
  return prints != NULL;
}

SutSightings *
sut_sightings_new (SutMapping *mapping, SutJob *job, GError **error)
{
  g_auto (Search) self = { .result = g_new (SutSightings, 1), .job = job };
  GPtrArray *samplings = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_sampling_free);
  SutCheckpoint *template_table = sut_links_get_template (mapping->links)->checkpoint;
  guint count = 0;

  *self.result = (SutSightings){ g_array_new (FALSE, TRUE, sizeof (SutSought)), samplings };
  g_mutex_init (&self.lock);
  self.shelves = g_hash_table_new_full (sut_sizes_hash, sut_sizes_equal, NULL, shelf_free);
  sut_job_expect (job,
                  side_init (&self.sources, sut_links_get_source (mapping->links), mapping->sources,
                             SUT_KEY_LINKED, samplings)
                      + side_init (&self.targets, template_table, mapping->targets, SUT_KEY_TIED, samplings));
  if (!plan (&self, error))
    return NULL;
  self.firsts = g_new (guint, self.targets.keys->len + 1);
  for (guint i = 0; i < self.targets.keys->len; i++)
    {
      self.firsts[i] = count;
      count += get_sampling (&self.targets, i)->views->len;
    }
  g_array_set_size (self.result->sought, count);
  if (!sut_workers_run (self.targets.keys->len, read_target, &self, job, error))
    return NULL;
  fill_shelves (&self);
  if (!sut_workers_run (self.sources.keys->len, read_source, &self, job, error))
    return NULL;
  return g_steal_pointer (&self.result);
}

void
sut_sightings_free (SutSightings *self)
{
  g_array_unref (self->sought);
  g_ptr_array_unref (self->samplings);
  g_free (self);
}
