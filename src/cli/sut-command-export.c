#include "config.h"

#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-selection.h"
#include "core/analysis/sut-export.h"

#include <glib/gi18n-lib.h>

static gboolean
save_csv (SutCall *call, SutModel *model, SutTensor *tensor, const SutSelection *selection,
          SutOutputFlags flags, SutJob *job, GError **error)
{
  g_autoptr (SutTensor) matrix = sut_selection_take (selection, tensor);
  g_autoptr (SutTokenLabels) labels = sut_call_has (call, "tokens") ? sut_token_labels_new (model) : NULL;

  if (sut_call_has (call, "tokens")
      && (selection->plane.n_row_axes != 1
          || sut_token_labels_find_axis (labels, tensor) != selection->plane.axes[0]))
    return sut_fail (
        error, SUT_ERROR_MISMATCH,
        _ ("--tokens needs a model with a tokenizer, and a tensor with one row for each token."));
  return sut_export_csv (matrix, labels, selection->region.row, sut_call_get (call, "output"), flags, job,
                         error);
}

static gboolean
save (SutCall *call, SutModel *model, const SutEntry *entry, SutJob *job, GError **error)
{
  SutOutputFlags flags = sut_call_get_output_flags (call);
  const char *path = sut_call_get (call, "output");
  g_autoptr (SutTensor) part = NULL;
  SutSelection selection;

  if (!sut_selection_read (&selection, call, entry, error))
    return FALSE;
  if (g_str_has_suffix (path, ".csv"))
    return save_csv (call, model, entry->tensor, &selection, flags, job, error);
  part = sut_selection_is_given (call) ? sut_selection_take (&selection, entry->tensor)
                                       : sut_tensor_ref (entry->tensor);
  return sut_export_npy (part, path, flags, job, error);
}

static gboolean
check_output (SutCall *call, GError **error)
{
  const char *path = sut_call_get (call, "output");

  if (path == NULL || !(g_str_has_suffix (path, ".npy") || g_str_has_suffix (path, ".csv")))
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("Say where to save the values, with -o FILE.npy or -o FILE.csv. For a picture, use “heatmap”."));
  if (sut_call_has (call, "tokens") && !g_str_has_suffix (path, ".csv"))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("Only a CSV file has room for --tokens."));
  return TRUE;
}

static SutExit
run (SutCall *call, GError **error)
{
  g_autoptr (SutModel) model =
      check_output (call, error) ? sut_call_open_first (call, sut_call_get_operand (call, 0), error) : NULL;
  SutEntry *entry =
      model != NULL ? sut_selection_find_entry (model, sut_call_get_operand (call, 1), error) : NULL;
  gboolean done;

  if (entry == NULL)
    return SUT_EXIT_ERROR;
  done = save (call, model, entry, sut_progress_begin (_ ("Saving")), error);
  sut_progress_end ();
  if (!done)
    return SUT_EXIT_ERROR;
  if (call->json == NULL)
    sut_console_line (_ ("Saved %s"), sut_call_get (call, "output"));
  else
    {
      sut_json_write_object (call->json, NULL);
      sut_json_write_string (call->json, "path", sut_call_get (call, "output"));
      sut_json_write_string (call->json, "key", entry->path->key);
      sut_json_write_end (call->json);
    }
  return SUT_EXIT_FINE;
}

static const SutCommandOption options[] = {
  { "output", 'o', "FILE", N_ ("Where to save the values: FILE.npy or FILE.csv") },
  SUT_SELECTION_OPTIONS,
  { "tokens", 0, NULL, N_ ("Begin each line of an embedding's CSV with its token") },
  { "force", 0, NULL, N_ ("Replace FILE if it exists") },
  { NULL },
};

const SutCommand sut_command_export = {
  .name = "export",
  .synopsis = "PATH KEY -o FILE.npy|FILE.csv",
  .summary = N_ ("Save the values of a tensor, or of a region of it"),
  .details =
      N_ ("A dtype that NumPy lacks, such as bfloat16, is widened without loss. For CSV, a tensor of higher "
          "rank is folded into a matrix. KEY may be a pattern that matches one tensor."),
  .examples = "suture-cli export gpt2/ wpe.weight -o positions.npy\n"
              "suture-cli export t5-small/ shared.weight --region :1000 --tokens -o embedding.csv",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
