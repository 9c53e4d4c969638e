/* `link FROM... --to TO...`. The first FROM is matched against the source's keys, and what it captures is
 * filled into all the other patterns. With --unstack only the template's keys have layer numbers, so the
 * first TO is matched instead. */
#pragma once

#include "core/steps/sut-linker.h"
#include "core/steps/sut-step.h"

typedef struct _SutLinkRule SutLinkRule;

/* @step is a `link` that has FROM and TO. Returns: (transfer full) */
SutLinkRule *sut_link_rule_new (SutStep *step, GError **error);
void sut_link_rule_free (SutLinkRule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLinkRule, sut_link_rule_free)

/* Offers the rule's links, and tells @notes of matches that lead nowhere. Fails if all of them do. */
gboolean sut_link_rule_offer (SutLinkRule *self, SutLinker *linker, SutNotes *notes, GError **error);

/* Returns: (transfer full): the --then words of the `link` @step, as a SutRoute holds them. */
char *sut_link_step_dup_operations (SutStep *step, GError **error);
