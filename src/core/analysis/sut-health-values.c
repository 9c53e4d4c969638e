/* NaN, infinity and constant tensors. */
#include "config.h"

#include "core/analysis/sut-health-private.h"

#include "core/analysis/sut-locate.h"
#include "core/analysis/sut-stats.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

/* Keys of tensors that are not learnt, or that begin as a constant and need not leave it. */
#define MASKS "mask|attn\\.bias$|attention\\.bias$"
#define UNLEARNT                                                                                             \
  MASKS "|lora_|optim|opt_state|param_states|exp_avg|momentum|scale_inv|scales$|zeros$|token_type"
/* The bounds of an observer that has seen nothing, and a best score so far, are infinite on purpose. */
#define UNBOUNDED MASKS "|min_val|max_val|best"
#define GAINS "(^|[./])(weight|scale|gamma)$"

static gboolean
is_called (const SutEntry *entry, const char *pattern)
{
  g_autofree char *key = g_utf8_make_valid (entry->path->key, -1);

  return g_regex_match_simple (pattern, key, G_REGEX_CASELESS, 0);
}

static gint64
count_kind (const SutStats *stats, SutLocate what)
{
  return what == SUT_LOCATE_NAN ? stats->nans : stats->infinities;
}

/* Sets @slice if the @count bad elements fill one block that begins at @index: a run, or whole rows. */
static gboolean
find_block (SutExam *self, SutTensor *tensor, SutLocate what, const gint64 *index, gint64 count,
            GString *slice, GError **error)
{
  g_autoptr (SutTensor) block = sut_tensor_ref (tensor);
  gint64 length = count;
  int last = tensor->rank - 1;
  SutStats stats;

  while (last > 0 && index[last] == 0 && length % tensor->shape[last] == 0)
    length /= tensor->shape[last--];
  if (last < 0 || index[last] + length > tensor->shape[last])
    return TRUE;

  for (int axis = 0; axis <= last; axis++)
    {
      g_autoptr (SutTensor) whole = g_steal_pointer (&block);

      block = sut_tensor_slice (whole, axis, index[axis], axis < last ? 1 : length, 1);
      g_string_append_printf (slice, axis > 0 ? ",%" G_GINT64_FORMAT : "%" G_GINT64_FORMAT, index[axis]);
    }
  if (length > 1)
    g_string_append_printf (slice, ":%" G_GINT64_FORMAT, index[last] + length);
  if (!sut_stats_compute (block, &stats, self->job, error))
    return FALSE;
  if (count_kind (&stats, what) != count)
    g_string_truncate (slice, 0);
  return TRUE;
}

static gboolean
report_nonfinite (SutExam *self, const SutEntry *entry, const SutStats *stats, SutLocate what,
                  const gint64 *index, GError **error)
{
  long long count = count_kind (stats, what), all = stats->count;
  g_autoptr (GString) slice = g_string_new (NULL);
  g_autofree char *word = _sut_exam_dup_word (self, entry);
  SutFinding *finding;

  if (what == SUT_LOCATE_NAN)
    finding = _sut_exam_add (
        self, SUT_FINDING_NAN, entry,
        g_dngettext (GETTEXT_PACKAGE, "%lld value of %lld is NaN.", "%lld values of %lld are NaN.", count),
        count, all);
  else
    finding = _sut_exam_add (self, SUT_FINDING_INFINITY, entry,
                             g_dngettext (GETTEXT_PACKAGE, "%lld value of %lld is infinite.",
                                          "%lld values of %lld are infinite.", count),
                             count, all);
  _sut_finding_set_index (finding, index, entry->tensor->rank);
  finding->is_mention = what == SUT_LOCATE_INFINITY && is_called (entry, UNBOUNDED);
  if (finding->is_mention)
    return TRUE;

  if (count == all)
    finding->step = g_strdup_printf ("init %s --with normal", word);
  else if (!find_block (self, entry->tensor, what, index, count, slice, error))
    return FALSE;
  else if (slice->len > 0)
    finding->step = g_strdup_printf ("set %s %s 0", word, slice->str);
  else
    finding->step = g_strdup_printf ("zero %s --which %s", word, sut_finding_kind_name (finding->kind));
  return TRUE;
}

static void
report_constant (SutExam *self, const SutEntry *entry, double value)
{
  SutFinding *finding = _sut_exam_add (self, SUT_FINDING_CONSTANT, entry, _ ("Every value is %g."), value);
  g_autofree char *word = NULL;
  int long_axes = 0;

  for (int axis = 0; axis < entry->tensor->rank; axis++)
    long_axes += entry->tensor->shape[axis] > 1;
  /* Biases and gains begin as constants. Only a gain of zero lets nothing through. */
  finding->is_mention =
      is_called (entry, UNLEARNT "|bias$")
      || (long_axes < 2 && (value != 0 || entry->tensor->rank > 1 || !is_called (entry, GAINS)));
  if (finding->is_mention)
    return;
  word = _sut_exam_dup_word (self, entry);
  finding->step =
      long_axes < 2 ? g_strdup_printf ("set %s : 1", word) : g_strdup_printf ("init %s --with normal", word);
}

static gboolean
report (SutExam *self, const SutEntry *entry, const SutStats *stats, GError **error)
{
  SutPlace places[SUT_N_LOCATES];

  if (stats->finite == stats->count)
    {
      if (stats->count > 1 && stats->min == stats->max
          && sut_dtype_kind (entry->tensor->dtype) == SUT_KIND_FLOAT)
        report_constant (self, entry, stats->min);
      return TRUE;
    }
  if (!sut_locate (entry->tensor, places, self->job, error))
    return FALSE;
  for (SutLocate what = SUT_LOCATE_NAN; what <= SUT_LOCATE_INFINITY; what++)
    if (places[what].found && !report_nonfinite (self, entry, stats, what, places[what].index, error))
      return FALSE;
  return TRUE;
}

gboolean
_sut_exam_check_values (SutExam *self, GError **error)
{
  SutCheckpoint *checkpoint = self->model->checkpoint;
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();
  g_autofree SutStats *stats = NULL;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (entry->tensor == NULL || !g_hash_table_add (seen, entry->tensor))
        continue;
      if (sut_tensor_is_opaque (entry->tensor))
        _sut_exam_add (self, SUT_FINDING_UNCHECKED, entry, _ ("Values of the type %s cannot be read."),
                       sut_tensor_get_type_name (entry->tensor))
            ->is_mention = TRUE;
      else
        {
          g_ptr_array_add (entries, entry);
          g_ptr_array_add (tensors, entry->tensor);
        }
    }

  stats = g_new (SutStats, MAX (1, tensors->len));
  if (!sut_stats_compute_all (tensors, stats, self->job, error))
    return FALSE;
  for (guint i = 0; i < entries->len; i++)
    if (!report (self, entries->pdata[i], &stats[i], error))
      return FALSE;
  return TRUE;
}
