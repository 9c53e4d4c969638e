/* The two chains of steps with which a tokenizer.json prepares text: normalizers change it, and
 * pre-tokenizers split it into words. Both are immutable, take UTF-8 that may hold NULs, and refuse by name a
 * step that they do not know. They borrow from their JSON and @name, the file to blame in errors. */
#pragma once

#include "core/io/sut-json.h"

#define SUT_MAX_TEXT_STEPS 64
/* Of one text, at any stage: a step can make it longer. */
#define SUT_MAX_TEXT_SIZE ((gsize) 64 << 20)

typedef struct _SutNormalizer SutNormalizer;
typedef struct _SutSplitter SutSplitter;

/* @node: (nullable). Returns: (transfer full) */
SutNormalizer *sut_normalizer_new (const SutJson *node, const char *name, GError **error);
void sut_normalizer_free (SutNormalizer *self);
/* Changes @text in place. */
gboolean sut_normalizer_apply (const SutNormalizer *self, GString *text, GError **error);

typedef void (*SutWordFunc) (const char *word, gsize length, gpointer data);

/* @node: (nullable). Returns: (transfer full) */
SutSplitter *sut_splitter_new (const SutJson *node, const char *name, GError **error);
void sut_splitter_free (SutSplitter *self);
/* Calls @func for each word, none of them empty. @is_first: nothing came before @text. */
gboolean sut_splitter_apply (const SutSplitter *self, const char *text, gsize length, gboolean is_first,
                             SutWordFunc func, gpointer data, GError **error);

static inline gboolean
sut_text_step_is_runaway (const GString *text)
{
  return text->len > SUT_MAX_TEXT_SIZE;
}

gboolean sut_text_step_fail_too_long (GError **error);

/* For the normalizer and the splitter: */

/* Returns: (transfer full): the objects of @node, with each Sequence, which has them under @key, spread out.
 */
GPtrArray *sut_text_steps_list (const SutJson *node, const char *key, const char *name, GError **error);
/* Returns: "" for a step that does not say. */
const char *sut_text_step_get_type (const SutJson *step);
gboolean sut_text_step_get_flag (const SutJson *step, const char *key, gboolean fallback);
gboolean sut_text_step_fail_unknown (const SutJson *step, const char *name, GError **error);
/* Returns: (transfer full): the step's `pattern`. */
GRegex *sut_text_step_compile (const SutJson *step, const char *name, GError **error);

/* Called for each match, and for the text between two; together they cover all of it. */
typedef void (*SutSpanFunc) (gsize start, gsize end, gboolean is_match, gpointer data);
gboolean sut_text_step_search (GRegex *pattern, const char *text, gsize length, SutSpanFunc func,
                               gpointer data, GError **error);
