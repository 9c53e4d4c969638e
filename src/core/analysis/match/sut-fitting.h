/* Which operations take one role's tensors to another's. */
#pragma once

#include "core/analysis/match/sut-roles.h"

typedef struct
{
  SutLayout layout; /* of each source */
  int axis;         /* to join or split along; -1 for neither */
  gint64 groups;    /* to join in, head by head; else 0 */
  gboolean turned;  /* inputs and outputs change places */
  gboolean forced;  /* the shapes leave no choice about that */
} SutFit;

/* Finds the likeliest way from @parameter of @source to that of @target. Returns: FALSE if there is none. */
gboolean sut_fit_find (const SutRole *source, const SutRole *target, SutParameter parameter, SutFit *fit);
/* Likewise, but where the shapes leave the choice, @prefer_turn makes it. */
gboolean sut_fit_find_turned (const SutRole *source, const SutRole *target, SutParameter parameter,
                              gboolean prefer_turn, SutFit *fit);
/* Whether the shapes force a turn, or its absence, against what is known of both roles' axes. */
gboolean sut_fit_is_odd (const SutFit *self, const SutRole *source, const SutRole *target);

/* Whether the weights of both have a first axis for the experts. */
gboolean sut_roles_hold_experts (const SutRole *source, const SutRole *target);
/* Whether it joins or divides axes other than the heads of one query, key, value or way out. */
gboolean sut_fit_regroups (const SutFit *self, const SutRole *source, const SutRole *target,
                           SutParameter parameter);
