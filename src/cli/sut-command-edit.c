#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "core/steps/sut-provenance.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* "5GB", "512MiB" and "1000000", as transformers' max_shard_size reads them. */
static gboolean
parse_size (const char *text, gint64 *size, GError **error)
{
  static const char prefixes[] = "KMGT";
  char *unit;
  double bytes = g_ascii_strtod (text, &unit);
  const char *prefix;

  unit += *unit == ' ';
  prefix = *unit != '\0' ? strchr (prefixes, g_ascii_toupper (*unit)) : NULL;
  if (prefix != NULL)
    {
      gboolean binary = g_ascii_tolower (unit[1]) == 'i';

      bytes *= pow (binary ? 1024 : 1000, prefix - prefixes + 1);
      unit += binary ? 2 : 1;
    }
  unit += g_ascii_toupper (*unit) == 'B';

  if (*unit != '\0' || !(bytes >= 1 && bytes < 0x1p62))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” is not a size. Write it like 5GB or 512MiB."), text);
  *size = llround (bytes);
  return TRUE;
}

static gboolean
read_options (SutCall *call, SutSaveOptions *options, GError **error)
{
  const char *format = sut_call_get (call, "format");
  const char *shard_size = sut_call_get (call, "shard-size");
  gboolean in_place = sut_call_has (call, "in-place");

  options->path = sut_call_get (call, "output");
  options->force = sut_call_has (call, "force") || in_place;
  options->verify = sut_call_has (call, "verify");
  options->no_side_files = sut_call_has (call, "no-side-files");

  if (options->path != NULL && in_place)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("-o and --in-place contradict each other. Give one of them."));
  if (options->path != NULL ? *options->path == '\0' : !in_place && !sut_call_has (call, "dry-run"))
    return sut_fail (error, SUT_ERROR_USAGE, _ ("Say where to save the result, with -o OUT or --in-place."));
  if (format != NULL)
    {
      options->format = sut_format_find (format, error);
      if (options->format == NULL)
        return FALSE;
    }
  return shard_size == NULL || parse_size (shard_size, &options->shard_size, error);
}

/* A warning is both part of the account and a message, so it goes to both streams unless they are one. That
 * the output replaces something is only part of the account, since --force or --in-place asked for it. */
static void
print_account (SutHistory *history, SutSavePlan *plan, gboolean warnings_only)
{
  g_autoptr (GPtrArray) sections = sut_account_list_sections (history, plan);

  for (guint i = 0; i < sections->len && !warnings_only; i++)
    {
      const SutAccountSection *section = sections->pdata[i];

      sut_console_line ("%s", section->title);
      for (guint j = 0; j < section->notes->len; j++)
        {
          const SutNote *note = section->notes->pdata[j];

          sut_console_write ("  ");
          if (note->level == SUT_NOTE_WARNING)
            sut_console_line (_ ("warning: %s"), note->text);
          else
            sut_console_line ("%s", note->text);
        }
    }

  for (guint i = 0; i < sections->len && (warnings_only || !sut_console_is_merged ()); i++)
    sut_console_notes (plan != NULL && i == sections->len - 1
                           ? plan->notes
                           : ((SutAccountSection *) sections->pdata[i])->notes,
                       SUT_NOTE_WARNING);
}

static gboolean
save (SutSavePlan *plan, GError **error)
{
  gboolean saved;

  /* The account is there to be read while a long save runs. */
  if (!sut_console_flush (error))
    return FALSE;
  saved = sut_save_plan_run (plan, sut_progress_begin (_ ("Saving")), error);
  sut_progress_end ();
  return saved;
}

static SutExit
run (SutCall *call, GError **error)
{
  gboolean dry_run = sut_call_has (call, "dry-run");
  SutSaveOptions options = { 0 };
  g_autoptr (SutHistory) history = NULL;
  g_autoptr (SutSavePlan) plan = NULL;

  if (!read_options (call, &options, error))
    return SUT_EXIT_ERROR;
  history = sut_call_open_history (call, sut_call_get_operand (call, 0), error);
  if (history == NULL)
    return SUT_EXIT_ERROR;
  if (options.path != NULL || sut_call_has (call, "in-place"))
    {
      plan = sut_history_plan_save (history, &options, error);
      if (plan == NULL)
        return SUT_EXIT_ERROR;
    }

  print_account (history, plan, call->json != NULL);
  if (call->json != NULL)
    {
      sut_json_write_object (call->json, NULL);
      sut_json_write_bool (call->json, "dry_run", dry_run);
      sut_account_write_json (history, plan, call->json);
      sut_json_write_end (call->json);
    }
  if (plan != NULL && !dry_run && !save (plan, error))
    return SUT_EXIT_ERROR;

  if (call->json == NULL && (plan == NULL || dry_run))
    sut_console_line ("%s", _ ("This was a dry run: nothing was written."));
  else if (call->json == NULL)
    sut_console_line (plan->verifies ? _ ("Saved and verified %s") : _ ("Saved %s"), plan->path);
  return SUT_EXIT_FINE;
}

static const SutCommandOption options[] = {
  { "output", 'o', "OUT", N_ ("Where to save: a file, or a folder") },
  { "in-place", 0, NULL, N_ ("Replace IN, once the result is complete") },
  { "format", 0, "NAME", N_ ("The format to write; else OUT's suffix decides, else IN's format") },
  { "dry-run", 0, NULL, N_ ("Give the account and write nothing") },
  { "force", 0, NULL, N_ ("Replace OUT if it exists") },
  { "verify", 0, NULL, N_ ("Read the result back and compare every tensor, before it takes its place") },
  { "no-side-files", 0, NULL, N_ ("Write the weights alone, without tokenizer and configuration") },
  { "shard-size", 0, "SIZE", N_ ("Split the weights into files of at most this size, such as 5GB") },
  { NULL },
};

const SutCommand sut_command_edit = {
  .name = "edit",
  .synopsis = "IN (-o OUT | --in-place) [-e STEP]... [-f RECIPE]...",
  .summary = N_ ("Apply steps to a model, or convert it, and save the result"),
  .details =
      N_ ("Steps and recipes apply in the order given; “suture-cli help steps” lists the steps. The account "
          "of what they did and of what is written comes first. Saving either finishes whole or leaves "
          "everything as it was.\n"
          "With a suffix such as .safetensors or .pt, OUT is one file. Otherwise it is of the kind that IN "
          "named, a file or a folder; a final “/” asks for a folder."),
  .examples =
      "suture-cli edit pytorch_model.bin -o model.safetensors\n"
      "suture-cli edit last.ckpt -e 'select state_dict' -e \"rename 'model.{k*}' '{k}'\" -o clean.pt\n"
      "suture-cli edit t5-small/ -e 'cast * bfloat16' --shard-size 50MB -o t5-bf16/\n"
      "suture-cli edit finetuned/ -f mapping.recipe --in-place --dry-run",
  .min_operands = 1,
  .max_operands = 1,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
