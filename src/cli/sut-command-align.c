#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-table.h"
#include "core/analysis/sut-alignment.h"

#include <glib/gi18n-lib.h>

/* Against a model, a tokenizer gets the layout and the further tokens that `vocab-align` would give it. */
static SutVocabulary *
open_new (const char *path, SutVocabulary *old, GError **error)
{
  g_autoptr (SutVocabulary) source = sut_vocabulary_open (path, NULL, error);

  if (source == NULL || old->is_bare || source->n_rows > 0)
    return g_steal_pointer (&source);
  if (sut_alignment_goes_by_text (old, source)
          ? source->is_bare && source->tokenizer->kind == &sut_tokenizer_sentencepiece
          : old->n_rows > 0)
    return sut_vocabulary_new_successor (old, source, error);
  return g_steal_pointer (&source);
}

static void
add_side (SutTable *table, const char *title, SutVocabulary *vocabulary, gint64 n_rows)
{
  gint64 counts[] = { sut_pieces_count (vocabulary->tokenizer->pieces), sut_pieces_count (vocabulary->tokens),
                      n_rows, vocabulary->declared_size };

  sut_table_add (table, title);
  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++)
    sut_table_take (table, counts[i] > 0 ? sut_console_format_count (counts[i]) : g_strdup ("-"));
  sut_table_add (table, vocabulary->tokenizer->name);
}

static void
print_summary (SutAlignment *alignment)
{
  const char *headings[] = { "", _ ("PIECES"), _ ("TOKENS"), _ ("ROWS"), "vocab_size", _ ("TOKENIZER") };
  g_autoptr (SutTable) sides = sut_table_new ("lrrrrl");
  g_autoptr (SutTable) counts = sut_table_new ("lr");

  sut_table_set_headings (sides, headings);
  add_side (sides, C_ ("vocabulary", "Old"), alignment->old, alignment->old->n_rows);
  add_side (sides, C_ ("vocabulary", "New"), alignment->new, alignment->n_rows);
  sut_table_print (sides, 0);
  sut_console_write ("\n");

  for (int status = 0; status < SUT_N_ROW_STATUSES; status++)
    {
      sut_table_add (counts, sut_row_status_get_title (status));
      sut_table_take (counts, sut_console_format_count (alignment->counts[status]));
    }
  sut_table_print (counts, 0);
}

static void
add_token (SutTable *table, SutVocabulary *vocabulary, gint64 row)
{
  const SutPiece *token = sut_pieces_get (vocabulary->tokens, row);

  sut_table_take (table, row != SUT_NO_ID ? g_strdup_printf ("%" G_GINT64_FORMAT, row) : g_strdup (""));
  sut_table_take (table, token != NULL ? sut_piece_dup_visible_text (token) : g_strdup (""));
}

static void
add_parts (SutTable *table, SutAlignment *alignment, gint64 row)
{
  GString *ids = g_string_new (NULL), *texts = g_string_new (NULL);
  guint count;
  const gint64 *parts = sut_alignment_get_parts (alignment, row, &count);

  for (guint i = 0; i < count; i++)
    {
      g_autofree char *text = sut_piece_dup_visible_text (sut_pieces_get (alignment->old->tokens, parts[i]));

      g_string_append_printf (ids, "%s%" G_GINT64_FORMAT, i > 0 ? " " : "", parts[i]);
      g_string_append_printf (texts, "%s%s", i > 0 ? " " : "", text);
    }
  sut_table_take (table, g_string_free (ids, FALSE));
  sut_table_take (table, g_string_free (texts, FALSE));
}

static void
add_pair (SutTable *table, SutAlignment *alignment, SutRowStatus status, gint64 old_row, gint64 new_row)
{
  sut_table_add (table, sut_row_status_get_title (status));
  if (status == SUT_ROW_NEW)
    add_parts (table, alignment, new_row);
  else
    add_token (table, alignment->old, old_row);
  add_token (table, alignment->new, new_row);
}

static void
print_rows (SutAlignment *alignment)
{
  const char *headings[] = { _ ("STATUS"), _ ("OLD ID"), _ ("OLD PIECE"), _ ("NEW ID"), _ ("NEW PIECE") };
  g_autoptr (SutTable) table = sut_table_new ("lrlrl");

  sut_table_set_headings (table, headings);
  for (gint64 row = 0; row < alignment->n_rows; row++)
    add_pair (table, alignment, sut_alignment_get_status (alignment, row), alignment->sources[row], row);
  for (gint64 row = 0; row < sut_pieces_count (alignment->old->tokens); row++)
    if (sut_alignment_is_dropped (alignment, row))
      add_pair (table, alignment, SUT_ROW_DROPPED, row, SUT_NO_ID);
  sut_table_print (table, 0);
  sut_console_write ("\n");
}

static SutAlignment *
align (SutCall *call, GError **error)
{
  const char *pad_to = sut_call_get (call, "pad-to");
  g_autoptr (SutVocabulary) old = NULL;
  g_autoptr (SutVocabulary) new = NULL;
  SutAlignOptions options = { 0 };

  if (pad_to != NULL && !g_ascii_string_to_signed (pad_to, 10, 1, G_MAXINT64, &options.pad_to, NULL))
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("--pad-to takes a whole number from 1, and not “%s”."),
                          pad_to);
  if ((old = sut_call_open_vocabulary (call, sut_call_get_operand (call, 0), error)) == NULL
      || (new = open_new (sut_call_get_operand (call, 1), old, error)) == NULL)
    return NULL;
  options.spell = sut_call_has (call, "pieces") || !sut_alignment_goes_by_text (old, new);
  return sut_alignment_new (old, new, &options, error);
}

static SutExit
run (SutCall *call, GError **error)
{
  g_autoptr (SutAlignment) alignment = align (call, error);

  if (alignment == NULL)
    return SUT_EXIT_ERROR;

  if (call->json != NULL)
    {
      sut_json_write_object (call->json, NULL);
      sut_alignment_write_json (alignment, call->json);
      sut_json_write_end (call->json);
      return SUT_EXIT_FINE;
    }
  if (sut_call_has (call, "list"))
    print_rows (alignment);
  print_summary (alignment);
  return SUT_EXIT_FINE;
}

static const SutCommandOption options[] = {
  { "list", 0, NULL, N_ ("List every row with its pieces") },
  { "pieces", 0, NULL, N_ ("Spell new tokens with old pieces, even between SentencePiece vocabularies") },
  { "pad-to", 0, "N", N_ ("Round the new rows up to a multiple of N") },
  { NULL },
};

const SutCommand sut_command_align = {
  .name = "align",
  .synopsis = "OLD NEW [--list] [--pieces] [--pad-to N]",
  .summary = N_ ("Show which old row each piece of a new vocabulary would take"),
  .details = N_ (
      "OLD and NEW are tokenizer files, or models or folders that have one. Two SentencePiece vocabularies "
      "match by exact text. Others match by the bytes that pieces stand for, and a new token comes with the "
      "old pieces that spell it. If OLD is a model and NEW a tokenizer, the new rows are those that the step "
      "vocab-align would make."),
  .examples = "suture-cli align t5-small/ new.model\n"
              "suture-cli align old.model new.model --list\n"
              "suture-cli align base/ finetune/ --json",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
