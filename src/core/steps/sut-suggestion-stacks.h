/* The `link --stack` and `link --unstack` rules for the suggestions that have layers. */
#pragma once

#include "core/analysis/match/sut-matcher.h"

/* @words are those of a step, and @made (of SutSuggestion) is what it links. */
typedef void (*SutStackRuleFunc) (gpointer data, const char *const *words, const GPtrArray *made);

/* Calls @add for each rule. It passes over those of @suggestions that have no layers. */
void sut_suggestions_write_stacks (SutLinks *links, const GPtrArray *suggestions, SutStackRuleFunc add,
                                   gpointer data);
/* Returns: (transfer full): the words of a `link` like @model, with these @patterns for one layer's keys. */
GStrv sut_suggestion_dup_words (const SutSuggestion *model, const GPtrArray *patterns);
