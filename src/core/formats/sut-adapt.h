/* Fitting a checkpoint to what a format can hold, with a note for everything that does not survive. */
#pragma once

#include "core/formats/sut-format.h"

#define SUT_BIT(n) ((guint32) 1 << (n))
#define SUT_ALL_DTYPES (SUT_BIT (SUT_N_DTYPES) - 1)

typedef struct
{
  const SutFormat *format;
  guint32 dtypes;      /* SUT_BIT of each SutDtype that it holds; others are widened exactly, or refused */
  guint32 value_kinds; /* SUT_BIT of each SutValueKind that it holds; others are left out */
  gboolean ties;       /* else each key gets a copy */
  gboolean metadata;   /* else it is left out */
  gboolean flat;       /* a path becomes one level, its key; keys that then collide are refused */
  gboolean named_root; /* it cannot hold a leaf without a name, so a bare tensor is given one */
                       /* Optional: whether it holds this tensor, which has an encoding, as it is. */
  gboolean (*holds_encoded) (SutTensor *tensor);
} SutCapacity;

/* An unchanged leaf that came from a file of the same format always stays as it is: an object, an opaque or
 * encoded tensor. Any other encoded tensor is decoded, and any other opaque one is left out.
 * Returns: (transfer full) */
SutCheckpoint *sut_checkpoint_adapt (SutCheckpoint *checkpoint, const SutCapacity *capacity, SutNotes *notes,
                                     GError **error);

/* Returns: (transfer none) (nullable): @entry's origin, if that was read from a file of @format. */
SutEntry *sut_entry_get_origin_in (const SutEntry *entry, const SutFormat *format);
