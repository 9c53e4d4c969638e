/* The keys that one match of a rule stands for, and the links between them. */
#pragma once

#include "core/steps/sut-linker.h"

#define SUT_NO_KEY G_MAXUINT

typedef struct
{
  GArray *sources; /* positions (guint); when stacking, those of every layer in turn */
  GArray *targets; /* positions (guint), or SUT_NO_KEY for a name that the template lacks */
  SutRoute route;  /* but for its axis and part */
  int axis;        /* to join or split along; negative counts from the last */
  gboolean splits;
  const GArray
      *sizes; /* nullable: a length (gint64) for each target. Else the template's shapes give them. */
} SutLinkGroup;

gboolean sut_link_group_offer (const SutLinkGroup *self, SutLinker *linker, GError **error);
