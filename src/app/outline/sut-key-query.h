/* What is typed into a search entry: a key pattern if it has a `*` or a `{`, else words that a key must all
 * hold, in any case and with either separator. */
#pragma once

#include <glib.h>

typedef struct _SutKeyQuery SutKeyQuery;

/* Returns: (transfer full) (nullable): NULL if @text asks for nothing. */
SutKeyQuery *sut_key_query_new (const char *text);
void sut_key_query_free (SutKeyQuery *self);
gboolean sut_key_query_matches (const SutKeyQuery *self, const char *key);
