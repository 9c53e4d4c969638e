#pragma once

#include "core/analysis/match/sut-matcher.h"
#include "core/analysis/match/sut-roles.h"

/* Each appends to @suggestions, in any order, links for the keys that @mapping leaves open. */
gboolean sut_match_by_names (SutModel *model, SutMapping *mapping, GPtrArray *suggestions, SutJob *job,
                             GError **error);
gboolean sut_match_by_values (SutMapping *mapping, GPtrArray *suggestions, SutJob *job, GError **error);
/* Puts one suggestion for each stack in the place of those for its layers, or none if no rule can make it. */
void sut_match_stacks (const SutKeyList *sources, const SutKeyList *targets, GPtrArray *suggestions);
/* Lets the open copies of a token table, and of a head's bias, share what fills the one that is linked. */
void sut_match_shared (SutMapping *mapping, const SutRoles *sources, const SutRoles *targets,
                       GPtrArray *suggestions);
