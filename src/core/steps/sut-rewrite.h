/* Makes new keys out of one that matches, by patterns or by a regular expression. */
#pragma once

#include "core/model/sut-keys.h"

typedef struct _SutRewrite SutRewrite;

/* A regular expression is replaced wherever it occurs in a key. Returns: (transfer full) */
SutRewrite *sut_rewrite_new (const char *from, gboolean is_regex, GError **error);
void sut_rewrite_free (SutRewrite *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutRewrite, sut_rewrite_free)

/* Adds a key to make. Fails unless all that @to uses is captured. */
gboolean sut_rewrite_add (SutRewrite *self, const char *to, GError **error);
/* Returns: (transfer none) (nullable): what keys must match, unless that is a regular expression. */
const SutPattern *sut_rewrite_get_pattern (SutRewrite *self);

/* @keys: (out) (transfer full): one for each that was added. NULL if @key does not match, or if arithmetic on
 * what it captures gives no number. */
gboolean sut_rewrite_apply (SutRewrite *self, const char *key, GStrv *keys, GError **error);
/* The same for a @match of the pattern. Returns: (transfer full) (nullable) */
GStrv sut_rewrite_fill (SutRewrite *self, const SutMatch *match);
/* Says that no key of @checkpoint matches. Returns: FALSE. */
gboolean sut_rewrite_fail_unmatched (SutRewrite *self, SutCheckpoint *checkpoint, GError **error);
