/* Reading and changing the bindings of a gin file as text. Nothing is evaluated, no `include` is followed,
 * and every other byte stays as it is. A binding is named by the end of its name, without a scope:
 * `T5Config.vocab_size`. The last one wins, and a value that is a macro stands for the macro's. */
#pragma once

#include "core/model/sut-side-file.h"

#define SUT_GIN_FILE_NAME "config.gin"
#define SUT_GIN_SIZE "T5Config.vocab_size"
#define SUT_GIN_TOKENIZER "SentencePieceVocabulary.sentencepiece_model_file"
#define SUT_GIN_EXTRA_IDS "SentencePieceVocabulary.extra_ids"

/* Returns: (transfer full): the text of @file. */
GString *sut_gin_load (SutSideFile *file, GError **error);

/* Returns: (transfer full) (nullable): the whole name as the file spells it, scope included. */
char *sut_gin_dup_name (const GString *gin, const char *name);
/* Returns: (transfer full) (nullable): NULL unless it is bound to one plain string. */
char *sut_gin_dup_string (const GString *gin, const char *name);
/* Returns: FALSE, with @value untouched, unless it is bound to an integer. */
gboolean sut_gin_get_int (const GString *gin, const char *name, gint64 *value);

/* Replaces the value by the literal @value, and so that of any other binding of @name that was the same.
 * Returns: FALSE if it is not bound. */
gboolean sut_gin_set (GString *gin, const char *name, const char *value);
