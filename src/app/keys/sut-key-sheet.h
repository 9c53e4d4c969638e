/* All that the Keys view shows of one state, worked out on a worker. Immutable. */
#pragma once

#include "app/keys/sut-key-tree.h"
#include "core/analysis/match/sut-matcher.h"
#include "core/steps/sut-state.h"

typedef enum
{
  SUT_SIDE_A,
  SUT_SIDE_B,
  SUT_N_SIDES,
} SutSide;

typedef enum
{
  SUT_EDGE_LINK,
  SUT_EDGE_MISMATCH,
  SUT_EDGE_SURE, /* these two are suggestions */
  SUT_EDGE_UNSURE,
} SutEdgeKind;

/* A curve between two keys. */
typedef struct
{
  guint ranks[SUT_N_SIDES];
  SutEdgeKind kind;
  SutSuggestion *suggestion; /* nullable */
} SutKeyEdge;

typedef struct
{
  SutState *state; /* has links, even if no `template` step has been made yet */
  SutLinks *links; /* those, and namesakes of another shape */
  SutKeyTree trees[SUT_N_SIDES];
  GArray *edges;          /* of SutKeyEdge; the links come first */
  GPtrArray *suggestions; /* for keys that are still open */
  guint n_sure, n_unsure; /* the template keys of those */
  gboolean has_links;
  gboolean layouts_differ; /* so a square matrix may need a transpose */
} SutKeySheet;

/* Returns: (transfer full): @state with links. @b stands in for the template if it has none. */
SutState *sut_key_sheet_derive_state (SutState *state, SutModel *b);
/* @state is such a one. @suggestions: (nullable): for the same two models. Returns: (transfer full) */
SutKeySheet *sut_key_sheet_new (SutState *state, const GPtrArray *suggestions);
SutKeySheet *sut_key_sheet_ref (SutKeySheet *self);
void sut_key_sheet_unref (SutKeySheet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutKeySheet, sut_key_sheet_unref)

static inline SutSide
sut_side_opposite (SutSide side)
{
  return side == SUT_SIDE_A ? SUT_SIDE_B : SUT_SIDE_A;
}

/* Whether its positions hold for @state, whose template is @b unless it has links. @b: (nullable) */
gboolean sut_key_sheet_is_of (SutKeySheet *self, SutState *state, SutModel *b);
/* Returns: (transfer container): the edges that end at or below one of @ranks (guint) on @side. */
GPtrArray *sut_key_sheet_list_edges (SutKeySheet *self, SutSide side, const GArray *ranks);
/* Returns: (transfer none) (nullable): the link at the B end of @edge. */
const SutLink *sut_key_sheet_get_link (SutKeySheet *self, const SutKeyEdge *edge);
