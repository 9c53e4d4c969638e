/* Finding a checkpoint's entries by pattern, and saying what was meant when there are none. */
#pragma once

#include "core/formats/sut-checkpoint.h"
#include "core/tensor/sut-pattern.h"

/* Returns: (transfer container): the entries that any of @patterns (ended by NULL) matches, in table order.
 * Fails as sut_keys_fail_unmatched() does if one of them matches nothing. */
GPtrArray *sut_keys_match (SutCheckpoint *checkpoint, const char *const *patterns, GError **error);
/* The same for one pattern and tensors alone. */
GPtrArray *sut_keys_match_tensors (SutCheckpoint *checkpoint, const char *pattern, GError **error);

/* Sets SUT_ERROR_NOT_FOUND for @pattern, and suggests the nearest key or node. Returns: FALSE. */
gboolean sut_keys_fail_unmatched (SutCheckpoint *checkpoint, const char *pattern, GError **error);
/* Returns: (transfer full) (nullable): the key or inner node that is spelt most like @text. */
char *sut_keys_dup_nearest (SutCheckpoint *checkpoint, const char *text);

/* Returns: (transfer full): the plainest pattern that matches @key and no other key of @checkpoint. */
char *sut_keys_dup_pattern (SutCheckpoint *checkpoint, const char *key);

/* Returns: (transfer full): the keys of @entries (of SutEntry), as sut_notes_list_names() gives them. */
char *sut_keys_list_names (const GPtrArray *entries);
/* Fails if one of @entries (of SutEntry, with tensors) is opaque. */
gboolean sut_keys_check_readable (const GPtrArray *entries, GError **error);

/* Moves @number, which starts as { key, 0 }, on to the next number in @key that may be a layer's: a whole
 * part of the key, or the end of one as in `layers_3`. The 1 of `fc1` is a name. */
gboolean sut_keys_next_number (const char *key, SutCapture *number);
