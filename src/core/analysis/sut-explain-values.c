/* Reasons for a key that both sides have. The diff's own figures rule most of them out without reading. */
#include "config.h"

#include "core/analysis/sut-explain-private.h"

#include "core/analysis/sut-kernels.h"
#include "core/analysis/sut-scan.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MAX_PERMUTED_RANK 5
#define MAX_REORDERED_ROWS ((gint64) 1 << 21)
/* How far two sums of the same numbers in another order may lie apart. */
#define SUMMING_ERROR 1e-11
/* Above this cosine, a matrix of the swapped shape is taken to be the same one, trained further. */
#define KINDRED_COSINE 0.5
/* Fewer elements than this reach that by chance. */
#define KINDRED_COUNT 64

typedef struct
{
  SutExplainer *explainer;
  guint index;
  SutTensor *a, *b;
  const SutDiffResult *result;
} Case;

static double
get_roundoff (const Case *self)
{
  return MAX (_sut_dtype_get_roundoff (self->a->dtype), _sut_dtype_get_roundoff (self->b->dtype));
}

/* Takes over @text. Where the dtypes differ, it adds that the finer side was rounded first. */
static SutExplanation *
conclude (const Case *self, SutReason reason, char *text)
{
  g_autofree char *plain = text;
  SutDtype dtype = _sut_dtype_get_coarser (self->a->dtype, self->b->dtype);

  return _sut_explainer_add (
      self->explainer, self->index, reason,
      self->a->dtype == self->b->dtype
          ? g_steal_pointer (&plain)
          : g_strdup_printf (_ ("%s (compared as %s)"), plain, sut_dtype_name (dtype)));
}

static gboolean
try_cast (const Case *self)
{
  const char *from = sut_tensor_get_type_name (self->a), *to = sut_tensor_get_type_name (self->b);

  if (g_str_equal (from, to))
    return FALSE;
  if (self->result->status != SUT_DIFF_SAME
      && (self->a->dtype == self->b->dtype || !_sut_explainer_is_same (self->explainer, self->a, self->b)))
    return FALSE;
  _sut_explainer_add (self->explainer, self->index, SUT_REASON_CAST,
                      g_strdup_printf (_ ("same after a cast: %s in A, %s in B"), from, to));
  return TRUE;
}

/* Returns: @value with as few digits as @error, which is relative, allows. */
static double
simplify (double value, double error)
{
  for (int digits = 1; digits < 8; digits++)
    {
      double unit = pow (10, digits - 1 - floor (log10 (fabs (value))));

      if (fabs (round (value * unit) / unit - value) <= error * fabs (value))
        return round (value * unit) / unit;
    }
  return value;
}

static gboolean
try_scale (const Case *self)
{
  const SutDiffResult *result = self->result;
  double roundoff = MAX (get_roundoff (self), 1e-13);
  double residual = sqrt (1 - result->cosine * result->cosine);
  double factor = result->cosine * result->norm_b / result->norm_a;
  gboolean has_half = self->a->dtype == SUT_DTYPE_FLOAT16 || self->b->dtype == SUT_DTYPE_FLOAT16;
  SutTolerance tolerance = { has_half ? 0x1p-24 * MAX (1, fabs (factor)) : 0, 4 * roundoff };
  g_autoptr (SutTensor) scaled = NULL;
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  /* A fine-tune keeps its direction too, but then the factor accounts for next to nothing of the change. */
  if (self->a->count < 2 || !isnormal (factor) || !(residual <= 2 * roundoff + 1e-6)
      || fabs (factor - 1) <= MAX (2 * residual, 2 * roundoff))
    return FALSE;
  factor = simplify (factor, MAX (roundoff / MIN (8, sqrt (self->a->count)), MIN (roundoff, 0x1p-24)));
  scaled = sut_tensor_combine (&self->a, &factor, 1, SUT_DTYPE_FLOAT64);
  if (_sut_explainer_compare (self->explainer, scaled, self->b, tolerance).status != SUT_DIFF_SAME)
    return FALSE;
  g_ascii_formatd (number, sizeof number, "%.7g", factor);
  conclude (self, SUT_REASON_SCALE, g_strdup_printf (_ ("same after a scale: B is A times %s"), number))
      ->factor = factor;
  return TRUE;
}

/* Whether B could hold A's very numbers in other places. */
static gboolean
could_be_shuffled (const Case *self)
{
  const SutDiffResult *result = self->result;
  gboolean is_quantised = self->a->encoding != NULL || self->b->encoding != NULL;
  double roundoff = self->a->dtype != self->b->dtype && !is_quantised ? get_roundoff (self) : 0;

  return !(result->rel_l2 < 16 * roundoff)
         && fabs (result->norm_a - result->norm_b) <= (SUMMING_ERROR + roundoff) * result->norm_a;
}

static gboolean
try_axes (const Case *self, const int *axes)
{
  g_autoptr (SutTensor) moved = sut_tensor_permute (self->a, axes);
  gboolean may_be_kindred =
      self->a->rank == 2 && self->a->count >= KINDRED_COUNT && self->result->status == SUT_DIFF_SHAPE;
  g_autoptr (GString) order = g_string_new (NULL);
  SutDiffResult result = { SUT_DIFF_SAME, TRUE, .cosine = 1 };
  char *text;

  if (may_be_kindred)
    result = _sut_explainer_compare_rounded (self->explainer, moved, self->b);
  else if (!_sut_explainer_is_same (self->explainer, moved, self->b))
    return FALSE;
  if (result.status != SUT_DIFF_SAME && !(result.cosine > KINDRED_COSINE))
    return FALSE;

  for (int i = 0; i < self->a->rank; i++)
    g_string_append_printf (order, i > 0 ? ",%d" : "%d", axes[i]);
  if (result.status != SUT_DIFF_SAME)
    text = g_strdup (_ ("transposed, and changed as well"));
  else if (self->a->rank == 2)
    text = g_strdup (_ ("same after a transpose"));
  else
    text = g_strdup_printf (_ ("same after a transpose to the axes %s"), order->str);
  _sut_explanation_set_sides (conclude (self, SUT_REASON_TRANSPOSE, text), moved, self->b, &result);
  return TRUE;
}

/* Tries every order of the axes from @position on that gives B's shape. @used has a bit for each taken. */
static gboolean
try_orders (const Case *self, int *axes, int position, guint used)
{
  gboolean moves = FALSE;

  for (int axis = 0; position < self->a->rank && axis < self->a->rank; axis++)
    if ((used >> axis & 1) == 0 && self->a->shape[axis] == self->b->shape[position])
      {
        axes[position] = axis;
        if (try_orders (self, axes, position + 1, used | 1U << axis))
          return TRUE;
      }
  for (int i = 0; i < position; i++)
    moves |= axes[i] != i;
  return position == self->a->rank && moves && try_axes (self, axes);
}

static gboolean
try_transpose (const Case *self)
{
  int axes[SUT_MAX_RANK];

  return self->a->rank == self->b->rank && self->a->rank <= MAX_PERMUTED_RANK
         && try_orders (self, axes, 0, 0);
}

/* A row's hash is the sum of its elements' hashes, so boxes may come in any order. */
typedef struct
{
  SutTensor *matrix;
  int axis;
  guint64 *hashes;
} Hashing;

static inline guint64
hash_element (double value, guint64 place)
{
  guint64 bits;

  value = isnan (value) ? NAN : value + 0.0;
  memcpy (&bits, &value, sizeof bits);
  bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U + place * 0xD6E8FEB86659FD93U;
  bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9U;
  return bits ^ bits >> 32;
}

static void
hash_block (const SutBlock *block, gpointer partial, gpointer data)
{
  const Hashing *self = data;
  const SutBox *box = &block->box;
  int size = sut_dtype_size (self->matrix->dtype);
  double values[SUT_RUN_LENGTH];

  for (gint64 y = 0; y < box->size[0]; y++)
    for (gint64 x = 0; x < box->size[1]; x += SUT_RUN_LENGTH)
      {
        int count = MIN (SUT_RUN_LENGTH, box->size[1] - x);
        gint64 row = box->start[0] + y, column = box->start[1] + x;
        guint64 sum = 0;

        sut_convert_to_double (self->matrix->dtype,
                               (const guint8 *) block->data + (y * box->size[1] + x) * size, values, count);
        for (int i = 0; i < count; i++)
          if (self->axis == 0)
            sum += hash_element (values[i], column + i);
          else
            __atomic_fetch_add (&self->hashes[column + i], hash_element (values[i], row), __ATOMIC_RELAXED);
        if (self->axis == 0)
          __atomic_fetch_add (&self->hashes[row], sum, __ATOMIC_RELAXED);
      }
}

/* @axis is 0, or 1 for a matrix. Returns: (transfer full): a hash for each position along it. */
static guint64 *
hash_rows (SutExplainer *explainer, SutTensor *tensor, SutTensor *other, int axis)
{
  g_autoptr (SutTensor) rounded = _sut_tensor_round_like (tensor, other);
  g_autoptr (SutTensor) matrix =
      sut_tensor_reshape (rounded, 2, (gint64[]){ tensor->shape[0], tensor->count / tensor->shape[0] });
  Hashing hashing = { matrix, axis, g_new0 (guint64, tensor->shape[axis]) };
  SutScan scan;

  sut_scan_init (&scan, matrix, NULL);
  sut_job_expect (explainer->job, sut_scan_measure (matrix));
  if (explainer->error == NULL)
    sut_scan_run (&scan, hash_block, NULL, 0, &hashing, explainer->job, &explainer->error);
  return hashing.hashes;
}

static int
compare_hashes (const void *a, const void *b)
{
  guint64 x = *(const guint64 *) a, y = *(const guint64 *) b;

  return (x > y) - (x < y);
}

static gboolean
try_reorder (const Case *self, int axis)
{
  gint64 length = self->a->rank > axis ? self->a->shape[axis] : 0, moved = 0;
  g_autofree guint64 *a = NULL;
  g_autofree guint64 *b = NULL;
  SutExplanation *explanation;

  if (length < 2 || length > MAX_REORDERED_ROWS || (axis == 1 && self->a->rank != 2)
      || sut_dtype_kind (self->a->dtype) == SUT_KIND_COMPLEX)
    return FALSE;
  a = hash_rows (self->explainer, self->a, self->b, axis);
  b = hash_rows (self->explainer, self->b, self->a, axis);
  for (gint64 i = 0; i < length; i++)
    moved += a[i] != b[i];
  qsort (a, length, sizeof *a, compare_hashes);
  qsort (b, length, sizeof *b, compare_hashes);
  if (moved == 0 || memcmp (a, b, length * sizeof *a) != 0)
    return FALSE;

  explanation = conclude (
      self, SUT_REASON_REORDER,
      g_strdup_printf (axis == 0 ? g_dngettext (GETTEXT_PACKAGE, "same after reordering %lld row",
                                                "same after reordering %lld rows", moved)
                                 : g_dngettext (GETTEXT_PACKAGE, "same after reordering %lld column",
                                                "same after reordering %lld columns", moved),
                       (long long) moved));
  explanation->axis = axis;
  explanation->count = moved;
  return TRUE;
}

/* Whether the shapes agree in everything but, perhaps, @axis. */
static gboolean
agree_beside (const Case *self, int axis)
{
  if (self->a->rank != self->b->rank || axis < 0 || axis >= self->a->rank)
    return FALSE;
  for (int i = 0; i < self->a->rank; i++)
    if (i != axis && self->a->shape[i] != self->b->shape[i])
      return FALSE;
  return TRUE;
}

static char *
describe_growth (gint64 growth, int axis)
{
  long long count = ABS (growth);

  if (axis > 0)
    return g_strdup_printf (growth > 0 ? _ ("grown by %lld along axis %d in B")
                                       : _ ("cut by %lld along axis %d in B"),
                            count, axis);
  return g_strdup_printf (
      growth > 0 ? g_dngettext (GETTEXT_PACKAGE, "grown by %lld row in B", "grown by %lld rows in B", count)
                 : g_dngettext (GETTEXT_PACKAGE, "cut by %lld row in B", "cut by %lld rows in B", count),
      count);
}

/* Compares the lined-up sides @a and @b, and adds the verdict to @how. */
static SutExplanation *
conclude_part (const Case *self, SutReason reason, const char *how, SutTensor *a, SutTensor *b, int axis)
{
  SutDiffResult result = _sut_explainer_compare_rounded (self->explainer, a, b);
  /* Translators: %s is a phrase such as “grown by 3 rows in B”. */
  char *text = g_strdup_printf (result.status == SUT_DIFF_SAME ? _ ("%s; the shared part is the same")
                                                               : _ ("%s; the shared part changed"),
                                how);
  SutExplanation *explanation = conclude (self, reason, text);

  _sut_explanation_set_sides (explanation, a, b, &result);
  explanation->axis = axis;
  return explanation;
}

static gboolean
try_resize (const Case *self)
{
  for (int axis = 0; axis < self->a->rank; axis++)
    if (agree_beside (self, axis))
      {
        gint64 growth = self->b->shape[axis] - self->a->shape[axis];
        gint64 shared = MIN (self->a->shape[axis], self->b->shape[axis]);
        g_autoptr (SutTensor) a = sut_tensor_slice (self->a, axis, 0, shared, 1);
        g_autoptr (SutTensor) b = sut_tensor_slice (self->b, axis, 0, shared, 1);
        g_autofree char *how = describe_growth (growth, axis);

        conclude_part (self, SUT_REASON_RESIZE, how, a, b, axis)->count = growth;
        return TRUE;
      }
  return FALSE;
}

/* Returns: whether any token has two different rows. */
static gboolean
pair_tokens (SutVocabulary *a, SutVocabulary *b, GArray *rows_a, GArray *rows_b)
{
  gboolean moved = FALSE;

  for (gint64 row = 0; row < a->n_rows; row++)
    {
      const SutPiece *token = sut_pieces_get (a->tokens, row);
      gint64 other = token != NULL ? sut_vocabulary_find_like (b, token) : SUT_NO_ID;

      if (!sut_vocabulary_has_row (b, other))
        continue;
      g_array_append_val (rows_a, row);
      g_array_append_val (rows_b, other);
      moved |= other != row;
    }
  return moved;
}

static gboolean
try_pieces (const Case *self)
{
  SutTokenLabels *const *labels = self->explainer->labels;
  int axis = sut_token_labels_find_axis (labels[1], self->b);
  g_autoptr (GArray) rows_a = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GArray) rows_b = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (SutTensor) a = NULL;
  g_autoptr (SutTensor) b = NULL;
  g_autofree char *how = NULL;
  SutExplanation *explanation;

  /* Through a link, A's tensor may be a view that its model does not know. */
  if (labels[0] == NULL || !agree_beside (self, axis)
      || self->a->shape[axis] != sut_token_labels_get_vocabulary (labels[0])->n_rows
      || !pair_tokens (sut_token_labels_get_vocabulary (labels[0]),
                       sut_token_labels_get_vocabulary (labels[1]), rows_a, rows_b))
    return FALSE;

  a = sut_tensor_gather (self->a, axis, &g_array_index (rows_a, gint64, 0), rows_a->len);
  b = sut_tensor_gather (self->b, axis, &g_array_index (rows_b, gint64, 0), rows_b->len);
  how = g_strdup_printf (
      g_dngettext (GETTEXT_PACKAGE, "paired by %u shared token", "paired by %u shared tokens", rows_a->len),
      rows_a->len);
  explanation = conclude_part (self, SUT_REASON_PIECES, how, a, b, axis);
  explanation->count = rows_a->len;
  explanation->rows_a = g_array_steal (rows_a, NULL);
  return TRUE;
}

static gboolean
explain (const Case *self)
{
  switch (self->result->status)
    {
    case SUT_DIFF_SAME:
      return self->result->max_abs == 0 && try_cast (self);
    case SUT_DIFF_SHAPE:
      return try_pieces (self) || try_transpose (self) || try_resize (self);
    case SUT_DIFF_CHANGED:
      return try_cast (self) || try_pieces (self) || try_scale (self)
             || (could_be_shuffled (self)
                 && (try_transpose (self) || try_reorder (self, 0) || try_reorder (self, 1)));
    default:
      return FALSE;
    }
}

void
_sut_explain_values (SutExplainer *self, guint index)
{
  const SutDiffPair *pair = sut_diff_get_pair (self->diff, index);

  if (_sut_entry_has_values (pair->a) && _sut_entry_has_values (pair->b))
    explain (
        &(Case){ self, index, pair->a->tensor, pair->b->tensor, sut_diff_get_result (self->diff, index) });
}
