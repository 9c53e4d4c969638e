/* Atomic reference counting for what a model has a million of. It takes 8 bytes a block where
 * g_atomic_rc_box_alloc() takes 32, and so a block is aligned to 8 bytes only. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

typedef _Atomic gint64 SutCount;

/* Returns: (transfer full): @size zeroed bytes. */
static inline gpointer
sut_counted_alloc0 (gsize size)
{
  SutCount *count = g_malloc0 (sizeof *count + size);

  atomic_init (count, 1);
  return count + 1;
}

static inline gpointer
sut_counted_acquire (gpointer block)
{
  atomic_fetch_add_explicit ((SutCount *) block - 1, 1, memory_order_relaxed);
  return block;
}

/* @clear: (nullable): frees what the block holds, after its last reference. */
static inline void
sut_counted_release (gpointer block, GDestroyNotify clear)
{
  SutCount *count = (SutCount *) block - 1;

  if (atomic_fetch_sub_explicit (count, 1, memory_order_acq_rel) > 1)
    return;
  if (clear)
    clear (block);
  g_free (count);
}
