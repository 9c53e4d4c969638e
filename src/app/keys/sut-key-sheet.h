/* All that the Keys view shows of one state, worked out on a worker. Immutable. */
#pragma once

#include "core/steps/sut-state.h"

typedef enum
{
  SUT_SIDE_A,
  SUT_SIDE_B,
  SUT_N_SIDES,
} SutSide;

/* The tensors of one side in natural order. A key's place in that order is its rank. */
typedef struct
{
  SutModel *model;
  const SutKeyFate *fates; /* by position in the table */
  GArray *positions;       /* of guint, by rank */
  guint n_left;            /* the keys that are free or mismatched */
} SutKeyColumn;

/* A line between two keys. */
typedef struct
{
  guint ranks[SUT_N_SIDES];
  gboolean fits;
} SutKeyEdge;

typedef struct
{
  SutState *state; /* has links, even if no `template` step has been made yet */
  SutMapping *mapping;
  SutKeyColumn columns[SUT_N_SIDES];
  GArray *edges; /* of SutKeyEdge */
} SutKeySheet;

/* @b stands in for the template if @state has none. Returns: (transfer full) */
SutKeySheet *sut_key_sheet_new (SutState *state, SutModel *b);
SutKeySheet *sut_key_sheet_ref (SutKeySheet *self);
void sut_key_sheet_unref (SutKeySheet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutKeySheet, sut_key_sheet_unref)

static inline SutSide
sut_side_opposite (SutSide side)
{
  return side == SUT_SIDE_A ? SUT_SIDE_B : SUT_SIDE_A;
}

/* Returns: (transfer none) */
SutEntry *sut_key_column_get_entry (const SutKeyColumn *self, guint rank);
SutKeyStatus sut_key_column_get_status (const SutKeyColumn *self, guint rank);
gboolean sut_key_column_is_left (const SutKeyColumn *self, guint rank);

/* Returns: (transfer none) (nullable): the first edge that ends at the key of @rank on @side. */
const SutKeyEdge *sut_key_sheet_find_edge (SutKeySheet *self, SutSide side, guint rank);
/* Whether the keys of these @ranks have one shape. */
gboolean sut_key_sheet_fits (SutKeySheet *self, const guint ranks[SUT_N_SIDES]);
