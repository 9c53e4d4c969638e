#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-diff-outcome.h"
#include "cli/sut-progress.h"
#include "cli/sut-table.h"
#include "core/analysis/sut-report.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define MAX_ROWS 1000000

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
print_pairs (const SutDiffOutcome *outcome, gboolean all)
{
  SutDiff *diff = outcome->diff;
  const char *headings[] = { _ ("KEY"),    _ ("STATUS"), _ ("MAX ABS"), _ ("MEAN ABS"),
                             _ ("REL L2"), _ ("COSINE"), _ ("CHANGED"), "" };
  g_autoptr (SutTable) table = sut_table_new ("llrrrrrl");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    {
      const SutDiffPair *pair = sut_diff_get_pair (diff, i);
      const SutDiffResult *result = sut_diff_get_result (diff, i);
      const SutExplanation *explanation = sut_explanations_get (outcome->explanations, i);
      g_autofree char *remark = sut_explanation_dup_remark (explanation, pair, result);

      if (result->status == SUT_DIFF_SAME && remark == NULL && !all)
        continue;
      sut_table_add (table, pair->key);
      sut_table_add (table, sut_diff_status_title (result->status));
      if (sut_explanation_get_figures (explanation, result)->has_figures)
        add_figures (table, sut_explanation_get_figures (explanation, result));
      sut_table_end_row (table, remark != NULL ? remark : "");
    }
  sut_table_sort (table);
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
}

static void
print_rows (const SutDiffOutcome *outcome)
{
  const char *headings[] = { _ ("KEY"), _ ("ROW"), _ ("TOKEN"), _ ("DISTANCE"), _ ("RELATIVE") };
  g_autoptr (SutTable) table = sut_table_new ("lrlrr");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < outcome->rows->len; i++)
    {
      const SutComparedRow *row = &g_array_index (outcome->rows, SutComparedRow, i);

      sut_table_add (table, i == 0 || row[-1].pair != row->pair
                                ? sut_diff_get_pair (outcome->diff, row->pair)->key
                                : "");
      sut_table_take (table, g_strdup_printf ("%" G_GINT64_FORMAT, row->row));
      sut_table_add (table, row->token != NULL ? row->token : "");
      sut_table_add_number (table, row->distance);
      sut_table_add_number (table, row->relative);
    }
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
}

static void
print_side_changes (const GPtrArray *changes, gboolean all)
{
  const char *headings[] = { _ ("PART"), _ ("NAME"), "A", "B" };
  g_autoptr (SutTable) table = sut_table_new ("llll");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < changes->len; i++)
    {
      const SutSideChange *change = changes->pdata[i];

      /* Between two formats, that would be most of the list. */
      if (change->is_minor && change->status != SUT_DIFF_CHANGED && !all)
        continue;
      sut_table_add (table, sut_part_title (change->part));
      sut_table_add (table, sut_side_change_get_title (change));
      sut_table_add (table, change->a != NULL ? change->a : "-");
      sut_table_add (table, change->b != NULL ? change->b : "-");
    }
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

/* Without B, the steps' result is held against what they started from. */
static gboolean
open_models (SutCall *call, SutDiffOutcome *outcome, GError **error)
{
  const char *other = sut_call_get_operand (call, 1);

  if (other == NULL && !sut_call_has (call, "step") && !sut_call_has (call, "recipe"))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("Name a second model, or give steps with -e or -f to see what they change."));
  outcome->a = sut_call_open_linked (call, sut_call_get_operand (call, 0), error);
  if (outcome->a != NULL)
    outcome->b = other != NULL ? sut_call_open_other (other, error)
                               : sut_model_ref (sut_model_get_opened (outcome->a));
  return outcome->b != NULL;
}

static gboolean
compute (SutCall *call, SutDiffOutcome *outcome, GError **error)
{
  SutTolerance tolerance = { 0 };
  double n_rows = 0;
  gboolean done;

  if (!sut_call_get_number (call, "atol", &tolerance.absolute, error)
      || !sut_call_get_number (call, "rtol", &tolerance.relative, error)
      || !sut_call_get_number (call, "rows", &n_rows, error) || !open_models (call, outcome, error))
    return FALSE;
  done = sut_diff_outcome_run (outcome, &tolerance, MIN (n_rows, MAX_ROWS),
                               sut_progress_begin (_ ("Comparing")), error);
  sut_progress_end ();
  return done;
}

static gboolean
check_report_path (const char *path, SutOutputFlags flags, GError **error)
{
  if (*path == '\0' || sut_format_for_suffix (path) != NULL)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” is no name for a web page. End it in .html."), path);
  return sut_output_check (path, flags, error);
}

static gboolean
save_report (const SutDiffOutcome *outcome, const char *path, SutOutputFlags flags, GError **error)
{
  const char *name = outcome->a->location->name;
  g_autofree char *edited = outcome->a->opened != NULL ? g_strdup_printf (_ ("%s, edited"), name) : NULL;
  SutReport report = { edited != NULL ? edited : name, outcome->b->location->name, outcome->diff,
                       outcome->explanations, outcome->side_changes };
  g_autoptr (GBytes) page = sut_report_render_html (&report);

  return sut_output_save_bytes (path, flags, g_bytes_get_data (page, NULL), g_bytes_get_size (page), error);
}

static gboolean
is_same (const SutDiffOutcome *outcome)
{
  for (guint i = 0; i < outcome->side_changes->len; i++)
    if (!((SutSideChange *) outcome->side_changes->pdata[i])->is_minor)
      return FALSE;
  return sut_diff_count (outcome->diff, SUT_DIFF_SAME) + sut_diff_count (outcome->diff, SUT_DIFF_OPAQUE)
         == sut_diff_get_length (outcome->diff);
}

static void
advise (const SutDiffOutcome *outcome)
{
  guint only_a = sut_diff_count (outcome->diff, SUT_DIFF_ONLY_A),
        only_b = sut_diff_count (outcome->diff, SUT_DIFF_ONLY_B);
  guint paired = sut_diff_get_length (outcome->diff) - only_a - only_b;

  if (sut_diff_count (outcome->diff, SUT_DIFF_OPAQUE) > 0)
    sut_console_note (
        &(SutNote){ SUT_NOTE_WARNING, _ ("Tensors whose values cannot be read were not compared.") });
  if (outcome->hint != NULL)
    print_hint (outcome->hint);
  else if (MIN (only_a, only_b) > MAX (paired, 4) && outcome->a->opened == NULL)
    sut_console_message ("%s", _ ("hint: Few keys have the same name. To pair them by their meaning, add: "
                                  "-e 'template B' -e 'link --auto', with B's path."));
}

static SutExit
run (SutCall *call, GError **error)
{
  const char *report = sut_call_get (call, "report");
  SutOutputFlags flags = sut_call_get_output_flags (call);
  g_auto (SutDiffOutcome) outcome = { 0 };

  if ((report != NULL && !check_report_path (report, flags, error)) || !compute (call, &outcome, error)
      || (report != NULL && !save_report (&outcome, report, flags, error)))
    return SUT_EXIT_ERROR;
  if (call->json != NULL)
    sut_diff_outcome_write_json (&outcome, call->json);
  else
    {
      print_pairs (&outcome, sut_call_has (call, "all"));
      print_rows (&outcome);
      print_side_changes (outcome.side_changes, sut_call_has (call, "all"));
      print_summary (outcome.diff, is_same (&outcome));
    }
  advise (&outcome);
  return is_same (&outcome) ? SUT_EXIT_FINE : SUT_EXIT_FOUND;
}

static const SutCommandOption options[] = {
  { "atol", 0, "NUMBER", N_ ("An element is unchanged if |a - b| <= atol + rtol * |b|") },
  { "rtol", 0, "NUMBER", N_ ("See --atol; both are 0 unless given") },
  { "all", 0, NULL, N_ ("Also list the keys that are the same, and the side files that one side lacks") },
  { "rows", 0, "N", N_ ("List the N rows of each changed matrix that moved most") },
  { "report", 0, "FILE.html", N_ ("Also write the model map and the table as one web page") },
  { "force", 0, NULL, N_ ("Replace FILE.html if it exists") },
  { NULL },
};

const SutCommand sut_command_diff = {
  .name = "diff",
  .synopsis = "A [B]",
  .summary = N_ ("Compare two models key by key"),
  .details = N_ (
      "Values are compared in float64, so formats and dtypes may differ, and NaN equals NaN. REL L2 is "
      "the norm of A - B over the norm of A. Steps apply to A, to line its keys up with B's; without B, "
      "their result is compared with the original. Simple reasons are named: a cast, a transpose, a scale, "
      "reordered or added rows, a new name, a tie. The exit "
      "code is 1 if the models differ."),
  .examples = "suture-cli diff base/ finetuned/ --rows 5 --report changes.html\n"
              "suture-cli diff model.pt model-bf16.safetensors --rtol 0.004\n"
              "suture-cli diff ddp.pt single.pt -e \"rename 'module.{k*}' '{k}'\" --json",
  .min_operands = 1,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
