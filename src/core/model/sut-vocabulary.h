/* A model's vocabulary: its tokenizer's pieces laid out as the rows of its tables. Four numbers may all
 * differ. T5 has 32000 pieces, 32100 tokens with its sentinels, 32128 rows with padding, and a `vocab_size`
 * that should be the rows. Immutable, so any thread may use it. */
#pragma once

#include "core/model/sut-model.h"
#include "core/model/sut-token-roles.h"

/* How a vocabulary came to be. */
typedef enum
{
  SUT_VOCABULARY_READ,
  SUT_VOCABULARY_LAID_OUT, /* another SentencePiece model, in the layout of the old one */
  SUT_VOCABULARY_ADOPTED,  /* another tokenizer, with its own files */
  SUT_VOCABULARY_CHANGED,  /* the old one, with tokens dropped, added or renamed */
} SutVocabularyOrigin;

/* Read these fields freely. */
typedef struct
{
  SutTokenizer *tokenizer; /* the SentencePiece model, where there is also a tokenizer.json */
  SutSideFile *file;       /* that it was read from */
  const SutTokenLayout *layout;
  SutPieces *tokens;    /* by row */
  gint64 n_rows;        /* of the model's tables; 0 if there is no model, or none was found in it */
  gint64 declared_size; /* `vocab_size`, or 0 */
  GArray *named_rows;   /* of gint64: the tokens that side files cannot do without */
  gboolean is_bare;     /* it is one tokenizer file, which says nothing of a layout */

  SutVocabularyOrigin origin;
  gint64 n_adopted;          /* if it is adopted, the tokens of its own; those of the old vocabulary follow */
  GPtrArray *files;          /* of SutSideFile: those that it was read from, or that a step is to write */
  SutTokenizer *json;        /* nullable: the tokenizer.json, if that is not @tokenizer */
  char *model_type;          /* nullable: of config.json */
  GArray *id_rows;           /* of gint64: those of @named_rows that the configuration names by their ids */
  gint64 roles[SUT_N_ROLES]; /* rows, or SUT_NO_ID */
} SutVocabulary;

/* Whether it has a file that may hold a vocabulary. Reads nothing. */
gboolean sut_model_has_vocabulary (SutModel *model);

/* Reads the model's side files. Fails with SUT_ERROR_NOT_FOUND if it has no tokenizer, and with
 * SUT_ERROR_MISMATCH if they disagree about a row. Returns: (transfer full) */
SutVocabulary *sut_vocabulary_new_for_model (SutModel *model, GError **error);
/* Whether @path is a tokenizer file, or a folder with a tokenizer and no weights. */
gboolean sut_vocabulary_path_is_tokenizer (const char *path);
/* Opens either of those, or a model. Returns: (transfer full) */
SutVocabulary *sut_vocabulary_open (const char *path, SutJob *job, GError **error);

/* The vocabulary that the model of @old has once it takes the tokenizer of @source. From one SentencePiece
 * vocabulary to another, that is the new pieces in the old layout, then the sentinels and the added and
 * special tokens that they lack. Otherwise it is sut_vocabulary_new_adopted(). Returns: (transfer full) */
SutVocabulary *sut_vocabulary_new_successor (SutVocabulary *old, SutVocabulary *source, GError **error);
/* The tokens of @source as they are, then the sentinels and those special tokens of @old that its
 * configuration names and no new one replaces. Returns: (transfer full) */
SutVocabulary *sut_vocabulary_new_adopted (SutVocabulary *old, SutVocabulary *source, GError **error);

SutVocabulary *sut_vocabulary_ref (SutVocabulary *self);
void sut_vocabulary_unref (SutVocabulary *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutVocabulary, sut_vocabulary_unref)

/* Returns: the row of the token that is spelt like @piece, or SUT_NO_ID. Sentinels go by their number. */
gint64 sut_vocabulary_find_like (SutVocabulary *self, const SutPiece *piece);
/* `extra_ids`: the sentinels that follow the pieces, which are none if the model file has its own. */
int sut_vocabulary_count_appended_sentinels (SutVocabulary *self);
/* Whether @row has a token and lies inside the tables. */
gboolean sut_vocabulary_has_row (SutVocabulary *self, gint64 row);

/* Returns: the row of the token that a user calls @text, or SUT_NO_ID with @error. */
gint64 sut_vocabulary_find_text (SutVocabulary *self, const char *text, GError **error);
/* Fails unless @text could be a further token. */
gboolean sut_vocabulary_check_new_text (SutVocabulary *self, const char *text, GError **error);
/* Whether the token of @row stands for no text. @row may be anything, here and below. */
gboolean sut_vocabulary_is_special (SutVocabulary *self, gint64 row);
/* Sets @bytes to the text that it stands for. Returns: FALSE if there is none. */
gboolean sut_vocabulary_get_bytes (SutVocabulary *self, gint64 row, GString *bytes);
/* Returns: the row that must not move, or SUT_NO_ID: RoBERTa and its kin number positions from the padding
 * id. */
gint64 sut_vocabulary_get_fixed_row (SutVocabulary *self);
/* Whether it has any of the files that transformers reads besides a tokenizer's own. */
gboolean sut_vocabulary_is_for_transformers (SutVocabulary *self);
/* Fails for a vocabulary that Suture only reads. */
gboolean sut_vocabulary_check_editable (SutVocabulary *self, GError **error);
/* Every row that has a token or lies inside the tables is below this. */
gint64 sut_vocabulary_get_extent (SutVocabulary *self);
/* Returns: (transfer none) (nullable): the one of its files that is called @name. */
SutSideFile *sut_vocabulary_get_file (SutVocabulary *self, const char *name);

/* For whoever is still building it: replaces or adds the file @name, or removes it if @bytes is NULL. */
void sut_vocabulary_set_file (SutVocabulary *self, const char *name, GBytes *bytes);
/* For sut-vocabulary-read.c. Takes references; the tokens are left to the caller. */
SutVocabulary *sut_vocabulary_alloc (SutTokenizer *tokenizer, SutSideFile *file,
                                     const SutTokenLayout *layout);
