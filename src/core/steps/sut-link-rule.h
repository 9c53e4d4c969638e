/* `link FROM... --to TO... [--axis N]`. The first FROM is matched against the source's keys, and what it
 * captures is filled into all the other patterns. */
#pragma once

#include "core/steps/sut-linker.h"

typedef struct _SutLinkRule SutLinkRule;

/* @from and @to end with NULL, and neither is empty. @axis: (nullable). Returns: (transfer full) */
SutLinkRule *sut_link_rule_new (const char *const *from, const char *const *to, const char *axis,
                                GError **error);
void sut_link_rule_free (SutLinkRule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLinkRule, sut_link_rule_free)

/* Offers the rule's links, and tells @notes of matches that lead nowhere. Fails if all of them do. */
gboolean sut_link_rule_offer (SutLinkRule *self, SutLinker *linker, SutNotes *notes, GError **error);
