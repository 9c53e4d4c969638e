/* Work on all cores, and the one memory budget that workers and caches share. */
#pragma once

#include "core/io/sut-job.h"

/* What a worker should hold of one tensor at a time. */
#define SUT_BLOCK_SIZE ((gint64) 1 << 20)

/* @worker is below sut_workers_count(), and no two concurrent calls of one run share it. */
typedef gboolean (*SutWorkFunc) (gint64 index, int worker, gpointer data, GError **error);

/* The number of cores, at most 16, or $SUTURE_THREADS. */
int sut_workers_count (void);

/* Calls @func for each index in [0, @count), starting them in order, and returns when all have ended.
 * Stops early at a failure and reports the one of the lowest index. Called from inside @func, it runs on
 * the calling thread alone. */
gboolean sut_workers_run (gint64 count, SutWorkFunc func, gpointer data, SutJob *job, GError **error);

/* Claims @size bytes of the budget (128 MiB) for a cache or a large buffer.
 * Returns: FALSE if they are not free: evict something, or go on with less. */
gboolean sut_budget_claim (gint64 size);
void sut_budget_release (gint64 size);
