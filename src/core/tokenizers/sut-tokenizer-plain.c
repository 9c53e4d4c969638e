/* vocab.json with merges.txt, and vocab.txt. They hold the pieces and nothing else; sut-plain-settings.c
 * works out the rest. */
#include "config.h"

#include "core/io/sut-limits.h"
#include "core/io/sut-text.h"
#include "core/tokenizers/sut-plain-settings.h"
#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define VERSION_MARK "#version"

G_STATIC_ASSERT (SUT_MAX_LINES <= SUT_MAX_PIECES);

typedef struct
{
  const char *text, *next, *end;
  gsize length; /* of @text, without its line end */
} Lines;

static Lines
start_lines (GBytes *text)
{
  const char *data = g_bytes_get_size (text) > 0 ? g_bytes_get_data (text, NULL) : "";

  return (Lines){ .next = data, .end = data + g_bytes_get_size (text) };
}

static gboolean
next_line (Lines *self)
{
  const char *stop;

  if (self->next == self->end)
    return FALSE;
  self->text = self->next;
  stop = memchr (self->text, '\n', self->end - self->text);
  self->next = stop != NULL ? stop + 1 : self->end;
  self->length = (stop != NULL ? stop : self->end) - self->text;
  if (self->length > 0 && self->text[self->length - 1] == '\r')
    self->length--;
  /* Text is split at spaces, so those after a piece are an editor's. */
  for (gsize end = self->length; end > 0; end--)
    if (self->text[end - 1] != ' ' && self->text[end - 1] != '\t')
      {
        self->length = end;
        break;
      }
  return TRUE;
}

static void
append_line (GString *out, const char *text, gssize length)
{
  g_string_append_c (g_string_append_len (out, text, length), '\n');
}

/* next_line() leaves spaces at the end only where there is nothing else. */
static gboolean
is_blank (const Lines *line)
{
  return line->length == 0 || line->text[line->length - 1] == ' ' || line->text[line->length - 1] == '\t';
}

static gboolean
is_version_line (const Lines *line)
{
  return line->length >= strlen (VERSION_MARK)
         && memcmp (line->text, VERSION_MARK, strlen (VERSION_MARK)) == 0;
}

static gboolean
read_merges_file (SutTokenizer *self, GError **error)
{
  g_autoptr (GBytes) text = sut_text_decode (self->merges_file, "merges.txt", error);
  SutMerge merge;

  if (text == NULL || !sut_text_check_lines (text, "merges.txt", error))
    return FALSE;
  self->algorithm = SUT_ALGORITHM_BPE;
  self->merges = g_array_new (FALSE, FALSE, sizeof (SutMerge));
  for (Lines line = start_lines (text); next_line (&line);)
    if (!is_blank (&line) && !is_version_line (&line))
      sut_tokenizer_add_merge (
          self, sut_tokenizer_parse_merge_line (self, line.text, line.length, &merge) ? &merge : NULL);
  return TRUE;
}

/* Some readers drop the first line and whatever follows the last line end, unread. */
GBytes *
sut_tokenizer_rewrite_merges_file (SutTokenizer *self, const gint64 *new_ids, GError **error)
{
  g_autoptr (GBytes) text = sut_text_decode (self->merges_file, "merges.txt", error);
  GString *out;
  SutMerge merge;
  Lines first;

  if (text == NULL)
    return NULL;
  out = g_string_new (NULL);
  first = start_lines (text);
  if (next_line (&first) && is_version_line (&first))
    append_line (out, first.text, (gssize) first.length);
  else
    append_line (out, VERSION_MARK ": 0.2", -1);

  for (Lines line = start_lines (text); next_line (&line);)
    if (!is_version_line (&line) && sut_tokenizer_parse_merge_line (self, line.text, line.length, &merge)
        && sut_merge_is_kept (&merge, new_ids))
      append_line (out, line.text, (gssize) line.length);
  return g_string_free_to_bytes (out);
}

static gboolean
vocab_json_read (SutTokenizer *self, GError **error)
{
  g_autoptr (SutJsonDoc) doc = sut_json_parse_file_bytes (self->bytes, self->name, error);
  const SutJson *map = sut_json_doc_get_root (doc);

  if (doc == NULL)
    return FALSE;
  if (!sut_json_is (map, SUT_JSON_OBJECT) || !sut_json_is (sut_json_child (map, 0), SUT_JSON_NUMBER))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s does not map pieces to ids. Choose the model's tokenizer.json instead."),
                     self->name);
  self->algorithm = SUT_ALGORITHM_LOOKUP;
  return sut_tokenizer_read_map (self, map, NULL, error)
         && (self->merges_file == NULL || read_merges_file (self, error));
}

static GBytes *
vocab_json_rewrite (SutTokenizer *self, const SutTokenizerChange *change, const gint64 *new_ids,
                    GError **error)
{
  g_autoptr (SutJsonDoc) doc = sut_json_parse_file_bytes (self->bytes, self->name, error);
  g_autoptr (SutJsonEdit) edit = doc != NULL ? sut_json_edit_new (doc) : NULL;
  gint64 next_id = sut_change_count_kept (change, self);

  if (doc == NULL)
    return NULL;
  sut_tokenizer_rewrite_map (sut_json_doc_get_root (doc), change, new_ids, edit);
  for (guint i = 0; i < change->n_added; i++)
    if (sut_change_find (change, self, new_ids, change->added[i].text) == SUT_NO_ID)
      {
        g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, next_id++);

        sut_json_edit_append (edit, sut_json_doc_get_root (doc), change->added[i].text, id);
      }
  return sut_json_edit_apply (edit);
}

static gboolean
vocab_txt_read (SutTokenizer *self, GError **error)
{
  g_autoptr (GBytes) text = sut_text_decode (self->bytes, self->name, error);
  Lines line;

  if (text == NULL || !sut_text_check_lines (text, self->name, error))
    return FALSE;
  self->algorithm = SUT_ALGORITHM_WORDPIECE;
  /* A piece's line is its id, so blank lines count, except at the end. */
  line = start_lines (text);
  while (line.end > line.next && (line.end[-1] == '\n' || line.end[-1] == '\r'))
    line.end--;
  while (next_line (&line))
    sut_pieces_append (self->pieces, &(SutPiece){ line.text, 0, SUT_PIECE_NORMAL }, (gssize) line.length);
  return sut_pieces_count (self->pieces) > 0
         || sut_fail (error, SUT_ERROR_TRUNCATED, _ ("%s is empty. Copy or download it again."), self->name);
}

static GBytes *
vocab_txt_rewrite (SutTokenizer *self, const SutTokenizerChange *change, const gint64 *new_ids,
                   GError **error)
{
  GString *out = g_string_new (NULL);

  for (gint64 id = 0; id < sut_pieces_count (self->pieces); id++)
    if (new_ids[id] != SUT_NO_ID)
      append_line (out, sut_change_rename (change, sut_pieces_get (self->pieces, id)->text), -1);
  for (guint i = 0; i < change->n_added; i++)
    if (sut_change_find (change, self, new_ids, change->added[i].text) == SUT_NO_ID)
      append_line (out, change->added[i].text, -1);
  return g_string_free_to_bytes (out);
}

const SutTokenizerKind sut_tokenizer_vocab_json = {
  .id = "vocab.json",
  .read = vocab_json_read,
  .rewrite = vocab_json_rewrite,
};

const SutTokenizerKind sut_tokenizer_vocab_txt = {
  .id = "vocab.txt",
  .read = vocab_txt_read,
  .rewrite = vocab_txt_rewrite,
};

SutTokenizer *
sut_tokenizer_read_plain (GBytes *bytes, const char *name, const SutTokenizerContext *context, GError **error)
{
  gboolean is_json = g_str_has_suffix (name, ".json");
  g_autoptr (SutTokenizer) self =
      sut_tokenizer_alloc (is_json ? &sut_tokenizer_vocab_json : &sut_tokenizer_vocab_txt, bytes, name);

  if (is_json && context->merges != NULL)
    self->merges_file = g_bytes_ref (context->merges);
  if (!self->kind->read (self, error))
    return NULL;
  sut_plain_settings_apply (self, context);
  return g_steal_pointer (&self);
}
