/* The tensors that have a vocabulary axis. Neither size nor name is enough: a small vocabulary can equal a
 * width, and `decoder` is a head in one model and half of the next. */
#pragma once

#include "core/formats/sut-checkpoint.h"

/* What a tensor's slices are, which decides how a new one starts. */
typedef enum
{
  SUT_SLICES_WEIGHTS,
  SUT_SLICES_MOMENTUM,      /* an optimizer's first moment */
  SUT_SLICES_SECOND_MOMENT, /* its mean of squares */
} SutSliceKind;

typedef struct
{
  SutEntry *entry; /* borrowed from the checkpoint; one key stands for all that are tied to it */
  int axis;
  SutSliceKind kind;
  gboolean is_input; /* an embedding that the model looks tokens up in */
} SutVocabAxis;

/* Returns: the number of rows of the token tables, or 0 if none is found. @declared is `vocab_size`, or 0. */
gint64 sut_vocab_axes_count_rows (SutCheckpoint *checkpoint, gint64 n_pieces, gint64 declared);

/* Finds the axes of length @n_rows, and warns @notes (nullable) of tensors that only nearly qualify. If
 * @n_rows is 0, the first of @added decides it.
 * @added: (nullable): `KEY:AXIS` of tensors to include. @skipped: (nullable): keys to leave alone.
 * Returns: (transfer full): of SutVocabAxis, in the checkpoint's order; never empty. */
GArray *sut_vocab_axes_find (SutCheckpoint *checkpoint, gint64 n_rows, const char *const *added,
                             const char *const *skipped, SutNotes *notes, GError **error);

/* Returns: the bytes that one row takes in all of @axes together. */
gint64 sut_vocab_axes_get_row_size (const GArray *axes);
/* Returns: (transfer none) (nullable): the input embedding among @axes, or failing that any matrix of
 * weights. */
const SutVocabAxis *sut_vocab_axes_get_table (const GArray *axes);
