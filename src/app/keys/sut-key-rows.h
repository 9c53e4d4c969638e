/* Which nodes of a tree are rows: those that pass the filters, below nodes that are open. */
#pragma once

#include "app/keys/sut-key-tree.h"
#include "app/outline/sut-key-query.h"

typedef struct
{
  const SutKeyQuery *query; /* nullable */
  SutKeyMarks marks;        /* a key needs one of them, if there are any */
  GHashTable *toggled;      /* the labels of groups that are closed, and of folds that are open */
} SutKeyFilter;

/* @rows gets the ranks of the rows. @stand_ins gets, for each rank, that of the row which shows the node or
 * hides it; or SUT_NO_RANK if it is filtered out. Both are of guint. */
void sut_key_rows_list (const SutKeyTree *tree, const SutKeyFilter *filter, GArray *rows, GArray *stand_ins);
