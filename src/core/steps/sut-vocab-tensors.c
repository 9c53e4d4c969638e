/* Rearranging a tensor along its vocabulary axis, lazily: one gather from the old tensor with the fresh
 * slices joined to its end. */
#include "config.h"

#include "core/model/sut-learned-tokens.h"
#include "core/steps/sut-vocab-edit-private.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* Files without ties hold a shared table several times over. The copies must stay equal, so they draw the
 * random numbers of the first. */
static void
share_key_with_copy (SutSpread *self, const GPtrArray *earlier)
{
  for (guint i = 0; i < earlier->len; i++)
    {
      const SutSpread *other = earlier->pdata[i];

      if (other != NULL && sut_spread_equal (self, other))
        self->key = other->key;
    }
}

/* Returns: (transfer full): @count slices for @found. Without @spread they are zero; else its mean, with
 * noise added if there is a @seed. */
static SutTensor *
make_slices (const SutVocabAxis *found, gint64 count, const SutSpread *spread, const guint64 *seed)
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

/* The slices that a tensor's new rows are picked from: the old ones, then fresh ones. */
typedef struct
{
  const SutVocabAxis *found;
  SutAlignment *alignment;
  GPtrArray *parts; /* of SutTensor */
  gint64 count;     /* of slices in those */
  gint64 *indices;  /* into them, by new row; SUT_NO_ID until it is decided */
} Pool;

/* Takes over @slices. */
static void
add_to_pool (Pool *self, SutTensor *slices)
{
  g_ptr_array_add (self->parts, slices);
  self->count += slices->shape[self->found->axis];
}

static gboolean
add_learned (Pool *self, const SutLearnedToken *token, SutJob *job, GError **error)
{
  SutTensor *table = self->found->entry->tensor, *vector = token->vector;
  g_autoptr (GBytes) stored = sut_tensor_read_all (vector, error);
  g_autofree double *values = g_new (double, vector->count);
  g_autofree void *cast = g_malloc_n (vector->count, sut_dtype_size (table->dtype));
  gint64 shape[] = { vector->count, vector->count };

  if (stored == NULL || !sut_tensor_verify (vector, job, error))
    return FALSE;
  sut_convert_to_double (vector->dtype, g_bytes_get_data (stored, NULL), values, vector->count);
  for (gint64 i = 0; i < vector->count; i++)
    if (!isfinite (values[i]))
      return sut_fail (error, SUT_ERROR_MISMATCH,
                       _ ("The vector of “%s” has values that are not finite. Use an earlier save of it."),
                       token->text);
  if (sut_dtype_kind (table->dtype) != SUT_KIND_FLOAT
      || sut_convert_from_double (table->dtype, values, cast, vector->count) > 0)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("The vector of “%s” has values that overflow %s, the type of “%s”. Cast the table to "
                        "float32 first."),
                     token->text, sut_dtype_name (table->dtype), self->found->entry->path->key);

  shape[self->found->axis] = 1;
  self->indices[sut_pieces_find (self->alignment->new->tokens, token->text)] = self->count;
  add_to_pool (self, sut_tensor_new_for_data (table->dtype, 2, shape, cast));
  return TRUE;
}

static void
add_spelt (Pool *self)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autofree gint64 *starts = g_new0 (gint64, self->alignment->n_rows + 1);
  g_autoptr (SutTensor) picked = NULL;
  gint64 count = 0;

  for (gint64 row = 0; row < self->alignment->n_rows; row++)
    {
      guint n_parts;
      const gint64 *parts = sut_alignment_get_parts (self->alignment, row, &n_parts);

      if (parts == NULL || self->indices[row] != SUT_NO_ID)
        continue;
      g_array_append_vals (rows, parts, n_parts);
      self->indices[row] = self->count + count;
      starts[++count] = rows->len;
    }
  if (count == 0)
    return;
  picked =
      sut_tensor_gather (self->found->entry->tensor, self->found->axis, (gint64 *) rows->data, rows->len);
  add_to_pool (self, sut_tensor_average (picked, self->found->axis, starts, count));
}

/* Gives each undecided row of that @status a slice of make_slices(). */
static void
add_fresh (Pool *self, SutRowStatus status, const SutSpread *spread, const guint64 *seed)
{
  gint64 count = 0;

  for (gint64 row = 0; row < self->alignment->n_rows; row++)
    if (self->indices[row] == SUT_NO_ID && sut_alignment_get_status (self->alignment, row) == status)
      self->indices[row] = self->count + count++;
  if (count > 0)
    add_to_pool (self, make_slices (self->found, count, spread, seed));
}

/* Padding gets the mean, not zero: a head's real logits are often all negative, and a zero would beat them.
 * @learned: (nullable) */
static SutTensor *
rearrange (const SutVocabAxis *found, const SutVocabPlan *plan, const SutSpread *spread,
           const GArray *learned, SutJob *job, GError **error)
{
  SutAlignment *alignment = plan->alignment;
  gboolean is_weights = found->kind == SUT_SLICES_WEIGHTS;
  g_autofree gint64 *indices = g_memdup2 (alignment->sources, alignment->n_rows * sizeof (gint64));
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
  g_autoptr (SutTensor) joined = NULL;
  Pool pool = { found, alignment, parts, 0, indices };

  if (is_weights && plan->init == SUT_INIT_ZERO)
    spread = NULL;
  add_to_pool (&pool, sut_tensor_ref (found->entry->tensor));
  for (guint i = 0; learned != NULL && i < learned->len; i++)
    if (!add_learned (&pool, &g_array_index (learned, SutLearnedToken, i), job, error))
      return NULL;
  if (is_weights && plan->init == SUT_INIT_PIECES)
    add_spelt (&pool);
  add_fresh (&pool, SUT_ROW_NEW, spread, is_weights && plan->init == SUT_INIT_RANDOM ? &plan->seed : NULL);
  add_fresh (&pool, SUT_ROW_PADDING, spread, NULL);

  joined = sut_tensor_concat ((SutTensor **) parts->pdata, parts->len, found->axis);
  return sut_tensor_gather (joined, found->axis, indices, alignment->n_rows);
}

/* A second moment of zero would inflate a new row's first updates, so it always starts at the mean. */
static gboolean
needs_spread (const SutVocabAxis *found, const SutVocabPlan *plan)
{
  const gint64 *counts = plan->alignment->counts;

  if (counts[SUT_ROW_NEW] + counts[SUT_ROW_PADDING] == 0 || found->kind == SUT_SLICES_MOMENTUM)
    return FALSE;
  return found->kind == SUT_SLICES_SECOND_MOMENT || plan->init != SUT_INIT_ZERO || plan->learned != NULL;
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

/* Returns: (transfer full): the SutSpread of each of @axes, or NULL for one that needs none. */
static GPtrArray *
measure_all (const GArray *axes, const SutVocabPlan *plan, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) spreads = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_spread_free);

  for (guint i = 0; i < axes->len; i++)
    {
      const SutVocabAxis *found = &g_array_index (axes, SutVocabAxis, i);
      SutSpread *spread = NULL;

      if (sut_tensor_is_opaque (found->entry->tensor) || found->entry->tensor->count == 0)
        return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                              _ ("“%s” has no values that Suture can read, so its rows cannot move. Leave it "
                                 "alone with --skip-tensor."),
                              found->entry->path->key);
      if (needs_spread (found, plan))
        {
          if ((spread = sut_spread_measure (found, plan, job, error)) == NULL)
            return NULL;
          share_key_with_copy (spread, spreads);
        }
      g_ptr_array_add (spreads, spread);
    }
  return g_steal_pointer (&spreads);
}

/* Learned vectors go into the input tables, and into a head that is a copy of one. */
static gboolean
takes_learned (const GArray *axes, const GPtrArray *spreads, guint index)
{
  const SutVocabAxis *found = &g_array_index (axes, SutVocabAxis, index),
                     *table = sut_vocab_axes_get_table (axes);
  const SutSpread *own = spreads->pdata[index], *tables = spreads->pdata[table - (SutVocabAxis *) axes->data];

  return found->kind == SUT_SLICES_WEIGHTS && found->entry->tensor->rank == 2 && own->width == tables->width
         && (found->is_input || own->key == tables->key);
}

SutCheckpoint *
sut_vocab_edit_tensors (SutCheckpoint *checkpoint, const GArray *axes, const SutVocabPlan *plan,
                        SutNotes *notes, SutJob *job, GError **error)
{
  g_autoptr (GHashTable) replacements =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sut_tensor_unref);
  g_autoptr (GPtrArray) spreads = measure_all (axes, plan, job, error);

  if (spreads == NULL)
    return NULL;
  for (guint i = 0; i < axes->len; i++)
    {
      const SutVocabAxis *found = &g_array_index (axes, SutVocabAxis, i);
      const GArray *learned =
          plan->learned != NULL && takes_learned (axes, spreads, i) ? plan->learned : NULL;
      SutTensor *result = rearrange (found, plan, spreads->pdata[i], learned, job, error);

      if (result == NULL)
        return NULL;
      g_hash_table_insert (replacements, found->entry->tensor, result);
      swap_factors (checkpoint, found, result, replacements);
    }

  note_changes (checkpoint, replacements, notes);
  return sut_checkpoint_replace_tensors (checkpoint, replacements);
}
