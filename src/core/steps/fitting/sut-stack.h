/* Stacks of numbered layers, such as `encoder.layer.0` or `decoder/layers_0`. */
#pragma once

#include "core/steps/sut-config.h"

/* Returns: whether a part of @key is a number, or ends in `_` and one. The first such after @depth others is
 * its layer: it begins at @start and ends before @end. */
gboolean sut_key_find_layer (const char *key, guint depth, gsize *start, gsize *end, guint *layer);

typedef struct
{
  GHashTable *prefixes; /* of the keys, up to the number; several where optimizer state mirrors the stack */
  const char *first;    /* one of them */
  guint count;
  guint depth;         /* how many numbers come before the layer's: 1 for the blocks of a stage */
  gboolean has_rivals; /* the model has other stacks */
} SutStack;

/* @pattern: (nullable): what the stack's keys match. Fails unless that leaves one choice. A stack that it
 * names alone may have gaps, which count.
 * Returns: (transfer full) */
SutStack *sut_stack_find (SutCheckpoint *checkpoint, const char *pattern, GError **error);
void sut_stack_free (SutStack *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutStack, sut_stack_free)

/* Makes @config say, in @state's model, that the stack now has the layers @order (of gint64). */
void sut_stack_update_config (const SutStack *self, const GArray *order, SutConfig *config, SutState *state);
