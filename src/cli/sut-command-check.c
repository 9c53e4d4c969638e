#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-table.h"
#include "core/analysis/sut-diff.h"
#include "core/analysis/sut-health.h"

#include <glib/gi18n-lib.h>

/* A fresh model has a constant bias in every layer. */
#define MAX_MENTIONS_OF_A_KIND 3

static void
write_findings (SutJsonWriter *json, const char *name, const GPtrArray *findings, gboolean mentions)
{
  sut_json_write_array (json, name);
  for (guint i = 0; i < findings->len; i++)
    {
      const SutFinding *finding = findings->pdata[i];

      if (finding->is_mention != mentions)
        continue;
      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "kind", sut_finding_kind_name (finding->kind));
      sut_json_write_string (json, "key", finding->key);
      if (finding->index != NULL)
        sut_json_write_ints (json, "index", (gpointer) finding->index->data, finding->index->len);
      else
        sut_json_write_null (json, "index");
      sut_json_write_string (json, "file", finding->file);
      sut_json_write_string (json, "message", finding->text);
      sut_json_write_string (json, "step", finding->step);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
}

static void
print_finding (const SutFinding *finding)
{
  const char *place = finding->key != NULL ? finding->key : finding->file;
  g_autofree char *index = finding->index != NULL && finding->index->len > 0
                               ? sut_shape_to_text (finding->index->len, (gpointer) finding->index->data)
                               : g_strdup ("");

  sut_console_line ("%s%s%s %s", sut_finding_kind_title (finding->kind), place != NULL ? ": " : "",
                    place != NULL ? place : "", index);
  sut_console_line ("  %s", finding->text);
  if (finding->step != NULL)
    sut_console_line (_ ("  Step: %s"), finding->step);
}

static void
print_findings (const GPtrArray *findings, guint n_faults, gboolean all)
{
  guint seen[SUT_N_FINDING_KINDS] = { 0 }, hidden = 0;

  for (guint i = 0; i < n_faults; i++)
    print_finding (findings->pdata[i]);
  if (n_faults > 0)
    sut_console_line (g_dngettext (GETTEXT_PACKAGE, "%u finding.", "%u findings.", n_faults), n_faults);
  else
    sut_console_line ("%s", _ ("No findings."));

  if (findings->len > n_faults)
    {
      sut_console_write ("\n");
      sut_console_line ("%s", _ ("Worth knowing, but common in healthy models:"));
    }
  for (guint i = n_faults; i < findings->len; i++)
    if (all || seen[((SutFinding *) findings->pdata[i])->kind]++ < MAX_MENTIONS_OF_A_KIND)
      print_finding (findings->pdata[i]);
    else
      hidden++;
  if (hidden > 0)
    sut_console_line (g_dngettext (GETTEXT_PACKAGE, "--all shows %u more.", "--all shows %u more.", hidden),
                      hidden);
}

static SutExit
check_health (SutCall *call, SutModel *model, GError **error)
{
  g_autoptr (GPtrArray) findings = sut_health_check (model, sut_progress_begin (_ ("Checking")), error);
  guint n_faults = 0;

  sut_progress_end ();
  if (findings == NULL)
    return SUT_EXIT_ERROR;
  while (n_faults < findings->len && !((SutFinding *) findings->pdata[n_faults])->is_mention)
    n_faults++;
  if (call->json != NULL)
    {
      sut_json_write_object (call->json, NULL);
      write_findings (call->json, "findings", findings, FALSE);
      write_findings (call->json, "mentions", findings, TRUE);
      sut_json_write_end (call->json);
    }
  else
    print_findings (findings, n_faults, sut_call_has (call, "all"));
  return n_faults > 0 ? SUT_EXIT_FOUND : SUT_EXIT_FINE;
}

/* What a strict load objects to. A plain value is no tensor to it. */
typedef enum
{
  MISSING,
  UNEXPECTED,
  MISMATCHED,
  N_OBJECTIONS,
} Objection;

static int
compare_pairs (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(SutDiffPair *const *) a)->key, (*(SutDiffPair *const *) b)->key);
}

static gboolean
has_objection (const SutDiffPair *pair, Objection objection)
{
  SutTensor *found = pair->a != NULL ? pair->a->tensor : NULL,
            *wanted = pair->b != NULL ? pair->b->tensor : NULL;

  if (objection == MISMATCHED)
    return found != NULL && wanted != NULL && !sut_tensor_same_shape (found, wanted);
  return objection == MISSING ? found == NULL && wanted != NULL
                              : pair->a != NULL && wanted == NULL && (found != NULL || pair->b == NULL);
}

static void
write_objection (SutJsonWriter *json, const SutDiffPair *pair, Objection objection)
{
  if (objection != MISMATCHED)
    {
      sut_json_write_string (json, NULL, pair->key);
      return;
    }
  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "key", pair->key);
  sut_json_write_ints (json, "found", pair->a->tensor->shape, pair->a->tensor->rank);
  sut_json_write_ints (json, "template", pair->b->tensor->shape, pair->b->tensor->rank);
  sut_json_write_end (json);
}

static void
write_objections (SutJsonWriter *json, const GPtrArray *pairs)
{
  static const char *const names[N_OBJECTIONS] = { "missing", "unexpected", "shape_mismatch" };

  sut_json_write_object (json, NULL);
  for (Objection objection = 0; objection < N_OBJECTIONS; objection++)
    {
      sut_json_write_array (json, names[objection]);
      for (guint i = 0; i < pairs->len; i++)
        if (has_objection (pairs->pdata[i], objection))
          write_objection (json, pairs->pdata[i], objection);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
}

static void
add_shape (SutTable *table, const SutEntry *entry)
{
  sut_table_take (table, entry != NULL && entry->tensor != NULL ? sut_tensor_dup_shape_text (entry->tensor)
                                                                : g_strdup (""));
}

static void
print_objections (const GPtrArray *pairs)
{
  const char *titles[N_OBJECTIONS] = { _ ("missing"), _ ("unexpected"), _ ("other shape") };
  const char *headings[] = { _ ("KEY"), _ ("STATUS"), _ ("FOUND"), _ ("TEMPLATE") };
  g_autoptr (SutTable) table = sut_table_new ("llll");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < pairs->len; i++)
    for (Objection objection = 0; objection < N_OBJECTIONS; objection++)
      if (has_objection (pairs->pdata[i], objection))
        {
          const SutDiffPair *pair = pairs->pdata[i];

          sut_table_add (table, pair->key);
          sut_table_add (table, titles[objection]);
          add_shape (table, pair->a);
          add_shape (table, pair->b);
        }
  sut_table_sort (table);
  if (sut_table_print (table, 0))
    sut_console_write ("\n");
  sut_console_line ("%s", pairs->len > 0 ? _ ("A strict load into the template would fail.")
                                         : _ ("Every key and shape fits the template."));
}

static SutExit
check_against (SutCall *call, SutModel *model, GError **error)
{
  g_autoptr (SutModel) other = sut_call_open_other (sut_call_get (call, "against"), error);
  g_autoptr (SutDiff) diff = other != NULL ? sut_diff_new (model->checkpoint, other->checkpoint, NULL) : NULL;
  g_autoptr (GPtrArray) pairs = g_ptr_array_new ();

  if (diff == NULL)
    return SUT_EXIT_ERROR;
  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    for (Objection objection = 0; objection < N_OBJECTIONS; objection++)
      if (has_objection (sut_diff_get_pair (diff, i), objection))
        g_ptr_array_add (pairs, (gpointer) sut_diff_get_pair (diff, i));
  g_ptr_array_sort (pairs, compare_pairs);
  if (call->json != NULL)
    write_objections (call->json, pairs);
  else
    print_objections (pairs);
  return pairs->len > 0 ? SUT_EXIT_FOUND : SUT_EXIT_FINE;
}

static SutExit
run (SutCall *call, GError **error)
{
  g_autoptr (SutModel) model = sut_call_open_first (call, sut_call_get_operand (call, 0), error);

  if (model == NULL)
    return SUT_EXIT_ERROR;
  return sut_call_has (call, "against") ? check_against (call, model, error)
                                        : check_health (call, model, error);
}

static const SutCommandOption options[] = {
  { "against", 0, "TEMPLATE", N_ ("Check only that keys and shapes are TEMPLATE's, as a strict load does") },
  { "all", 0, NULL, N_ ("List everything that is merely worth knowing") },
  { NULL },
};

const SutCommand sut_command_check = {
  .name = "check",
  .synopsis = "PATH [--against TEMPLATE]",
  .summary = N_ ("Look for damage, and for files that contradict each other"),
  .details = N_ (
      "It looks for NaN and infinity, constant tensors, untrained token rows and missing layers, and holds "
      "the weights, the tokenizer and the configuration against each other. A finding comes with the "
      "step that mends it, where there is one. The exit code is 1 if there are findings."),
  .examples = "suture-cli check finetuned/\n"
              "suture-cli check last.ckpt -e 'select state_dict' --against fresh.pt --json",
  .min_operands = 1,
  .max_operands = 1,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
