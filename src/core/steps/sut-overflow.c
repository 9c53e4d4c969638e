#include "core/steps/sut-overflow.h"

#include "core/io/sut-workers.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-walk.h"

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
