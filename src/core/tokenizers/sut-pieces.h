/* Pieces by id, and ids by text. */
#pragma once

#include "core/io/sut-json.h"

#define SUT_NO_ID ((gint64) -1)
/* U+2581, with which SentencePiece spells a space. */
#define SUT_METASPACE "\xe2\x96\x81"
#define SUT_SPELT_NUL "\xc0\x80"

/* The first six have SentencePiece's numbers. */
typedef enum
{
  SUT_PIECE_NORMAL = 1,
  SUT_PIECE_UNKNOWN,
  SUT_PIECE_CONTROL,
  SUT_PIECE_USER_DEFINED,
  SUT_PIECE_UNUSED,
  SUT_PIECE_BYTE,
  SUT_PIECE_ADDED, /* comes after the tokenizer's own pieces */
} SutPieceType;

/* What Hugging Face files say about an added token. */
typedef enum
{
  SUT_PIECE_LISTED = 1 << 0, /* it is one: it is cut out of the text before anything else happens */
  SUT_PIECE_SPECIAL = 1 << 1,
  SUT_PIECE_NORMALIZED = 1 << 2,
  SUT_PIECE_LSTRIP = 1 << 3,
  SUT_PIECE_RSTRIP = 1 << 4,
  SUT_PIECE_SINGLE_WORD = 1 << 5,
} SutPieceFlags;

typedef struct
{
  const char *text; /* NULL for an id that is skipped. A NUL in it is spelt C0 80. */
  float score;
  guint8 type;  /* SutPieceType */
  guint8 flags; /* SutPieceFlags */
} SutPiece;

typedef struct _SutPieces SutPieces;

SutPieces *sut_pieces_new (void);
/* Only pieces that nobody changes any more may be shared. */
SutPieces *sut_pieces_ref (SutPieces *self);
void sut_pieces_unref (SutPieces *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutPieces, sut_pieces_unref)

/* Makes room for @count pieces in all, which saves time. */
void sut_pieces_reserve (SutPieces *self, gint64 count);
/* Gives @id, which is free and below SUT_MAX_PIECES, to a copy of @piece, whose text has @length bytes (or
 * -1). Returns: FALSE if another piece has that text; @id is then the one that is found. */
gboolean sut_pieces_put (SutPieces *self, gint64 id, const SutPiece *piece, gssize length);
/* The same for the next id. */
gboolean sut_pieces_append (SutPieces *self, const SutPiece *piece, gssize length);
/* A faster way to fill new pieces: stage them all, with texts that hold no NUL, and then index them.
 * The second returns: FALSE if two have the same text. */
void sut_pieces_stage (SutPieces *self, const SutPiece *piece, gsize length);
gboolean sut_pieces_index_staged (SutPieces *self);
void sut_pieces_set_flags (SutPieces *self, gint64 id, SutPieceFlags flags);
void sut_pieces_set_type (SutPieces *self, gint64 id, SutPieceType type);

/* The highest id plus one. */
gint64 sut_pieces_count (const SutPieces *self);
/* Returns: (transfer none) (nullable): valid until a piece is added. @id may be anything. */
const SutPiece *sut_pieces_get (const SutPieces *self, gint64 id);
/* Returns: the id, or SUT_NO_ID. */
gint64 sut_pieces_find (const SutPieces *self, const char *text);
/* The same for @length bytes, which may hold a NUL. */
gint64 sut_pieces_find_bytes (const SutPieces *self, const char *text, gsize length);
/* Returns: (transfer full): sut_pieces_find() for each id of @wanted, and faster than one by one. */
gint64 *sut_pieces_find_all (const SutPieces *self, const SutPieces *wanted);
/* Returns: the first id of that type, or SUT_NO_ID. */
gint64 sut_pieces_find_type (const SutPieces *self, SutPieceType type);

/* Returns: k for T5's `<extra_id_k>` or `▁<extra_id_k>`, else -1. */
int sut_piece_get_sentinel (const SutPiece *self);
/* Returns: the byte of a text like `<0x0A>`, else -1. */
int sut_piece_get_byte (const SutPiece *self);
/* Returns: (transfer full): the text with its white space and control characters made visible. */
char *sut_piece_dup_visible_text (const SutPiece *self);

/* The flags of an added token's JSON object. */
SutPieceFlags sut_piece_flags_from_json (const SutJson *token);
/* Returns: (transfer full): that object, with an `id` unless @id is SUT_NO_ID. */
char *sut_piece_to_json (const SutPiece *self, gint64 id);
