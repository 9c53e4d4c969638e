/* The words of a step, quoted as a shell would: '...', "...", backslash, and $'...' for what cannot be
 * printed. Nothing is expanded. */
#pragma once

#include "core/io/sut-error.h"

/* A `#` that starts a word starts a comment. Returns: (transfer full): perhaps no word at all. */
GStrv sut_words_split (const char *line, GError **error);
/* Appends @word, quoted if it needs to be, as printable UTF-8. */
void sut_words_append (GString *line, const char *word);
