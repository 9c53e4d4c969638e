/* The ways in which tensors of some shapes could fill keys of others. It looks at shapes alone. */
#pragma once

#include "core/model/sut-links.h"

typedef struct
{
  char *label;   /* "Join Along Axis 0: transpose" */
  GStrv options; /* for a `link` step; none for a plain copy */
} SutFitting;

/* Takes @label. @options are words with spaces between them. Returns: (transfer full) */
SutFitting *sut_fitting_new (char *label, const char *options);
void sut_fitting_free (SutFitting *self);

/* What is on one side of a drop. */
typedef struct
{
  const GPtrArray *tensors; /* not empty; several in the order to join or split in */
  guint layers;             /* how many layers have the like */
} SutFittingSide;

/* @square: also offer to transpose a square matrix. Returns: (transfer full): of SutFitting, plainest first.
 */
GPtrArray *sut_fittings_list (SutFittingSide from, SutFittingSide to, gboolean square);

/* Whether formats, shapes or the links so far show that the two sides store matrices the other way round. */
gboolean sut_fitting_layouts_differ (SutLinks *links);
/* Whether the names show it, as `kernel` and `weight` do. */
gboolean sut_fitting_names_differ (const char *source_key, const char *target_key);
