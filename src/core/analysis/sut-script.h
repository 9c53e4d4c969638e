/* The writing system of a token. */
#pragma once

#include "core/model/sut-vocabulary.h"

/* Returns: the script of the first letter that the token of @row stands for, whatever its spelling.
 * G_UNICODE_SCRIPT_COMMON if it has none: digits, marks, special tokens, stray bytes, a row without a token.
 */
GUnicodeScript sut_script_of_row (SutVocabulary *vocabulary, gint64 row);

/* Returns: (transfer full): its name in a step: "Latin", "Han", or a rare one's ISO 15924 code. */
char *sut_script_dup_id (GUnicodeScript script);
/* Returns: (transfer full): the same for people, translated. */
char *sut_script_dup_title (GUnicodeScript script);
/* Takes such a name or any ISO 15924 code, in any case. */
gboolean sut_script_parse (const char *text, GUnicodeScript *script, GError **error);
