/* Links that are made already, in the form of suggestions, from which the core can spell a rule. */
#pragma once

#include "core/analysis/match/sut-matcher.h"

/* @targets (guint) all have a link. One of a split or an unstacking brings the other parts along.
 * Returns: (transfer full): of SutSuggestion. */
GPtrArray *sut_links_list_as_suggestions (SutLinks *links, const GArray *targets);
