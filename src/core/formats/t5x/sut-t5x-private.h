#pragma once

#include "core/formats/flax/sut-pytree.h"
#include "core/formats/t5x/sut-t5x.h"
#include "core/formats/zarr/sut-zarr.h"

#define SUT_T5X_INDEX "checkpoint"
#define SUT_T5X_VERSION 3

typedef struct
{
  SutStructure base;
  SutMsgpack *root;
  gint64 version;
  gboolean is_lone; /* a file with every array inline, and no folder of its own */
  SutStore *others; /* nullable: what else its step folder holds */
} SutT5xStructure;

SutCheckpoint *_sut_t5x_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error);
gboolean _sut_t5x_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error);
