/* How the elements of a tensor move to take another shape: a short list of reshapes and permutations. */
#pragma once

#include "core/tensor/sut-tensor.h"

/* A tensor of a higher rank is matched as if it were flat, and only to one of its own shape. */
#define SUT_LAYOUT_MAX_RANK 6
#define SUT_LAYOUT_MAX_MOVES 6

typedef struct
{
  int rank;
  gint64 size[SUT_LAYOUT_MAX_RANK];
} SutSizes;

typedef enum
{
  SUT_MOVE_RESHAPE,
  SUT_MOVE_PERMUTE,
  SUT_MOVE_ROTARY, /* its one value is the number of heads */
  SUT_MOVE_UNROTARY,
} SutMoveKind;

typedef struct
{
  SutMoveKind kind;
  SutSizes values;
  SutSizes before; /* the shape that it is applied to */
} SutMove;

typedef struct
{
  SutSizes shape; /* after the moves */
  guint n_moves;
  SutMove moves[SUT_LAYOUT_MAX_MOVES];
} SutLayout;

/* The ways in which code bases exchange a weight's input and output axes. On a matrix each is a transpose. */
typedef enum
{
  SUT_TURN_NONE,
  SUT_TURN_FROM_KERNEL,    /* HWIO to OIHW */
  SUT_TURN_TO_KERNEL,      /* OIHW to HWIO */
  SUT_TURN_DEPTHWISE,      /* HWC1 to C1HW */
  SUT_TURN_CHANNELS_LAST,  /* OIHW to OHWI */
  SUT_TURN_CHANNELS_FIRST, /* OHWI to OIHW */
  SUT_N_TURNS,
} SutTurn;

SutSizes sut_sizes_of (const SutTensor *tensor);
gint64 sut_sizes_count (const SutSizes *self);
/* How many axes are longer than 1. */
int sut_sizes_count_long_axes (const SutSizes *self);
/* Whether an axis has that @size. */
gboolean sut_sizes_have (const SutSizes *self, gint64 size);
/* For tables keyed by SutSizes. */
guint sut_sizes_hash (gconstpointer self);
gboolean sut_sizes_equal (gconstpointer self, gconstpointer other);

/* No moves yet. */
void sut_layout_init (SutLayout *self, const SutSizes *shape);
/* Appends the moves that give the shape @wanted by @turn, and by joining or dividing neighbouring axes.
 * Returns: FALSE, leaving @self as it was, if there are none. */
gboolean sut_layout_fit (SutLayout *self, const SutSizes *wanted, SutTurn turn);
/* Appends the reordering of each head's rows from pairs to halves, or @back. Returns: FALSE likewise. */
gboolean sut_layout_reorder_heads (SutLayout *self, gint64 head_size, gboolean back);
/* Appends the regrouping of a fused query, key and value along @axis, from head by head to one after another,
 * or @back. Returns: FALSE likewise. */
gboolean sut_layout_gather_heads (SutLayout *self, int axis, gint64 head_size, gboolean back);

/* Appends the moves between a matrix and a tensor of (heads, inputs, head size), whichever of them is
 * @wanted. The matrix has its @inputs_first or not. Returns: FALSE likewise. */
gboolean sut_layout_fit_heads (SutLayout *self, const SutSizes *wanted, gboolean inputs_first);

/* Appends a first axis of length 1. */
void sut_layout_add_axis (SutLayout *self);
/* Makes the same moves, reshapes and permutations all, on each of @count tensors that lie along a first axis,
 * and joins the results along their own first axis. */
void sut_layout_repeat (SutLayout *self, gint64 count);

gboolean sut_layout_has_same_moves (const SutLayout *self, const SutLayout *other);
/* Returns: where the element at @index of the result, in C order, lay before the moves. */
gint64 sut_layout_trace (const SutLayout *self, gint64 index);
/* Returns: (transfer full): the moves as the OP words of `link`. */
GStrv sut_layout_dup_words (const SutLayout *self);
