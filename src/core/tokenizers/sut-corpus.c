/* Workers take turns at the reader, and each counts its blocks into a table of its own. Nothing in the result
 * depends on which of them got which block. */
#include "config.h"

#include "core/tokenizers/sut-corpus.h"

#include "core/io/sut-workers.h"
#include "core/tokenizers/sut-line-reader.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_SAMPLES 4000
#define MAX_SAMPLE_SIZE 2000
#define TEXT_KEY "text"

typedef struct
{
  gint64 line;
  char *text;
} Sample;

typedef struct
{
  const char *path;
  SutEncoder *encoder;
  gboolean is_json;

  GMutex lock; /* over all that follows */
  SutLineReader *reader;
  gboolean stopped;
  gint64 n_lines;
  SutCorpusCounts *total;
  gint64 n_damaged, n_without_key;
  GArray *samples; /* of Sample: the texts whose line is a multiple of @stride */
  gint64 stride;
} Counting;

typedef struct
{
  Counting *shared;
  gint64 line, stride;
  gint64 *counts;
  GArray *ids;
  gint64 n_texts, n_damaged, n_without_key;
} Worker;

static void
clear_sample (gpointer data)
{
  g_free (((Sample *) data)->text);
}

static void
add_sample (Worker *self, const char *text, gsize length)
{
  Counting *shared = self->shared;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&shared->lock);
  Sample sample = { self->line };

  if (self->line % shared->stride != 0)
    return;
  while (length > MAX_SAMPLE_SIZE || (length > 0 && (text[length] & 0xC0) == 0x80))
    length = MIN (length - 1, MAX_SAMPLE_SIZE);
  sample.text = g_utf8_make_valid (text, (gssize) length);
  g_array_append_val (shared->samples, sample);

  while (shared->samples->len > MAX_SAMPLES)
    {
      shared->stride *= 2;
      for (guint i = shared->samples->len; i-- > 0;)
        if (g_array_index (shared->samples, Sample, i).line % shared->stride != 0)
          g_array_remove_index_fast (shared->samples, i);
    }
  self->stride = shared->stride;
}

static gboolean
count_text (Worker *self, const char *text, gsize length, gboolean may_sample, GError **error)
{
  if (length == 0)
    return TRUE;
  if (!sut_encoder_encode (self->shared->encoder, text, (gssize) length, g_array_set_size (self->ids, 0),
                           error))
    return FALSE;
  for (guint i = 0; i < self->ids->len; i++)
    self->counts[g_array_index (self->ids, gint64, i)]++;
  self->n_texts++;
  if (may_sample && self->line % self->stride == 0)
    add_sample (self, text, length);
  return TRUE;
}

/* Counts every string in @node. @longest is set to the longest, which stands for the line in the sample. */
static gboolean
count_strings (Worker *self, const SutJson *node, const SutJson **longest, GError **error)
{
  for (guint i = 0; i < sut_json_count (node); i++)
    if (!count_strings (self, sut_json_child (node, i), longest, error))
      return FALSE;
  if (node->type != SUT_JSON_STRING)
    return TRUE;
  if (node->length > (*longest != NULL ? (*longest)->length : 0))
    *longest = node;
  return count_text (self, node->text, node->length, FALSE, error);
}

/* Returns: (transfer full) (nullable): valid as long as @line is. */
static SutJsonDoc *
parse_line (const char *line, gsize length)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (line, length);

  return sut_json_parse (bytes, "", NULL);
}

static gboolean
count_json (Worker *self, const char *line, gsize length, GError **error)
{
  g_autoptr (SutJsonDoc) doc = parse_line (line, length);
  const SutJson *root = sut_json_doc_get_root (doc), *text = sut_json_member (root, TEXT_KEY);
  const SutJson *longest = NULL;

  if (doc == NULL)
    {
      g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, self->line + 1);

      return sut_fail (
          error, SUT_ERROR_DAMAGED,
          _ ("Line %s of %s is not a whole JSON value. Save the corpus with one value a line, or as "
             "plain text."),
          number, self->shared->path);
    }
  self->n_without_key += text == NULL;
  if (!count_strings (self, text != NULL ? text : root, &longest, error))
    return FALSE;
  if (longest != NULL && self->line % self->stride == 0)
    add_sample (self, longest->text, longest->length);
  return TRUE;
}

static gboolean
count_block (Worker *self, const GString *block, GError **error)
{
  const char *line;
  gsize length;

  for (gsize offset = 0; sut_block_next_line (block, &offset, &line, &length); self->line++)
    {
      length -= length > 0 && line[length - 1] == '\r';
      if (self->shared->is_json)
        {
          if (strspn (line, " \t") < length && !count_json (self, line, length, error))
            return FALSE;
          continue;
        }
      self->n_damaged += !g_utf8_validate_len (line, length, NULL) && memchr (line, 0, length) == NULL;
      if (!count_text (self, line, length, TRUE, error))
        return FALSE;
    }
  return TRUE;
}

/* Leaves @block empty when there is nothing more to do. */
static gboolean
take_block (Worker *self, GString *block, GError **error)
{
  Counting *shared = self->shared;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&shared->lock);
  const char *line;
  gsize length;

  g_string_truncate (block, 0);
  if (!shared->stopped && !sut_line_reader_read (shared->reader, !shared->is_json, block, error))
    {
      shared->stopped = TRUE;
      return FALSE;
    }
  self->line = shared->n_lines;
  self->stride = shared->stride;
  for (gsize offset = 0; sut_block_next_line (block, &offset, &line, &length);)
    shared->n_lines++;
  return TRUE;
}

static void
hand_in (const Worker *self)
{
  Counting *shared = self->shared;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&shared->lock);

  shared->stopped = TRUE;
  for (gint64 id = 0; id < shared->total->n_ids; id++)
    {
      shared->total->counts[id] += self->counts[id];
      shared->total->n_tokens += self->counts[id];
    }
  shared->total->n_texts += self->n_texts;
  shared->n_damaged += self->n_damaged;
  shared->n_without_key += self->n_without_key;
}

static gboolean
work (gint64 index, int worker, gpointer data, GError **error)
{
  Counting *shared = data;
  g_autofree gint64 *counts = g_new0 (gint64, sut_encoder_count_ids (shared->encoder));
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GString) block = g_string_new (NULL);
  Worker self = { shared, .counts = counts, .ids = ids };
  gboolean ok;

  do
    ok = take_block (&self, block, error) && count_block (&self, block, error);
  while (ok && block->len > 0);
  hand_in (&self);
  return ok;
}

/* By its name, or by a first line that is an object. */
static gboolean
is_json_lines (const char *path, const GString *head)
{
  const char *line = head->str + strspn (head->str, " \t\r\n");
  gsize length = strcspn (line, "\n");
  g_autoptr (SutJsonDoc) doc = line[0] == '{' ? parse_line (line, length) : NULL;

  return doc != NULL || (line[length] == 0 && g_str_has_prefix (line, "{\""))
         || g_regex_match_simple ("\\.(jsonl?|ndjson)(\\.gz)?$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static int
compare_samples (gconstpointer a, gconstpointer b)
{
  const Sample *first = a, *second = b;

  return (first->line > second->line) - (first->line < second->line);
}

static void
finish (Counting *self)
{
  SutNotes *notes = self->total->notes;

  g_array_sort (self->samples, compare_samples);
  for (guint i = 0; i < self->samples->len; i++)
    g_ptr_array_add (self->total->sample, g_steal_pointer (&g_array_index (self->samples, Sample, i).text));

  if (self->is_json)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   self->n_without_key > 0
                       ? _ ("%s is read as JSON Lines. Where a line has no “text”, all of its strings count.")
                       : _ ("%s is read as JSON Lines, of which “text” counts."),
                   self->path);
  if (self->n_damaged > 0)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        g_dngettext (
            GETTEXT_PACKAGE,
            "%lu line of %s is not UTF-8, so some of its characters were not counted. Save it as UTF-8.",
            "%lu lines of %s are not UTF-8, so some of their characters were not counted. Save it as UTF-8.",
            self->n_damaged),
        (gulong) self->n_damaged, self->path);
}

SutCorpusCounts *
sut_corpus_count (const char *path, SutEncoder *encoder, SutJob *job, GError **error)
{
  g_autoptr (SutCorpusCounts) self = g_atomic_rc_box_new0 (SutCorpusCounts);
  g_autoptr (SutLineReader) reader = sut_line_reader_open (path, job, error);
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (Sample));
  Counting counting = { path, encoder, .reader = reader, .total = self, .samples = samples, .stride = 1 };
  gboolean ok;

  self->n_ids = sut_encoder_count_ids (encoder);
  self->counts = g_new0 (gint64, self->n_ids);
  self->sample = g_ptr_array_new_with_free_func (g_free);
  self->notes = sut_notes_new ();
  if (reader == NULL)
    return NULL;

  g_array_set_clear_func (samples, clear_sample);
  counting.is_json = is_json_lines (path, sut_line_reader_peek (reader));
  g_mutex_init (&counting.lock);
  ok = sut_workers_run (sut_workers_count (), work, &counting, job, error);
  g_mutex_clear (&counting.lock);
  if (!ok)
    return NULL;
  if (self->n_tokens == 0)
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("%s holds no text. Choose a corpus with some."), path);

  finish (&counting);
  return g_steal_pointer (&self);
}

SutCorpusCounts *
sut_corpus_counts_ref (SutCorpusCounts *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_counts (gpointer data)
{
  SutCorpusCounts *self = data;

  g_free (self->counts);
  g_ptr_array_unref (self->sample);
  g_ptr_array_unref (self->notes);
}

void
sut_corpus_counts_unref (SutCorpusCounts *self)
{
  g_atomic_rc_box_release_full (self, clear_counts);
}
