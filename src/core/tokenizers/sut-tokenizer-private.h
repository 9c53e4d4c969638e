/* What the kinds of tokenizer file share. */
#pragma once

#include "core/io/sut-json-edit.h"
#include "core/tokenizers/sut-tokenizer.h"

/* Returns: (transfer full): a tokenizer without pieces. @bytes: (nullable) */
SutTokenizer *sut_tokenizer_alloc (const SutTokenizerKind *kind, GBytes *bytes, const char *name);

/* Reads `{text: id, ...}`. @unknown: (nullable): the text of the piece for unknown text. */
gboolean sut_tokenizer_read_map (SutTokenizer *self, const SutJson *vocab, const char *unknown,
                                 GError **error);
/* Makes `{text: id, ...}` follow @change, but for its added tokens. */
void sut_tokenizer_rewrite_map (const SutJson *map, const SutTokenizerChange *change, const gint64 *new_ids,
                                SutJsonEdit *edit);

/* Each returns FALSE unless both halves and their result are pieces. */
gboolean sut_tokenizer_parse_merge_line (SutTokenizer *self, const char *line, gsize length, SutMerge *merge);
/* @node is `"a b"` or `["a", "b"]`. */
gboolean sut_tokenizer_parse_merge (SutTokenizer *self, const SutJson *node, SutMerge *merge);
/* Appends @merge; NULL stands for one that could not be parsed, with which the library would not load. */
void sut_tokenizer_add_merge (SutTokenizer *self, const SutMerge *merge);
void sut_tokenizer_read_merges (SutTokenizer *self, const SutJson *list);
gboolean sut_merge_is_kept (const SutMerge *self, const gint64 *new_ids);

/* Returns: (transfer full): the rewritten file, or its merges.txt. */
GBytes *sut_tokenizer_json_rewrite (SutTokenizer *self, const SutTokenizerChange *change,
                                    const gint64 *new_ids, GError **error);
GBytes *sut_tokenizer_rewrite_merges_file (SutTokenizer *self, const gint64 *new_ids, GError **error);

/* What the piece @text is called after @change. */
const char *sut_change_rename (const SutTokenizerChange *self, const char *text);
/* Returns: the new id of the piece that is called @text after @change, or SUT_NO_ID. */
gint64 sut_change_find (const SutTokenizerChange *self, SutTokenizer *tokenizer, const gint64 *new_ids,
                        const char *text);
/* The number of ids that stay. */
gint64 sut_change_count_kept (const SutTokenizerChange *self, SutTokenizer *tokenizer);

/* @text is a token's string in the post-processor or the padding, and @id (nullable) the id beside it. */
typedef void (*SutTokenUseFunc) (const SutJson *text, const SutJson *id, gpointer data);
/* Visits the tokens that @root, a tokenizer.json or a pipeline, puts around a text. */
void sut_tokenizer_json_foreach_use (const SutJson *root, SutTokenUseFunc func, gpointer data);
