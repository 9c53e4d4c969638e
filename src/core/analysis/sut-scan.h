/* Reading a tensor, or two of one shape, box by box on all cores. Each box yields a partial result, and those
 * are merged in the order of the boxes, so the outcome does not depend on the threads. Private to this
 * folder. */
#pragma once

#include "core/tensor/sut-walk.h"

typedef struct
{
  SutBox box;
  gint64 count;
  const void *data;         /* the box's elements, in C order */
  const void *partner_data; /* NULL without a partner */
  int worker;               /* no two concurrent blocks share it; below sut_workers_count() */
} SutBlock;

/* Called on any thread. @partial is uninitialised. */
typedef void (*SutVisitFunc) (const SutBlock *block, gpointer partial, gpointer data);
typedef void (*SutMergeFunc) (gconstpointer partial, gpointer data);

typedef struct
{
  SutTensor *tensor;
  SutTensor *partner;
  SutWalk walk;
} SutScan;

/* Borrows the tensors. @partner: (nullable) */
void sut_scan_init (SutScan *self, SutTensor *tensor, SutTensor *partner);
/* @merge may be NULL if @partial_size is 0. Advances @job by sut_scan_measure() of each tensor. */
gboolean sut_scan_run (const SutScan *self, SutVisitFunc visit, SutMergeFunc merge, gsize partial_size,
                       gpointer data, SutJob *job, GError **error);

/* The bytes of @tensor's elements. */
gint64 sut_scan_measure (SutTensor *tensor);
/* Fails if @tensor is opaque. */
gboolean sut_scan_check (SutTensor *tensor, GError **error);
