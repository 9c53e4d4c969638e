/* Where the sides fold differently, modules are paired one by one, and what lies beside them is the evidence:
 * the links already made in the same block, and the convolution that a norm belongs to. */
#pragma once

#include "core/analysis/match/sut-roles.h"

typedef struct _SutNeighbours SutNeighbours;

/* Both must outlive the result. Returns: (transfer full) */
SutNeighbours *sut_neighbours_new (const SutRoles *sources, const SutRoles *targets);
void sut_neighbours_free (SutNeighbours *self);

/* Takes note that the key @source fills the key @target. */
void sut_neighbours_learn (SutNeighbours *self, guint source, guint target);
/* Forgets all such notes. */
void sut_neighbours_forget (SutNeighbours *self);

typedef struct
{
  float overlap; /* from 0 to 1: how far the nearest linked blocks around the two are each other's */
  int owners;    /* 1 for norms of matrices that are linked, -1 if those are linked otherwise, or else 0 */
} SutNearness;

/* Each is the key of a module. */
SutNearness sut_neighbours_compare (const SutNeighbours *self, guint source, guint target);

/* Whether the two keys, which are linked, lie in blocks whose other links all go elsewhere. */
gboolean sut_neighbours_object (const SutNeighbours *self, guint source, guint target);
