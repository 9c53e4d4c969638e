/* The axis of a shown tensor that runs along a vocabulary. Plain data, which borrows what it points to. */

#pragma once

#include "core/analysis/sut-token-labels.h"

typedef struct
{
  SutTokenLabels *labels; /* NULL if there is no such axis */
  int axis;
  const gint64 *rows; /* nullable: the vocabulary's row for each position */
} SutTokenAxis;

/* Returns: (transfer full) (nullable) */
static inline char *
sut_token_axis_dup (const SutTokenAxis *self, gint64 position)
{
  if (self->labels == NULL)
    return NULL;
  return sut_token_labels_dup (self->labels, self->rows != NULL ? self->rows[position] : position);
}
