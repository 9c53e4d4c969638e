/* The assignment problem: pairs rows with columns so that the sum of their gains is highest. */
#pragma once

#include <glib.h>

typedef struct
{
  guint n_rows, n_columns;
  float *gains;   /* row by row, none negative; 0 means that the two cannot be paired */
  int *column_of; /* for each row; -1 if it has none */
  int *row_of;    /* likewise */
} SutAssignment;

/* With all gains 0. Returns: (transfer full) */
SutAssignment *sut_assignment_new (guint n_rows, guint n_columns);
void sut_assignment_free (SutAssignment *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutAssignment, sut_assignment_free)

/* Takes cubic time at worst. */
void sut_assignment_solve (SutAssignment *self);
/* Returns: the least that the sum loses if @row, which is paired, or its column takes another partner, and
 * the two that are left over take each other. G_MAXFLOAT if neither has a choice. */
float sut_assignment_get_margin (const SutAssignment *self, guint row);
