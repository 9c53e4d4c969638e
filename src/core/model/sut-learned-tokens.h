/* The tokens of a textual-inversion file, in the forms that its trainers write: `{token: vector}`,
 * `string_to_param`, `emb_params`, SDXL's `clip_l` and `clip_g`, or a bare tensor. */
#pragma once

#include "core/formats/sut-checkpoint.h"
#include "core/io/sut-job.h"

typedef struct
{
  char *text;
  SutTensor *vector; /* as the file has it, of one axis */
} SutLearnedToken;

/* A token of several vectors becomes `token`, `token_1`, ..., as in diffusers. Every vector must have @width.
 * @name: (nullable): what to call the file's only token. @notes: (nullable)
 * Returns: (transfer full): of SutLearnedToken, in the file's order; never empty. */
GArray *sut_learned_tokens_read (const char *path, gint64 width, const char *name, SutNotes *notes,
                                 SutJob *job, GError **error);
