/* A diff's tensors laid out with layers down and roles across. It holds places only, so it can be made at
 * once and painted again as the results arrive. Immutable. */
#pragma once

#include "core/analysis/sut-colormap.h"
#include "core/analysis/sut-diff.h"

#define SUT_MAP_EMPTY G_MAXUINT

/* One stack of layers, such as `encoder.block`; or, with the name "" and one layer "", all other tensors. */
typedef struct
{
  char *name;
  GPtrArray *layers; /* of strings: their numbers, ascending */
  GPtrArray *roles;  /* of strings: what follows the number in a key */
  guint *cells;      /* layer by layer: the diff's index, or SUT_MAP_EMPTY */
} SutMapSection;

/* Reads nothing. Returns: (transfer full): of SutMapSection, the stacks first. */
GPtrArray *sut_model_map_new (SutDiff *diff);

static inline guint
sut_map_section_get (const SutMapSection *self, guint layer, guint role)
{
  return self->cells[(gsize) layer * self->roles->len + role];
}

/* Fits @scale to the relative changes (`rel_l2`) that @diff knows so far; logarithmic if they lie far apart.
 */
void sut_model_map_fit_scale (SutDiff *diff, SutColorScale *scale);
/* The colour for a @result whose status is SUT_DIFF_CHANGED; SUT_COLOR_NAN if NaN or infinity differs. */
guint32 sut_model_map_get_color (const SutColorScale *scale, const SutDiffResult *result);
