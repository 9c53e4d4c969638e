/* One side of the Vocabulary view: a vocabulary's rows, and what becomes of each. Made on a thread, and
 * immutable from then on. */
#pragma once

#include "core/analysis/sut-alignment.h"
#include "core/tokenizers/sut-encoder.h"

#define SUT_NO_STATUS SUT_N_ROW_STATUSES

typedef enum
{
  SUT_KIND_NORMAL,
  SUT_KIND_SPECIAL,
  SUT_KIND_SENTINEL,
  SUT_KIND_ADDED,
  SUT_KIND_BYTE,
  SUT_KIND_UNUSED,
  SUT_KIND_SPARE, /* a row without a token */
  SUT_N_KINDS,
} SutPieceKind;

typedef struct
{
  gint32 partner; /* its row on the other side, or SUT_NO_ID */
  guint8 status;  /* SutRowStatus, or SUT_NO_STATUS if there is no other side */
  guint8 kind;    /* SutPieceKind */
  guint8 script;  /* GUnicodeScript */
} SutSheetRow;

#define SUT_N_SCRIPTS 256
#define SUT_N_SHEET_BINS 240

/* Read these fields freely. */
typedef struct
{
  SutVocabulary *vocabulary;
  gboolean is_new;
  guint n_rows;
  SutSheetRow *rows;
  guint kinds[SUT_N_KINDS];
  guint scripts[SUT_N_SCRIPTS];
  guint n_bins; /* equal runs of rows, each with its count of every status */
  guint bins[SUT_N_SHEET_BINS][SUT_NO_STATUS + 1];

  SutTensor *table; /* nullable: the embedding */
  int axis;
  double range; /* most values of @table lie within this of zero */

  GMutex lock; /* private, as is the rest */
  SutEncoder *encoder;
} SutPieceSheet;

/* Which rows to list. An empty set lets everything pass. */
typedef struct
{
  guint statuses, kinds; /* a bit for each */
  guint8 scripts[SUT_N_SCRIPTS];
} SutPieceFilter;

/* Blocks. @alignment: (nullable): has @vocabulary on the side that @is_new says.
 * @table: (nullable): a matrix with the rows along @axis. Returns: (transfer full) */
SutPieceSheet *sut_piece_sheet_new (SutVocabulary *vocabulary, SutAlignment *alignment, gboolean is_new,
                                    SutTensor *table, int axis);
SutPieceSheet *sut_piece_sheet_ref (SutPieceSheet *self);
void sut_piece_sheet_unref (SutPieceSheet *self);

/* Returns: (transfer none) (nullable) */
const SutPiece *sut_piece_sheet_get_piece (SutPieceSheet *self, gint64 row);
gboolean sut_piece_sheet_has_values (SutPieceSheet *self, gint64 row);
/* Returns: (transfer full): the piece with white space and bytes made visible; empty without one. */
char *sut_piece_sheet_dup_text (SutPieceSheet *self, gint64 row);
/* Returns: (transfer full) (nullable): what a byte-level piece stands for, where that is hard to tell. */
char *sut_piece_sheet_dup_gloss (SutPieceSheet *self, gint64 row);
/* Returns: (transfer full) (nullable): NULL if the tokenizer has no scores. */
char *sut_piece_sheet_dup_score (SutPieceSheet *self, gint64 row);
const char *sut_piece_kind_get_title (SutPieceKind kind);

/* These block. */

/* Statuses that this side cannot have are ignored. @query is an id, or part of a piece or of its text, in any
 * case. Returns: (transfer full): of guint, ascending. */
GArray *sut_piece_sheet_filter (SutPieceSheet *self, const SutPieceFilter *filter, const char *query,
                                SutJob *job, GError **error);
/* Reads up to @count leading values of a row that has some. Returns: how many, or 0 if that fails. */
guint sut_piece_sheet_read (SutPieceSheet *self, gint64 row, float *values, guint count);
/* Returns: (transfer full): the rows of @text, as gint64. */
GArray *sut_piece_sheet_encode (SutPieceSheet *self, const char *text, GError **error);
