#include "core/analysis/match/sut-fingerprint.h"

#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-walk.h"

#include <libdeflate.h>
#include <math.h>
#include <string.h>

#define FAR_APART 2.0

typedef struct
{
  gint64 offset; /* in the tensor */
  guint view, sample;
} Place;

typedef struct
{
  const GArray *places;
  SutDtype dtype;
  SutFingerprint *prints;
  guint next;
  gint64 offset;
  guint32 checksum;
} Reading;

SutSampling *
sut_sampling_new (void)
{
  SutSampling *self = g_new (SutSampling, 1);

  *self = (SutSampling){ g_array_new (FALSE, FALSE, sizeof (SutView)),
                         g_array_new (FALSE, FALSE, sizeof (Place)) };
  return self;
}

void
sut_sampling_free (SutSampling *self)
{
  g_array_unref (self->views);
  g_array_unref (self->places);
  g_free (self);
}

static guint
count_samples (const SutView *view)
{
  return (guint) MIN (sut_sizes_count (&view->shape), SUT_SAMPLES);
}

/* One place in each stretch of equal length, scattered so that no row or column is favoured. */
static gint64
locate (const SutView *view, guint sample)
{
  gint64 count = sut_sizes_count (&view->shape), n = count_samples (view), inner = 1, length;
  guint64 noise = (sample + 1) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  gint64 index = count / n * sample + count % n * sample / n;

  noise = (noise ^ noise >> 29) * G_GUINT64_CONSTANT (0xbf58476d1ce4e5b9);
  index += (gint64) ((noise ^ noise >> 32) % (guint64) (count / n));
  if (view->axis < 0)
    return sut_layout_trace (&view->layout, index);
  for (int i = view->axis + 1; i < view->shape.rank; i++)
    inner *= view->shape.size[i];
  length = view->shape.size[view->axis] * inner;
  index = index / length * view->layout.shape.size[view->axis] * inner + view->start * inner + index % length;
  return sut_layout_trace (&view->layout, index);
}

static gboolean
sees_the_same (const SutView *a, const SutView *b)
{
  if (!sut_sizes_equal (&a->shape, &b->shape))
    return FALSE;
  for (guint i = 0; i < count_samples (a); i++)
    if (locate (a, i) != locate (b, i))
      return FALSE;
  return TRUE;
}

void
sut_sampling_add (SutSampling *self, const SutView *view)
{
  for (guint i = 0; i < self->views->len; i++)
    if (sees_the_same (&g_array_index (self->views, SutView, i), view))
      return;
  for (guint i = 0; i < count_samples (view); i++)
    g_array_append_vals (self->places, &(Place){ locate (view, i), self->views->len, i }, 1);
  g_array_append_vals (self->views, view, 1);
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const Place *) a)->offset, second = ((const Place *) b)->offset;

  return (first > second) - (first < second);
}

void
sut_sampling_finish (SutSampling *self)
{
  g_array_sort (self->places, compare_places);
}

static gboolean
pick_samples (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Reading *reading = user_data;
  gint64 unit = (gint64) sut_dtype_size (reading->dtype), end = reading->offset + size / unit;

  for (; reading->next < reading->places->len; reading->next++)
    {
      const Place *place = &g_array_index (reading->places, Place, reading->next);
      float value;

      if (place->offset >= end)
        break;
      sut_convert_to_float (reading->dtype, (const char *) data + (place->offset - reading->offset) * unit,
                            &value, 1);
      reading->prints[place->view].values[place->sample] = isfinite (value) ? value : 0;
    }
  reading->offset = end;
  reading->checksum = libdeflate_crc32 (reading->checksum, data, (gsize) size);
  return TRUE;
}

/* Returns: how often the value occurs that most samples have, if there is one. */
static guint
count_majority (const SutFingerprint *self)
{
  guint lead = 0, count = 0;
  float leader = 0;

  for (guint i = 0; i < self->count; i++)
    {
      leader = lead == 0 ? self->values[i] : leader;
      lead = self->values[i] == leader ? lead + 1 : lead - 1;
    }
  for (guint i = 0; i < self->count; i++)
    count += self->values[i] == leader;
  return count;
}

static void
summarise (SutFingerprint *self)
{
  double mean = 0;

  if (8 * count_majority (self) > 7 * self->count)
    return;
  for (guint i = 0; i < self->count; i++)
    mean += (double) self->values[i] / self->count;
  for (guint i = 0; i < self->count; i++)
    {
      self->spread += (self->values[i] - mean) * (self->values[i] - mean);
      self->signs[i / 64] |= (guint64) (self->values[i] > mean) << i % 64;
    }
}

SutFingerprint *
sut_sampling_read (const SutSampling *self, SutTensor *tensor, guint32 *checksum, SutJob *job, GError **error)
{
  g_autofree SutFingerprint *prints = g_new0 (SutFingerprint, self->views->len + 1);
  Reading reading = { self->places, tensor->dtype, prints };

  if (!sut_tensor_stream (tensor, pick_samples, &reading, job, error)
      || !sut_tensor_verify (tensor, job, error))
    return NULL;
  for (guint i = 0; i < self->views->len; i++)
    {
      prints[i].count = count_samples (&g_array_index (self->views, SutView, i));
      summarise (&prints[i]);
    }
  *checksum = reading.checksum;
  return g_steal_pointer (&prints);
}

double
sut_fingerprint_get_distance (const SutFingerprint *self, const SutFingerprint *other)
{
  int flipped = __builtin_popcountll (self->signs[0] ^ other->signs[0])
                + __builtin_popcountll (self->signs[1] ^ other->signs[1]);
  double sum = 0;

  if (3 * (guint) flipped > self->count)
    return FAR_APART;
  for (guint i = 0; i < self->count; i++)
    {
      double difference = (double) self->values[i] - other->values[i];

      sum += difference * difference;
    }
  return sqrt (sum / MIN (self->spread, other->spread));
}
