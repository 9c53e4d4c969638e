/* One side's keys as the matcher by names sees them. Layers that lie in one tensor are keys of their own, and
 * a stack that the other side counts from the other end is renumbered. */
#pragma once

#include "core/model/sut-links.h"

typedef struct
{
  const char *name;      /* NULL if it is no tensor, or if its layers stand for it */
  SutTensor *tensor;     /* nullable; of a layer, only the shape and the dtype are its own */
  guint position;        /* in the table */
  guint layer, n_layers; /* 0 of 0 unless it is one layer of that entry */
  int layer_axis;
  gboolean direction_known; /* the sizes of its stack's stages show from which end the other side counts */
} SutKey;

typedef struct
{
  SutCheckpoint *table;
  GArray *keys; /* of SutKey: one for each entry of the table, and then the layers */
  GStringChunk *names;
  GPtrArray *views;
} SutKeyList;

/* Fills both lists, which borrow from @mapping. */
void sut_key_lists_init (SutKeyList *sources, SutKeyList *targets, SutMapping *mapping);
void sut_key_list_clear (SutKeyList *self);

static inline SutKey *
sut_key_list_get (const SutKeyList *self, guint index)
{
  return &g_array_index (self->keys, SutKey, index);
}
