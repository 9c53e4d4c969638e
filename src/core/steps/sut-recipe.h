/* A recipe is a text file of steps: one a line, shell quoting, `#` comments. */
#pragma once

#include "core/steps/sut-history.h"

#define SUT_RECIPE_VERSION 1
#define SUT_RECIPE_HEADING "# suture recipe "
#define SUT_RECIPE_FIRST_LINE SUT_RECIPE_HEADING G_STRINGIFY (SUT_RECIPE_VERSION) "\n"

/* Reads no file but @path. Errors name the line. Returns: (transfer full): of SutStep. */
GPtrArray *sut_recipe_load (const char *path, GError **error);
/* Returns: (transfer full): the steps in force. Paths below @folder (nullable) become relative. */
GString *sut_recipe_print (SutHistory *history, const char *folder);
/* Writes the steps in force, all or nothing. Paths below the recipe's folder become relative. */
gboolean sut_recipe_save (SutHistory *history, const char *path, gboolean force, GError **error);
