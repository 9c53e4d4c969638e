/* Sharing the cores among many tensors. Private to this folder. */
#pragma once

#include "core/io/sut-workers.h"

/* Calls @func for each index of @sizes (of gint64: the bytes of work). Small items run side by side, in
 * order. Then each large one runs alone, so that its own sut_workers_run() has all the cores. */
gboolean sut_batch_run (const GArray *sizes, SutWorkFunc func, gpointer data, SutJob *job, GError **error);

/* Returns: (transfer full): for each of @items, the index of the first that is the same pointer. */
guint *sut_batch_find_firsts (const GPtrArray *items);
