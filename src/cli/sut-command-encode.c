#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-table.h"
#include "core/tokenizers/sut-corpus.h"
#include "core/tokenizers/sut-line-reader.h"

#include <glib/gi18n-lib.h>

static void
print_line (SutCall *call, SutVocabulary *vocabulary, const GArray *ids)
{
  gboolean shows_pieces = sut_call_has (call, "pieces");
  g_autoptr (GString) line = g_string_new (NULL);

  for (guint i = 0; i < ids->len; i++)
    {
      gint64 id = g_array_index (ids, gint64, i);
      g_autofree char *word = shows_pieces
                                  ? sut_piece_dup_visible_text (sut_pieces_get (vocabulary->tokens, id))
                                  : g_strdup_printf ("%" G_GINT64_FORMAT, id);

      g_string_append_printf (line, "%s%s", i > 0 ? " " : "", word);
    }
  sut_console_write (g_string_append_c (line, '\n')->str);
}

static void
write_line (SutCall *call, SutVocabulary *vocabulary, const GArray *ids)
{
  if (!sut_call_has (call, "pieces"))
    {
      sut_json_write_ints (call->json, NULL, (const gint64 *) ids->data, ids->len);
      return;
    }
  sut_json_write_array (call->json, NULL);
  for (guint i = 0; i < ids->len; i++)
    sut_json_write_string (call->json, NULL,
                           sut_pieces_get (vocabulary->tokens, g_array_index (ids, gint64, i))->text);
  sut_json_write_end (call->json);
}

static gboolean
encode_lines (SutCall *call, SutVocabulary *vocabulary, SutEncoder *encoder, const char *path, GError **error)
{
  g_autoptr (SutLineReader) reader = sut_line_reader_open (path, NULL, error);
  g_autoptr (GString) block = g_string_new (NULL);
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  const char *line;
  gsize length;

  if (call->json != NULL)
    sut_json_write_array (call->json, NULL);
  do
    {
      if (reader == NULL || !sut_line_reader_read (reader, FALSE, block, error))
        return FALSE;
      for (gsize offset = 0; sut_block_next_line (block, &offset, &line, &length);)
        {
          if (!sut_encoder_encode (encoder, line, (gssize) length, g_array_set_size (ids, 0), error))
            return FALSE;
          (call->json != NULL ? write_line : print_line) (call, vocabulary, ids);
        }
    }
  while (block->len > 0);
  if (call->json != NULL)
    sut_json_write_end (call->json);
  return TRUE;
}

static int
compare_counts (gconstpointer a, gconstpointer b, gpointer data)
{
  const gint64 *counts = data;
  gint64 first = counts[*(const gint64 *) a], second = counts[*(const gint64 *) b];

  return (first < second) - (first > second);
}

static void
print_counts (SutVocabulary *vocabulary, const SutCorpusCounts *corpus)
{
  const char *headings[] = { _ ("COUNT"), _ ("ID"), _ ("PIECE") };
  g_autoptr (SutTable) table = sut_table_new ("rrl");
  g_autoptr (GArray) used = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (gint64 id = 0; id < corpus->n_ids; id++)
    if (corpus->counts[id] > 0)
      g_array_append_val (used, id);
  g_array_sort_with_data (used, compare_counts, corpus->counts);

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < used->len; i++)
    {
      gint64 id = g_array_index (used, gint64, i);

      sut_table_take (table, sut_console_format_count (corpus->counts[id]));
      sut_table_take (table, g_strdup_printf ("%" G_GINT64_FORMAT, id));
      sut_table_take (table, sut_piece_dup_visible_text (sut_pieces_get (vocabulary->tokens, id)));
    }
  sut_table_print (table, 0);
}

static gboolean
count_corpus (SutCall *call, SutVocabulary *vocabulary, SutEncoder *encoder, const char *path, GError **error)
{
  g_autoptr (SutCorpusCounts) corpus =
      sut_corpus_count (path, encoder, sut_progress_begin (_ ("Counting")), error);

  sut_progress_end ();
  if (corpus == NULL)
    return FALSE;
  sut_console_notes (corpus->notes, SUT_NOTE_INFO);
  if (call->json == NULL)
    {
      print_counts (vocabulary, corpus);
      return TRUE;
    }
  sut_json_write_object (call->json, NULL);
  sut_json_write_int (call->json, "texts", corpus->n_texts);
  sut_json_write_int (call->json, "tokens", corpus->n_tokens);
  sut_json_write_ints (call->json, "counts", corpus->counts, corpus->n_ids);
  sut_json_write_end (call->json);
  return TRUE;
}

static SutExit
run (SutCall *call, GError **error)
{
  const char *path = sut_call_get_operand (call, 1);
  g_autoptr (SutVocabulary) vocabulary =
      sut_call_open_vocabulary (call, sut_call_get_operand (call, 0), error);
  g_autoptr (SutEncoder) encoder =
      vocabulary != NULL ? sut_encoder_new (vocabulary->tokenizer, vocabulary->tokens, error) : NULL;

  if (encoder == NULL)
    return SUT_EXIT_ERROR;
  sut_console_message (_ ("Encoding with %s."), vocabulary->tokenizer->name);
  if (vocabulary->tokenizer->assumed != NULL)
    sut_console_note (&(SutNote){ SUT_NOTE_INFO, vocabulary->tokenizer->assumed });

  return (sut_call_has (call, "count") ? count_corpus : encode_lines) (
             call, vocabulary, encoder, g_str_equal (path, "-") ? "/dev/stdin" : path, error)
             ? SUT_EXIT_FINE
             : SUT_EXIT_ERROR;
}

static const SutCommandOption options[] = {
  { "pieces", 0, NULL, N_ ("Print pieces instead of ids") },
  { "count", 0, NULL, N_ ("Print how often each token occurs, as vocab-trim --corpus counts") },
  { NULL },
};

const SutCommand sut_command_encode = {
  .name = "encode",
  .synopsis = "TOKENIZER FILE [--pieces] [--count]",
  .summary = N_ ("Turn each line of a text into token ids"),
  .details =
      N_ ("TOKENIZER is a tokenizer file, or a model or folder that has one; its ids are then the model's "
          "rows. Lines end at LF only, and no special tokens are added. FILE may be gzipped, or - for "
          "standard input."),
  .examples = "suture-cli encode t5-small/ corpus.txt\n"
              "suture-cli encode tokenizer.json prompts.txt --pieces\n"
              "suture-cli encode spiece.model corpus.jsonl.gz --count",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
