#include "config.h"

#include "core/analysis/sut-locate.h"

#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-scan.h"
#include "core/tensor/sut-convert.h"

#include <math.h>

#define NOWHERE G_MAXINT64

/* The highest score wins, and among equals the first place. */
typedef struct
{
  double score, value;
  gint64 place;
} Candidate;

typedef struct
{
  SutDtype dtype;
  gint64 strides[SUT_MAX_RANK];
  Candidate best[SUT_N_LOCATES];
} Search;

static void
reset (Candidate *candidates)
{
  for (int i = 0; i < SUT_N_LOCATES; i++)
    candidates[i] = (Candidate){ -INFINITY, NAN, NOWHERE };
}

static inline void
offer (Candidate *best, double score, double value, gint64 place)
{
  if (G_UNLIKELY (score >= best->score) && (score > best->score || place < best->place))
    *best = (Candidate){ score, value, place };
}

static void
search_block (const SutBlock *block, gpointer partial, gpointer data)
{
  const Search *search = data;
  Candidate best[SUT_N_LOCATES];
  double values[SUT_RUN_LENGTH];

  reset (best);
  for (gint64 offset = 0; offset < block->count; offset += SUT_RUN_LENGTH)
    {
      int count = MIN (SUT_RUN_LENGTH, block->count - offset);

      sut_convert_to_double (search->dtype,
                             (const guint8 *) block->data + offset * sut_dtype_size (search->dtype), values,
                             count);
      for (int i = 0; i < count; i++)
        if (isfinite (values[i]))
          {
            offer (&best[SUT_LOCATE_MAX], values[i], values[i], offset + i);
            offer (&best[SUT_LOCATE_MIN], -values[i], values[i], offset + i);
          }
        else
          offer (&best[isnan (values[i]) ? SUT_LOCATE_NAN : SUT_LOCATE_INFINITY], 0, values[i], offset + i);
    }

  for (int i = 0; i < SUT_N_LOCATES; i++)
    if (best[i].place != NOWHERE)
      best[i].place = sut_box_locate (&block->box, search->strides, best[i].place);
  memcpy (partial, best, sizeof best);
}

static void
merge_block (gconstpointer partial, gpointer data)
{
  const Candidate *found = partial;

  for (int i = 0; i < SUT_N_LOCATES; i++)
    offer (&((Search *) data)->best[i], found[i].score, found[i].value, found[i].place);
}

gboolean
sut_locate (SutTensor *tensor, SutPlace *places, SutJob *job, GError **error)
{
  Search search = { tensor->dtype };
  SutScan scan;

  if (!sut_scan_check (tensor, error))
    return FALSE;
  reset (search.best);
  sut_shape_get_strides (tensor->rank, tensor->shape, 1, search.strides);
  sut_scan_init (&scan, tensor, NULL);
  sut_job_expect (job, sut_scan_measure (tensor));
  if (!sut_scan_run (&scan, search_block, merge_block, sizeof search.best, &search, job, error))
    return FALSE;

  for (int i = SUT_LOCATE_MAX; i <= SUT_LOCATE_MIN; i++)
    offer (&search.best[SUT_LOCATE_EXTREME], fabs (search.best[i].value), search.best[i].value,
           search.best[i].place);
  for (int i = 0; i < SUT_N_LOCATES; i++)
    {
      places[i] = (SutPlace){ .found = search.best[i].place != NOWHERE, .value = search.best[i].value };
      for (int axis = 0; places[i].found && axis < tensor->rank; axis++)
        places[i].index[axis] = search.best[i].place / search.strides[axis] % tensor->shape[axis];
    }
  return TRUE;
}
