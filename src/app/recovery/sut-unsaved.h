/* Unsaved steps as they are kept on disk: a recipe, whose comments say what the steps were made for.
 *
 *   # suture recipe 1
 *   # unsaved-steps: 1                 the version of these comments
 *   # time: SECONDS
 *   # name:, model:, weights:, and perhaps tokenizer:, config: and b:, each with its text percent-encoded
 *   # file: SIZE SECONDS.NANOSECONDS PATH      for each input; `changed` for one that no longer was as opened
 *   STEP...
 *
 * Both functions block. */
#pragma once

#include "core/steps/sut-history.h"

/* Read these fields freely. */
typedef struct
{
  char *path; /* of the record itself */
  gint64 time;
  char *name;
  char *model;
  char *weights;
  char *tokenizer; /* nullable, as are the next three */
  char *config;
  char *b;
  char *changed; /* an input that is not as it was when the steps were made */
  GPtrArray *steps;
} SutUnsaved;

/* @b: (nullable): B's address. Returns: (transfer full) */
GString *sut_unsaved_print (SutHistory *history, const SutOpenOptions *options, const char *b);
/* Returns: (transfer full) */
SutUnsaved *sut_unsaved_load (const char *path, GError **error);
SutUnsaved *sut_unsaved_ref (SutUnsaved *self);
void sut_unsaved_unref (SutUnsaved *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutUnsaved, sut_unsaved_unref)
