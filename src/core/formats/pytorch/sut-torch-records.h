/* The storages of a file that is being written: which there are, and what each holds. */
#pragma once

#include "core/formats/pytorch/sut-torch-archive.h"

/* Record i is the member data/i. It holds a whole old storage, or the elements of a tensor. */
typedef struct
{
  SutStorage *storage;
  SutTensor *tensor;
} SutRecord;

/* Finds the storages that @root leads to, and adds to @substitutes the nodes that refer to their records.
 * With @trim, the bytes of a storage that the steps left without a tensor are not kept.
 * Returns: (transfer full): the records, which borrow from @arena. */
GArray *sut_torch_plan_records (SutArena *arena, SutNode *root, GHashTable *substitutes, gboolean trim);
