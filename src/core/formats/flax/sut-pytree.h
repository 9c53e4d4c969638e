/* What Flax, T5X and Orbax have in common: a tree of maps with text keys, and of sequences. */
#pragma once

#include "core/formats/sut-adapt.h"

extern const SutFormat sut_format_flax;
extern const SutFormat sut_format_t5x;
extern const SutFormat sut_format_orbax;

/* The value kinds that all three hold. */
#define SUT_PYTREE_VALUES                                                                                    \
  (SUT_BIT (SUT_VALUE_NULL) | SUT_BIT (SUT_VALUE_BOOL) | SUT_BIT (SUT_VALUE_INT) | SUT_BIT (SUT_VALUE_FLOAT) \
   | SUT_BIT (SUT_VALUE_STRING) | SUT_BIT (SUT_VALUE_EMPTY_MAP) | SUT_BIT (SUT_VALUE_EMPTY_LIST))

static inline gboolean
sut_pytree_is_msgpack (const SutFormat *format)
{
  return format == &sut_format_flax || format == &sut_format_t5x;
}

/* sut_checkpoint_adapt(), after which every level is a name, or a position in a whole list where the format
 * should have a sequence, and no container has a name twice. Returns: (transfer full) */
SutCheckpoint *sut_pytree_adapt (SutCheckpoint *checkpoint, const SutCapacity *capacity, SutNotes *notes,
                                 GError **error);
