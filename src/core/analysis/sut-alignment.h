/* Where each row of a new vocabulary comes from. Every change of vocabulary is one of these, applied to the
 * tensors and the side files. Immutable, so any thread may use it. */
#pragma once

#include "core/io/sut-json-writer.h"
#include "core/model/sut-vocabulary-change.h"

typedef enum
{
  SUT_ROW_KEPT,    /* an old row, in its old place */
  SUT_ROW_MOVED,   /* an old row, in another place */
  SUT_ROW_NEW,     /* a token without an old row */
  SUT_ROW_DROPPED, /* an old token whose row no new one takes */
  SUT_ROW_PADDING, /* a new row without a token */
  SUT_N_ROW_STATUSES,
} SutRowStatus;

/* Read these fields freely. */
typedef struct
{
  SutVocabulary *old;
  SutVocabulary *new;
  gint64 n_rows;   /* new ones, padding included */
  gint64 *sources; /* for each new row its old row, or SUT_NO_ID */
  gint64 *targets; /* for each old row or token its new row, or SUT_NO_ID */
  gint64 counts[SUT_N_ROW_STATUSES];
  GArray *parts; /* nullable, like @part_starts; see sut_alignment_get_parts() */
  guint *part_starts;
} SutAlignment;

typedef struct
{
  const char *const
      *maps;      /* nullable: `NEW=OLD`, the texts of a new piece and of the one whose row it takes */
  gint64 pad_to;  /* rounds the rows up to a multiple of this, unless it is 0 */
  gboolean spell; /* finds the old pieces that spell each new token, for `--init pieces` */
} SutAlignOptions;

/* Whether pieces match by their exact text, as those of two SentencePiece vocabularies do. */
gboolean sut_alignment_goes_by_text (SutVocabulary *old, SutVocabulary *new);
/* Matches pieces by that or by the bytes that they stand for, and special tokens by name or role.
 * @options: (nullable). Returns: (transfer full) */
SutAlignment *sut_alignment_new (SutVocabulary *old, SutVocabulary *new, const SutAlignOptions *options,
                                 GError **error);
/* From @old to what @change makes of it; see sut_tokenizer_copies_change(). @copies: (nullable): of @old, if
 * they are at hand. Returns: (transfer full) */
SutAlignment *sut_alignment_new_for_change (SutVocabulary *old, SutTokenizerCopies *copies,
                                            const SutTokenizerChange *change, const SutAlignOptions *options,
                                            GError **error);
SutAlignment *sut_alignment_ref (SutAlignment *self);
void sut_alignment_unref (SutAlignment *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutAlignment, sut_alignment_unref)

/* Of the new row @row; never SUT_ROW_DROPPED. */
SutRowStatus sut_alignment_get_status (SutAlignment *self, gint64 row);
/* Returns: (transfer none): the @count old rows that spell the new token of @row, if it has no row of its own
 * and they were asked for. */
const gint64 *sut_alignment_get_parts (SutAlignment *self, gint64 row, guint *count);
/* Returns: the new row of the old row @row, which may be anything, or SUT_NO_ID. */
gint64 sut_alignment_get_target (SutAlignment *self, gint64 row);
/* Whether @row is an old token that no new row takes. */
gboolean sut_alignment_is_dropped (SutAlignment *self, gint64 row);

/* Writes `old`, `new`, `counts` and `rows` into the object that @writer has open. */
void sut_alignment_write_json (SutAlignment *self, SutJsonWriter *writer);

/* "kept", "moved", ...: for JSON and style classes. */
const char *sut_row_status_get_id (SutRowStatus status);
/* The same for people, translated. */
const char *sut_row_status_get_title (SutRowStatus status);
