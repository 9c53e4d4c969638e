/* Roles taken apart, so that their modules can be paired one by one. */
#pragma once

#include "core/analysis/match/sut-roles.h"

/* Returns: (transfer container): a single for each open module of @roles, in order. @owner gets them too. */
GPtrArray *sut_singles_list (SutRoles *side, const GPtrArray *roles, GPtrArray *owner);
void sut_single_free (gpointer data);
