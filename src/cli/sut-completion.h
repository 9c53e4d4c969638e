/* `suture-cli --complete WORD...`, which the shells' scripts in data/completion call. */
#pragma once

#include <glib.h>

/* @words are the unquoted words after "suture-cli", ended by NULL; the last is the one being typed. Prints
 * what that could become, one a line, each with a tab and a description. Returns FALSE, for which the program
 * exits with 1, if the shell is to offer file names instead. */
gboolean sut_complete (char **words);
