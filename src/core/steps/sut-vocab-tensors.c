/* Rearranging a tensor along its vocabulary axis, lazily: one gather from the old tensor with the fresh
 * slices joined to its end. */
#include "config.h"

#include "core/io/sut-workers.h"
#include "core/model/sut-vocab-axes.h"
#include "core/steps/sut-vocab-edit-private.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define MAX_SLICE_ELEMENTS ((gint64) 1 << 22)

/* Of the finite values in the old tokens' slices. */
typedef struct
{
  gint64 width;     /* elements of a slice */
  double *mean;     /* a slice */
  double deviation; /* around that mean */
  const char *key;  /* for the random numbers */
} Spread;

static void
free_spread (Spread *self)
{
  g_free (self->mean);
  g_free (self);
}

typedef struct
{
  double count, sum, squares;
} Moments;

static inline void
add_value (Moments *self, double value)
{
  if (!isfinite (value))
    return;
  self->count += 1;
  self->sum += value;
  self->squares += value * value;
}

/* Adds the @values of @box to the @moments of their places in a slice, one innermost run at a time. */
static void
add_box (SutTensor *tensor, int axis, const SutBox *box, const double *values, Moments *moments)
{
  int last = box->rank - 1;
  gint64 run = box->size[last], n_runs = sut_box_count (box) / run;
  gint64 step = axis != last;

  for (gint64 i = 0; i < n_runs; i++, values += run)
    {
      gint64 place = step * box->start[last], stride = step ? tensor->shape[last] : 1, rest = i;

      for (int outer = last - 1; outer >= 0; rest /= box->size[outer--])
        if (outer != axis)
          {
            place += stride * (box->start[outer] + rest % box->size[outer]);
            stride *= tensor->shape[outer];
          }
      for (gint64 j = 0; j < run; j++)
        add_value (&moments[place + j * step], values[j]);
    }
}

/* On one thread and in one order, so that the sums are the same on any machine. */
static gboolean
sum_slices (SutTensor *tensor, int axis, Moments *moments, SutJob *job, GError **error)
{
  g_autofree void *stored = NULL;
  g_autofree double *values = NULL;
  SutWalk walk;
  SutBox box;

  sut_walk_init (&walk, tensor, NULL, SUT_BLOCK_SIZE / (gint64) sizeof (double));
  stored = g_malloc_n (walk.block_count, sut_dtype_size (tensor->dtype));
  values = g_new (double, walk.block_count);
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      sut_walk_get_box (&walk, i, &box);
      if (!sut_tensor_read (tensor, &box, stored, error) || !sut_job_check (job, error))
        return FALSE;
      sut_convert_to_double (tensor->dtype, stored, values, sut_box_count (&box));
      add_box (tensor, axis, &box, values, moments);
    }
  return TRUE;
}

static Spread *
measure_spread (const SutVocabAxis *found, gint64 n_tokens, SutJob *job, GError **error)
{
  SutTensor *tensor = found->entry->tensor;
  gint64 n_rows = tensor->shape[found->axis], width = tensor->count / n_rows;
  g_autoptr (SutTensor) tokens = sut_tensor_slice (tensor, found->axis, 0, MIN (n_tokens, n_rows), 1);
  g_autofree Moments *moments = NULL;
  double count = 0, squares = 0;
  Spread *self;

  if (width > MAX_SLICE_ELEMENTS)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("The rows of “%s” are too long to average. Use --init zero."),
                          found->entry->path->key);
  moments = g_new0 (Moments, width);
  if (!sum_slices (tokens, found->axis, moments, job, error))
    return NULL;

  self = g_new (Spread, 1);
  *self = (Spread){ width, g_new (double, width), 0, found->entry->path->key };
  for (gint64 i = 0; i < width; i++)
    {
      self->mean[i] = moments[i].sum / MAX (moments[i].count, 1);
      count += moments[i].count;
      squares += moments[i].squares - moments[i].sum * self->mean[i];
    }
  self->deviation = sqrt (MAX (squares, 0) / MAX (count, 1));
  return self;
}

/* Files without ties hold a shared table several times over. The copies must stay equal, so they draw the
 * random numbers of the first. */
static void
share_key_with_copy (Spread *self, const GPtrArray *earlier)
{
  for (guint i = 0; i < earlier->len; i++)
    {
      const Spread *other = earlier->pdata[i];

      if (other->width == self->width && other->deviation == self->deviation
          && memcmp (other->mean, self->mean, self->width * sizeof (double)) == 0)
        self->key = other->key;
    }
}

/* Returns: (transfer full): @count slices for @found. Without @spread they are zero; else its mean, with
 * noise added if there is a @seed. */
static SutTensor *
make_slices (const SutVocabAxis *found, gint64 count, const Spread *spread, const guint64 *seed)
{
  SutTensor *tensor = found->entry->tensor;
  g_autofree gint64 *zeros = NULL;
  g_autoptr (SutTensor) slice = NULL;
  g_autoptr (SutTensor) means = NULL;
  g_autoptr (SutTensor) noise = NULL;
  gint64 shape[SUT_MAX_RANK];

  memcpy (shape, tensor->shape, tensor->rank * sizeof (gint64));
  shape[found->axis] = spread != NULL ? 1 : count;
  if (spread == NULL)
    return sut_tensor_new_filled (tensor->dtype, tensor->rank, shape, 0);

  zeros = g_new0 (gint64, count);
  slice = sut_tensor_new_for_data (SUT_DTYPE_FLOAT64, tensor->rank, shape, spread->mean);
  means = sut_tensor_gather (slice, found->axis, zeros, count);
  if (seed == NULL)
    return sut_tensor_cast (means, tensor->dtype);

  noise = sut_tensor_new_normal (SUT_DTYPE_FLOAT64, means->rank, means->shape, 0, spread->deviation, *seed,
                                 spread->key);
  return sut_tensor_combine ((SutTensor *[]){ means, noise }, (double[]){ 1, 1 }, 2, tensor->dtype);
}

/* Padding gets the mean, not zero: a head's real logits are often all negative, and a zero would beat them.
 */
static SutTensor *
rearrange (const SutVocabAxis *found, const SutVocabPlan *plan, const Spread *spread)
{
  SutAlignment *alignment = plan->alignment;
  SutTensor *tensor = found->entry->tensor;
  gboolean is_random = plan->init == SUT_INIT_RANDOM && found->kind == SUT_SLICES_WEIGHTS;
  gint64 next_new = tensor->shape[found->axis];
  gint64 next_padding = next_new + alignment->counts[SUT_ROW_NEW];
  g_autofree gint64 *indices = g_new (gint64, alignment->n_rows);
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
  g_autoptr (SutTensor) joined = NULL;

  g_ptr_array_add (parts, sut_tensor_ref (tensor));
  if (alignment->counts[SUT_ROW_NEW] > 0)
    g_ptr_array_add (
        parts, make_slices (found, alignment->counts[SUT_ROW_NEW], spread, is_random ? &plan->seed : NULL));
  if (alignment->counts[SUT_ROW_PADDING] > 0)
    g_ptr_array_add (parts, make_slices (found, alignment->counts[SUT_ROW_PADDING], spread, NULL));
  joined = sut_tensor_concat ((SutTensor **) parts->pdata, parts->len, found->axis);

  for (gint64 row = 0; row < alignment->n_rows; row++)
    if (alignment->sources[row] != SUT_NO_ID)
      indices[row] = alignment->sources[row];
    else
      indices[row] = sut_alignment_get_status (alignment, row) == SUT_ROW_NEW ? next_new++ : next_padding++;
  return sut_tensor_gather (joined, found->axis, indices, alignment->n_rows);
}

/* A second moment of zero would inflate a new row's first updates, so it always starts at the mean. */
static gboolean
needs_spread (const SutVocabAxis *found, const SutVocabPlan *plan)
{
  const gint64 *counts = plan->alignment->counts;

  if (counts[SUT_ROW_NEW] + counts[SUT_ROW_PADDING] == 0 || found->kind == SUT_SLICES_MOMENTUM)
    return FALSE;
  return found->kind == SUT_SLICES_SECOND_MOMENT || plan->init != SUT_INIT_ZERO;
}

/* Adafactor keeps `v_col` along a matrix's longer side and `v_row` along the shorter, so the two trade places
 * when the vocabulary passes the width. */
static void
swap_factors (SutCheckpoint *checkpoint, const SutVocabAxis *found, SutTensor *result,
              GHashTable *replacements)
{
  const char *key = found->entry->path->key;
  gboolean is_column = g_str_has_suffix (key, "/v_col");
  g_autofree char *other_key = NULL;
  SutEntry *other;

  if (!is_column && !g_str_has_suffix (key, "/v_row"))
    return;
  other_key =
      g_strdup_printf ("%.*s%s", (int) (strlen (key) - strlen ("col")), key, is_column ? "row" : "col");
  other = sut_checkpoint_lookup (checkpoint, other_key);
  if (other == NULL || other->tensor == NULL
      || (is_column ? result->count >= other->tensor->count : result->count <= other->tensor->count))
    return;

  g_hash_table_insert (replacements, other->tensor, sut_tensor_ref (result));
  g_hash_table_insert (replacements, found->entry->tensor, sut_tensor_alias (other->tensor));
}

static void
note_changes (SutCheckpoint *checkpoint, GHashTable *replacements, SutNotes *notes)
{
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      SutTensor *result = g_hash_table_lookup (replacements, entry->tensor);
      g_autofree char *before = result != NULL ? sut_tensor_dup_shape_text (entry->tensor) : NULL;
      g_autofree char *after = result != NULL ? sut_tensor_dup_shape_text (result) : NULL;

      if (result != NULL)
        sut_notes_add (notes, SUT_NOTE_INFO, _ ("%s goes from %s to %s."), entry->path->key, before, after);
    }
}

SutCheckpoint *
sut_vocab_edit_tensors (SutCheckpoint *checkpoint, const GArray *axes, const SutVocabPlan *plan,
                        SutNotes *notes, SutJob *job, GError **error)
{
  g_autoptr (GHashTable) replacements =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sut_tensor_unref);
  g_autoptr (GPtrArray) spreads = g_ptr_array_new_with_free_func ((GDestroyNotify) free_spread);

  for (guint i = 0; i < axes->len; i++)
    {
      const SutVocabAxis *found = &g_array_index (axes, SutVocabAxis, i);
      SutTensor *tensor = found->entry->tensor, *result;
      Spread *spread = NULL;

      if (sut_tensor_is_opaque (tensor) || tensor->count == 0)
        return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                              _ ("“%s” has no values that Suture can read, so its rows cannot move. Leave it "
                                 "alone with --skip-tensor."),
                              found->entry->path->key);
      if (needs_spread (found, plan))
        {
          if ((spread = measure_spread (found, sut_pieces_count (plan->alignment->old->tokens), job, error))
              == NULL)
            return NULL;
          share_key_with_copy (spread, spreads);
          g_ptr_array_add (spreads, spread);
        }

      result = rearrange (found, plan, spread);
      g_hash_table_insert (replacements, tensor, result);
      swap_factors (checkpoint, found, result, replacements);
    }

  note_changes (checkpoint, replacements, notes);
  return sut_checkpoint_replace_tensors (checkpoint, replacements);
}
