#include "config.h"

#include "core/analysis/sut-id-list.h"
#include "core/analysis/sut-script.h"
#include "core/analysis/sut-trim.h"
#include "core/analysis/sut-usage.h"
#include "core/model/sut-vocabulary-change.h"

#include <glib/gi18n-lib.h>

/* What the user said of a row. */
typedef enum
{
  WISH_NONE,
  WISH_KEEP,
  WISH_DROP,
} Wish;

struct _SutTrim
{
  SutVocabulary *vocabulary;
  SutTokenizerCopies *copies;
  gint64 extent;
  guint8 *listed; /* by row: it stays whatever the corpus says */
  guint8 *wishes; /* by row */
  SutNotes *notes;

  /* NULL without a corpus; the second also without a tokenizer.json beside the tokenizer. */
  SutCorpusCounts *counts, *json_counts;
  SutRespelling *respelling;
  GArray *ranking; /* of gint64: the ordinary rows that the corpus uses, the most frequent first */
};

SutTrim *
sut_trim_ref (SutTrim *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_trim (gpointer data)
{
  SutTrim *self = data;

  sut_vocabulary_unref (self->vocabulary);
  g_clear_pointer (&self->copies, sut_tokenizer_copies_free);
  g_free (self->listed);
  g_free (self->wishes);
  g_ptr_array_unref (self->notes);
  g_clear_pointer (&self->counts, sut_corpus_counts_unref);
  g_clear_pointer (&self->json_counts, sut_corpus_counts_unref);
  g_clear_pointer (&self->respelling, sut_respelling_free);
  g_array_unref (self->ranking);
}

void
sut_trim_unref (SutTrim *self)
{
  g_atomic_rc_box_release_full (self, clear_trim);
}

static gboolean
has_any (const char *const *list)
{
  return list != NULL && list[0] != NULL;
}

static gboolean
set_wish (SutTrim *self, gint64 row, Wish wish, const guint8 *said, const char *text, GError **error)
{
  if (wish == WISH_DROP && said[row] == WISH_KEEP)
    return sut_fail (error, SUT_ERROR_USAGE, _ ("“%s” is both kept and dropped. Leave out one of the two."),
                     text);
  self->wishes[row] = wish;
  return TRUE;
}

static gboolean
wish_scripts (SutTrim *self, const char *const *names, Wish wish, GError **error)
{
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      GUnicodeScript script;

      if (!sut_script_parse (names[i], &script, error))
        return FALSE;
      for (gint64 row = 0; row < self->extent; row++)
        if (sut_script_of_row (self->vocabulary, row) == script
            && !set_wish (self, row, wish, self->wishes, names[i], error))
          return FALSE;
    }
  return TRUE;
}

/* @said has the wishes that name a piece, which overrule those for scripts but not each other. */
static gboolean
wish_pieces (SutTrim *self, const char *const *texts, Wish wish, guint8 *said, GError **error)
{
  for (guint i = 0; texts != NULL && texts[i] != NULL; i++)
    {
      gint64 row = sut_vocabulary_find_text (self->vocabulary, texts[i], error);

      if (row == SUT_NO_ID || !set_wish (self, row, wish, said, texts[i], error))
        return FALSE;
      said[row] = wish;
    }
  return TRUE;
}

static gboolean
read_wishes (SutTrim *self, const SutTrimOptions *options, GError **error)
{
  g_autofree guint8 *said = g_malloc0 (self->extent);

  return wish_scripts (self, options->keep_scripts, WISH_KEEP, error)
         && wish_scripts (self, options->drop_scripts, WISH_DROP, error)
         && wish_pieces (self, options->keep, WISH_KEEP, said, error)
         && wish_pieces (self, options->drop, WISH_DROP, said, error);
}

static void
list_without_files (SutTrim *self, const SutTrimOptions *options)
{
  gboolean only_scripts = has_any (options->keep_scripts) && !has_any (options->drop_scripts);

  for (gint64 row = 0; row < self->extent; row++)
    self->listed[row] = !only_scripts || sut_script_of_row (self->vocabulary, row) == G_UNICODE_SCRIPT_COMMON;
}

static int
compare_frequency (gconstpointer a, gconstpointer b, gpointer data)
{
  const gint64 *counts = data;
  gint64 x = *(const gint64 *) a, y = *(const gint64 *) b;

  return counts[x] != counts[y] ? (counts[x] < counts[y] ? 1 : -1) : (x > y) - (x < y);
}

static void
rank (SutTrim *self)
{
  for (gint64 row = 0; row < self->extent; row++)
    {
      const SutPiece *token = sut_pieces_get (self->vocabulary->tokens, row);

      if (sut_usage_get (self->counts, row) > 0 && token != NULL && token->type == SUT_PIECE_NORMAL
          && token->flags == 0)
        g_array_append_val (self->ranking, row);
    }
  g_array_sort_with_data (self->ranking, compare_frequency, self->counts->counts);
}

/* Returns: (transfer full): for each row, whether it stays. */
static guint8 *
choose (SutTrim *self, gint64 top)
{
  guint8 *keep = g_memdup2 (self->listed, self->extent);

  for (guint i = 0; i < self->ranking->len && (top == SUT_TRIM_ALL || i < top); i++)
    keep[g_array_index (self->ranking, gint64, i)] = TRUE;
  for (gint64 row = 0; row < self->extent; row++)
    if (self->wishes[row] != WISH_NONE)
      keep[row] = self->wishes[row] == WISH_KEEP;
    else if (top == SUT_TRIM_ALL)
      keep[row] |= sut_usage_get (self->json_counts, row) > 0;
  sut_tokenizer_copies_keep_required (self->copies, keep);
  return keep;
}

/* The two files split a few texts differently, and transformers takes the second. */
static gboolean
count_with_json (SutTrim *self, const char *path, SutJob *job, GError **error)
{
  g_autoptr (GError) failure = NULL;

  self->json_counts = sut_usage_count (self->vocabulary, self->vocabulary->json, path, job, &failure);
  if (g_error_matches (failure, SUT_ERROR, SUT_ERROR_UNSUPPORTED))
    sut_notes_add (self->notes, SUT_NOTE_WARNING, _ ("The corpus is counted with %s alone. %s"),
                   self->vocabulary->file->name, failure->message);
  else if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return TRUE;
}

static gboolean
read_corpus (SutTrim *self, const SutTrimOptions *options, SutJob *job, GError **error)
{
  SutVocabulary *vocabulary = self->vocabulary;
  g_autofree guint8 *most = NULL;

  self->counts = sut_usage_count (vocabulary, vocabulary->tokenizer, options->corpus, job, error);
  if (self->counts == NULL
      || (vocabulary->json != NULL && !options->has_top
          && !count_with_json (self, options->corpus, job, error)))
    return FALSE;
  sut_notes_extend (self->notes, self->counts->notes);
  if (vocabulary->tokenizer->assumed != NULL)
    sut_notes_add (self->notes, SUT_NOTE_WARNING, "%s", vocabulary->tokenizer->assumed);
  rank (self);
  most = choose (self, SUT_TRIM_ALL);
  self->respelling = sut_respelling_new (vocabulary, self->counts, most);
  return TRUE;
}

SutTrim *
sut_trim_new (SutVocabulary *vocabulary, const SutTrimOptions *options, SutJob *job, GError **error)
{
  g_autoptr (SutTrim) self = g_atomic_rc_box_new0 (SutTrim);

  self->vocabulary = sut_vocabulary_ref (vocabulary);
  self->extent = sut_vocabulary_get_extent (vocabulary);
  self->listed = g_malloc0 (self->extent);
  self->wishes = g_malloc0 (self->extent);
  self->notes = sut_notes_new ();
  self->ranking = g_array_new (FALSE, FALSE, sizeof (gint64));

  if ((self->copies = sut_tokenizer_copies_new (vocabulary, error)) == NULL
      || !read_wishes (self, options, error))
    return NULL;
  if (options->ids == NULL && options->corpus == NULL)
    list_without_files (self, options);
  if (options->ids != NULL
      && !sut_id_list_read (options->ids, self->listed, self->extent, self->notes, job, error))
    return NULL;
  if (options->corpus != NULL && !read_corpus (self, options, job, error))
    return NULL;
  return g_steal_pointer (&self);
}

gint64
sut_trim_count_used (SutTrim *self)
{
  return self->ranking->len;
}

static SutTrimEstimate
estimate (SutTrim *self, const guint8 *keep)
{
  gint64 n_rows = self->vocabulary->n_rows > 0 ? self->vocabulary->n_rows : self->extent, covered = 0;
  SutTrimEstimate result = { 0, 1, 1 };

  for (gint64 row = 0; row < self->extent; row++)
    if (keep[row])
      {
        result.n_rows += row < n_rows;
        covered += sut_usage_get (self->counts, row);
      }
  if (self->counts != NULL && self->counts->n_tokens > 0)
    {
      result.coverage = (double) covered / (double) self->counts->n_tokens;
      result.growth +=
          (double) sut_respelling_count_gain (self->respelling, keep) / (double) self->counts->n_tokens;
    }
  return result;
}

SutTrimEstimate
sut_trim_estimate (SutTrim *self, gint64 top)
{
  g_autofree guint8 *keep = choose (self, top);

  return estimate (self, keep);
}

static void
note_corpus (SutTrim *self, const guint8 *keep, gint64 top, SutNotes *notes)
{
  SutTrimEstimate result = estimate (self, keep);

  sut_notes_add (notes, SUT_NOTE_INFO,
                 _ ("Counted with %s: texts: %lld; tokens: %lld; ordinary pieces used: %u."),
                 self->vocabulary->file->name, (long long) self->counts->n_texts,
                 (long long) self->counts->n_tokens, self->ranking->len);
  if (result.coverage < 1)
    sut_notes_add (
        notes, SUT_NOTE_INFO,
        _ ("The kept pieces cover %.2f%% of the corpus's tokens, and it gets about %.1f%% longer."),
        result.coverage * 100, (result.growth - 1) * 100);
  if (top > self->ranking->len)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The corpus uses fewer pieces than --top asks for, and no others are kept for it."));
}

static void
note_overruled (SutTrim *self, const guint8 *keep, SutNotes *notes)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  g_autofree char *names = NULL;

  for (gint64 row = 0; row < self->extent; row++)
    if (keep[row] && self->wishes[row] == WISH_DROP && sut_pieces_get (self->vocabulary->tokens, row) != NULL)
      g_ptr_array_add (texts, (gpointer) sut_pieces_get (self->vocabulary->tokens, row)->text);
  names = sut_notes_list_names (texts);
  if (texts->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Not dropped, since the tokenizer or the model cannot do without them: %s."), names);
}

SutAlignment *
sut_trim_align (SutTrim *self, gint64 top, gint64 pad_to, SutNotes *notes, GError **error)
{
  g_autofree guint8 *keep = choose (self, top);

  if (notes != NULL)
    {
      sut_notes_extend (notes, self->notes);
      if (self->counts != NULL)
        note_corpus (self, keep, top, notes);
      note_overruled (self, keep, notes);
    }
  return sut_alignment_new_for_change (self->vocabulary, self->copies, &(SutTokenizerChange){ .keep = keep },
                                       &(SutAlignOptions){ .pad_to = pad_to }, error);
}
