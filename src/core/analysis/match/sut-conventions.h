/* What the two models as a whole say of their layouts, and whether that settles the operations of a pair. */
#pragma once

#include "core/analysis/match/sut-fitting.h"
#include "core/model/sut-model.h"

#define SUT_MAX_TABLES 64

typedef struct
{
  const SutRoles *sources;
  guint turns[SUT_N_STYLES][SUT_N_STYLES][2][2]; /* forced ones, by styles, being in a layer, and outcome */
  const SutRole *tables[SUT_MAX_TABLES];         /* of positions and tokens, on both sides */
  guint n_tables;
  gboolean looks_rotary; /* a side has settings for it, frequencies, or norms without bias */
  gboolean turns_convolutions;
  gboolean reads_images, reads_tokens;
  gboolean is_latent; /* keys and values come from one normed vector, so only a part of each head rotates */
  gboolean pairs_rows[2];    /* the source and the template are known to, whatever their names say */
  gboolean is_ggml[2];       /* they have the names of GGUF */
  gboolean is_recurrent;     /* those names, of state-space or RWKV layers */
  gboolean may_pair_rows[2]; /* those names, in the plain layers of a Llama */
  gboolean has_sandwich[2];  /* they name four norms by the sublayers that they precede and follow */
  gint64 head_size;          /* 0 if it is not known */
} SutConventions;

/* Reads both configurations; one that cannot be read just tells nothing. */
void sut_conventions_init (SutConventions *self, SutModel *source, const SutRoles *sources,
                           SutModel *template_model, const SutRoles *targets);
/* Takes note that @source is @target. */
void sut_conventions_learn (SutConventions *self, const SutRole *source, const SutRole *target);
/* Like sut_fit_find(), which must succeed, but with all that is known by the end.
 * Returns: (nullable): why the result is in doubt, translated. */
const char *sut_conventions_settle (const SutConventions *self, const SutRole *source, const SutRole *target,
                                    SutParameter parameter, SutFit *fit);
