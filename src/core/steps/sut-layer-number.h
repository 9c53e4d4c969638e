/* How a stack's layers are numbered in keys. `h.{n+1}` says that layer n of the stack is h.1, h.2 and so on.
 * Such a pattern is matched, so its formula is solved for n, which takes a straight line: a * n + b. */
#pragma once

#include "core/io/sut-error.h"

typedef struct
{
  gint64 first, step; /* the key's number is first + step * layer */
} SutLayerNumber;

/* Reads the formula in @name that @pattern may have.
 * Returns: (transfer full): @pattern with a plain capture in its place. */
char *sut_layer_number_parse (SutLayerNumber *self, const char *pattern, const char *name, GError **error);
/* Returns: FALSE if no layer has @number. */
gboolean sut_layer_number_solve (const SutLayerNumber *self, gint64 number, gint64 *layer);
