/* Between sut-output.c and sut-output-carry.c. */
#pragma once

#include <sys/types.h>

#include "core/io/sut-output.h"

typedef struct
{
  SutOutput *output;
  const char *from;
  const char *to;
  dev_t device;
  gboolean installed; /* this is the second pass, for what appeared during the first */
  SutStaleFunc is_stale;
  gpointer data;
} SutCarry;

/* Brings @name, and all below it, from the old folder to the new. "" is the folder itself. */
gboolean _sut_carry_over (SutCarry *carry, const char *name, GError **error);

/* Makes @path, which lies in the stage, and its parents. */
gboolean _sut_output_make_folder (SutOutput *self, const char *path, GError **error);
/* Like sut_output_copy(), but never by a link. */
gboolean _sut_output_copy_contents (SutOutput *self, const char *name, SutFile *file, SutJob *job,
                                    GError **error);
