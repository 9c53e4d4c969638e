#include "config.h"

#include "core/steps/sut-overflow.h"

#include "core/io/sut-workers.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>

#define RUN_LENGTH 1024
#define MAX_ELEMENT_SIZE 16

typedef struct
{
  const GPtrArray *tensors;
  SutDtype dtype;
  SutJob *job;
  gint64 *counts;
} Scan;

static gint64
count_in_block (SutDtype from, const guint8 *block, SutDtype to, gint64 count)
{
  guint8 discarded[RUN_LENGTH * MAX_ELEMENT_SIZE];
  gint64 lost = 0;

  for (gint64 done = 0; done < count; done += RUN_LENGTH)
    lost += sut_convert (from, block + done * sut_dtype_size (from), to, discarded,
                         MIN (RUN_LENGTH, count - done));
  return lost;
}

static gboolean
scan_tensor (gint64 index, int worker, gpointer data, GError **error)
{
  const Scan *scan = data;
  SutTensor *tensor = g_ptr_array_index (scan->tensors, index);
  int element_size = sut_dtype_size (tensor->dtype);
  g_autofree guint8 *block = NULL;
  SutWalk walk;
  SutBox box;

  if (sut_convert_always_fits (tensor->dtype, scan->dtype))
    return TRUE;
  sut_walk_init (&walk, tensor, NULL, SUT_BLOCK_SIZE / element_size);
  block = g_malloc ((gsize) (walk.block_count * element_size));
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      sut_walk_get_box (&walk, i, &box);
      if (!sut_tensor_read (tensor, &box, block, error)
          || !sut_job_advance (scan->job, sut_box_count (&box) * element_size, error))
        return FALSE;
      scan->counts[index] += count_in_block (tensor->dtype, block, scan->dtype, sut_box_count (&box));
    }
  return TRUE;
}

GArray *
sut_overflow_count (const GPtrArray *tensors, SutDtype dtype, SutJob *job, GError **error)
{
  g_autoptr (GArray) counts = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (gint64)), tensors->len);
  Scan scan = { tensors, dtype, job, (gint64 *) counts->data };

  for (guint i = 0; i < tensors->len; i++)
    {
      const SutTensor *tensor = g_ptr_array_index (tensors, i);

      if (!sut_convert_always_fits (tensor->dtype, dtype))
        sut_job_expect (job, tensor->count * sut_dtype_size (tensor->dtype));
    }
  return sut_workers_run (tensors->len, scan_tensor, &scan, job, error) ? g_steal_pointer (&counts) : NULL;
}

gboolean
sut_overflow_check (const GPtrArray *tensors, const GPtrArray *keys, SutDtype dtype, SutNotes *notes,
                    SutJob *job, GError **error)
{
  g_autoptr (GArray) counts = sut_overflow_count (tensors, dtype, job, error);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;
  gint64 total = 0;

  for (guint i = 0; counts && i < counts->len; i++)
    {
      SutDtypeKind from = sut_dtype_kind (((SutTensor *) tensors->pdata[i])->dtype);
      gint64 count = g_array_index (counts, gint64, i);

      total += count;
      if (count > 0)
        g_ptr_array_add (lines,
                         g_strdup_printf ("%s (%" G_GINT64_FORMAT ")", (char *) keys->pdata[i], count));
      if (from == SUT_KIND_COMPLEX && sut_dtype_kind (dtype) != SUT_KIND_COMPLEX)
        sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Complex numbers become their magnitudes."));
      if (from == SUT_KIND_FLOAT && sut_dtype_kind (dtype) < SUT_KIND_FLOAT)
        sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Fractions are lost: a cast does not quantise."));
    }
  if (total == 0)
    return counts != NULL;
  list = sut_notes_list_names (lines);
  sut_notes_add (
      notes, SUT_NOTE_WARNING,
      ngettext ("%lld value overflows %s, in: %s.", "%lld values overflow %s, in: %s.", (gulong) total),
      (long long) total, sut_dtype_name (dtype), list);
  return TRUE;
}
