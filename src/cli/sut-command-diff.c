#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-table.h"
#include "core/analysis/sut-diff.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* @entry: (nullable) */
static void
write_side (SutJsonWriter *json, const char *name, const SutEntry *entry)
{
  if (entry == NULL)
    return;
  sut_json_write_object (json, name);
  if (entry->tensor != NULL)
    {
      sut_json_write_string (json, "dtype", sut_tensor_get_type_name (entry->tensor));
      sut_json_write_ints (json, "shape", entry->tensor->shape, entry->tensor->rank);
    }
  else
    sut_value_write_json (entry->value, json, "value");
  sut_json_write_end (json);
}

static void
write_figures (SutJsonWriter *json, const SutDiffResult *result)
{
  sut_json_write_double (json, "max_abs", result->max_abs);
  sut_json_write_double (json, "mean_abs", result->mean_abs);
  sut_json_write_double (json, "rel_l2", result->rel_l2);
  sut_json_write_double (json, "cosine", result->cosine);
  if (!result->has_figures)
    return;
  sut_json_write_int (json, "changed", result->changed);
  sut_json_write_double (json, "share_changed", result->share_changed);
  sut_json_write_int (json, "nonfinite", result->nonfinite);
}

static void
write_pairs (SutJsonWriter *json, const char *name, SutDiff *diff, gboolean tensors)
{
  sut_json_write_array (json, name);
  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (diff, i);
      const SutDiffResult *result = sut_diff_get_result (diff, i);

      if (sut_diff_pair_has_tensor (pair) != tensors)
        continue;
      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "key", pair->key);
      sut_json_write_string (json, "status", sut_diff_status_name (result->status));
      if (tensors)
        write_figures (json, result);
      write_side (json, "a", pair->a);
      write_side (json, "b", pair->b);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
}

static void
write_json (SutJsonWriter *json, SutDiff *diff, const SutDiffHint *hint)
{
  sut_json_write_object (json, NULL);
  sut_json_write_object (json, "summary");
  for (SutDiffStatus status = SUT_DIFF_SAME; status < SUT_N_DIFF_STATUSES; status++)
    sut_json_write_int (json, sut_diff_status_name (status), sut_diff_count (diff, status));
  sut_json_write_end (json);
  write_pairs (json, "tensors", diff, TRUE);
  write_pairs (json, "values", diff, FALSE);
  if (hint != NULL)
    sut_json_write_string (json, "hint", hint->step);
  sut_json_write_end (json);
}

/* Returns: (transfer full) (nullable): a tensor's type and shape, or a plain value. */
static char *
describe_side (const SutEntry *entry)
{
  g_autofree char *shape = NULL;

  if (entry == NULL)
    return NULL;
  if (entry->tensor == NULL)
    return sut_value_to_text (entry->value);
  shape = sut_tensor_dup_shape_text (entry->tensor);
  return g_strconcat (sut_tensor_get_type_name (entry->tensor), " ", shape, NULL);
}

/* Returns: (transfer full) (nullable): what the figures do not say. */
static char *
remark_on (const SutDiffPair *pair, const SutDiffResult *result)
{
  g_autofree char *a = describe_side (pair->a);
  g_autofree char *b = describe_side (pair->b);

  if (a == NULL || b == NULL)
    return g_strdup (a != NULL ? a : b);
  if (result->nonfinite > 0)
    {
      g_autofree char *count = sut_console_format_count (result->nonfinite);

      return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "NaN or infinity differs in %s place",
                                           "NaN or infinity differs in %s places", result->nonfinite),
                              count);
    }
  return g_str_equal (a, b) ? NULL : g_strdup_printf (_ ("%s in A, %s in B"), a, b);
}

static void
add_figures (SutTable *table, const SutDiffResult *result)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  sut_table_add_number (table, result->max_abs);
  sut_table_add_number (table, result->mean_abs);
  sut_table_add_number (table, result->rel_l2);
  sut_table_add (table,
                 isnan (result->cosine) ? "-" : g_ascii_formatd (text, sizeof text, "%.6f", result->cosine));
  sut_table_take (
      table,
      g_strconcat (g_ascii_formatd (text, sizeof text, "%.4g", 100 * result->share_changed), "%", NULL));
}

static void
print_pairs (SutDiff *diff, gboolean all)
{
  const char *headings[] = { _ ("KEY"),    _ ("STATUS"), _ ("MAX ABS"), _ ("MEAN ABS"),
                             _ ("REL L2"), _ ("COSINE"), _ ("CHANGED"), "" };
  g_autoptr (SutTable) table = sut_table_new ("llrrrrrl");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (diff, i);
      const SutDiffResult *result = sut_diff_get_result (diff, i);
      g_autofree char *remark = remark_on (pair, result);

      if (result->status == SUT_DIFF_SAME && remark == NULL && !all)
        continue;
      sut_table_add (table, pair->key);
      sut_table_add (table, sut_diff_status_title (result->status));
      if (result->has_figures)
        add_figures (table, result);
      sut_table_end_row (table, remark != NULL ? remark : "");
    }
  sut_table_sort (table);
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
}

static void
print_summary (SutDiff *diff, gboolean same)
{
  g_autoptr (GString) line = g_string_new (same ? _ ("No differences.") : _ ("The models differ."));
  const char *separator = " (";

  for (SutDiffStatus status = SUT_DIFF_SAME; status < SUT_N_DIFF_STATUSES; status++)
    if (sut_diff_count (diff, status) > 0)
      {
        g_autofree char *count = sut_console_format_count (sut_diff_count (diff, status));

        g_string_append_printf (line, "%s%s: %s", separator, sut_diff_status_title (status), count);
        separator = ", ";
      }
  sut_console_line ("%s%s", line->str, sut_diff_get_length (diff) > 0 ? ")" : "");
}

static void
print_hint (const SutDiffHint *hint)
{
  /* A step has single quotes, so double ones read best where a shell takes them literally. */
  g_autofree char *quoted = strpbrk (hint->step, "\"$`\\!") == NULL
                                ? g_strconcat ("\"", hint->step, "\"", NULL)
                                : g_shell_quote (hint->step);

  if (*hint->other_prefix != '\0')
    sut_console_message (
        _ ("hint: Keys in A begin with “%s”, and those in B with “%s”. To line them up, add: -e %s"),
        hint->prefix, hint->other_prefix, quoted);
  else if (hint->in_a)
    sut_console_message (
        _ ("hint: Keys in A begin with “%s”, and those in B do not. To line them up, add: -e %s"),
        hint->prefix, quoted);
  else
    sut_console_message (
        _ ("hint: Keys in B begin with “%s”, and those in A do not. To line them up, add: -e %s"),
        hint->prefix, quoted);
}

static SutDiff *
compute (SutCall *call, GError **error)
{
  SutTolerance tolerance = { 0 };
  g_autoptr (SutModel) a = NULL;
  g_autoptr (SutModel) b = NULL;
  g_autoptr (SutDiff) diff = NULL;
  gboolean done;

  if (!sut_call_get_number (call, "atol", &tolerance.absolute, error)
      || !sut_call_get_number (call, "rtol", &tolerance.relative, error))
    return NULL;
  a = sut_call_open_first (call, sut_call_get_operand (call, 0), error);
  b = a != NULL ? sut_call_open_other (sut_call_get_operand (call, 1), error) : NULL;
  if (b == NULL)
    return NULL;

  diff = sut_diff_new (a->checkpoint, b->checkpoint, &tolerance);
  done = sut_diff_run (diff, sut_progress_begin (_ ("Comparing")), error);
  sut_progress_end ();
  return done ? g_steal_pointer (&diff) : NULL;
}

static SutExit
run (SutCall *call, GError **error)
{
  g_autoptr (SutDiff) diff = compute (call, error);
  g_autoptr (SutDiffHint) hint = NULL;
  gboolean same;

  if (diff == NULL)
    return SUT_EXIT_ERROR;
  hint = sut_diff_find_hint (diff);
  same = sut_diff_count (diff, SUT_DIFF_SAME) + sut_diff_count (diff, SUT_DIFF_OPAQUE)
         == sut_diff_get_length (diff);

  if (call->json != NULL)
    write_json (call->json, diff, hint);
  else
    {
      print_pairs (diff, sut_call_has (call, "all"));
      print_summary (diff, same);
    }
  if (sut_diff_count (diff, SUT_DIFF_OPAQUE) > 0)
    sut_console_note (
        &(SutNote){ SUT_NOTE_WARNING, _ ("Tensors whose values cannot be read were not compared.") });
  if (hint != NULL)
    print_hint (hint);
  return same ? SUT_EXIT_FINE : SUT_EXIT_FOUND;
}

static const SutCommandOption options[] = {
  { "atol", 0, "NUMBER", N_ ("An element is unchanged if |a - b| <= atol + rtol * |b|") },
  { "rtol", 0, "NUMBER", N_ ("See --atol; both are 0 unless given") },
  { "all", 0, NULL, N_ ("Also list the keys that are the same") },
  { NULL },
};

const SutCommand sut_command_diff = {
  .name = "diff",
  .synopsis = "A B",
  .summary = N_ ("Compare two models key by key"),
  .details =
      N_ ("Values are compared in float64, so formats and dtypes may differ, and NaN equals NaN. REL L2 is "
          "the norm of A - B over the norm of A. Steps apply to A, to line its keys up with B's. The exit "
          "code is 1 if the models differ."),
  .examples = "suture-cli diff base/ finetuned/\n"
              "suture-cli diff model.pt model-bf16.safetensors --rtol 0.004\n"
              "suture-cli diff ddp.pt single.pt -e \"rename 'module.{k*}' '{k}'\" --json",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
