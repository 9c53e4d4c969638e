/* The state of a match by names, and what is done with one pair of roles. sut-match-names.c runs the rounds.
 */
#pragma once

#include "core/analysis/match/sut-conventions.h"
#include "core/analysis/match/sut-likeness.h"
#include "core/analysis/match/sut-neighbours.h"

/* Which pairs a round keeps. */
typedef enum
{
  SUT_STAGE_NAMESAKES,
  SUT_STAGE_SURE_MATRICES,
  SUT_STAGE_SURE,
  SUT_STAGE_SURE_SINGLES, /* modules one by one, where their neighbours leave no doubt */
  SUT_STAGE_MATRICES,     /* from here on unsure: matrices in the same layers */
  SUT_STAGE_SINGLE_MATRICES,
  SUT_STAGE_NEIGHBOURS, /* the norms follow those */
  SUT_STAGE_SAME_LAYERS,
  SUT_STAGE_SINGLES,
  SUT_STAGE_COARSE, /* the sides disagree on what a layer is, so all numbers are folded and only their order
                       counts */
  SUT_STAGE_REST,
  SUT_STAGE_LEFTOVERS, /* even if their names seem to mean different things */
} SutStage;

typedef struct
{
  SutRole *source, *target;
  float gain;
  gboolean by_numbers; /* layers go by their numbers, not by their order */
  gboolean same_layers;
  gboolean sure;
  const char *reason;
  GArray *links; /* of SutPairLink, once it is kept */
} SutPair;

typedef struct
{
  guint source, target; /* indices into the roles' modules */
  SutParameter parameter;
} SutPairLink;

typedef struct
{
  SutLinks *links;
  SutKeyList source_keys, target_keys;
  SutRoles *sources, *targets;
  SutRoles *spare_sources, *spare_targets; /* nullable: in the other folding; kept pairs point into them */
  SutStage stage;
  SutLessons *lessons;
  SutNeighbours *neighbours; /* nullable */
  SutConventions conventions;
  GArray *kept; /* of SutPair */
} SutPairing;

/* Returns: the key in the source, or else in the template, of the first link of @self, which is kept. */
guint sut_pair_get_first_key (const SutPair *self, gboolean of_source);
/* Likewise, its module. */
const SutModule *sut_pair_get_first_module (const SutPair *self, gboolean of_source);
/* Makes it unsure. The first doubt gives the @reason, which must be static. */
void sut_pair_doubt (SutPair *self, const char *reason);

/* Takes note that @source is @target. */
void sut_pairing_learn (SutPairing *self, const SutRole *source, const SutRole *target);
gboolean sut_pairing_find_namesake (SutPairing *self, guint source, guint *target);
/* Returns: a pair whose gain is 0 if it is out of the question. */
SutPair sut_pairing_judge (SutPairing *self, SutRole *source, SutRole *target);
/* Takes the keys of @pair that are still open. Returns: whether there were any. */
gboolean sut_pairing_keep (SutPairing *self, SutPair *pair);
/* Leaves the neighbours, which must exist, with just the links that were made before the match. */
void sut_pairing_reset_neighbours (SutPairing *self);
/* Tells the neighbours of the links of @pair, which is kept. */
void sut_pairing_learn_neighbours (SutPairing *self, const SutPair *pair);
/* Once all pairs are kept: makes those unsure that do not fit with the others. */
void sut_pairing_doubt (SutPairing *self);
/* Appends a suggestion for each link of the pairs that were kept. */
void sut_pairing_suggest (SutPairing *self, GPtrArray *suggestions);
