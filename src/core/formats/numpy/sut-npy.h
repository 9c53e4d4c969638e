/* One array in the npy format: a file of its own, or a member of an npz. */
#pragma once

#include "core/formats/sut-adapt.h"

#define SUT_NPY_MAGIC "\x93NUMPY"
#define SUT_NPY_MAGIC_SIZE 6

extern const SutFormat sut_format_npy;
extern const SutFormat sut_format_npz;

/* Reads the header that @source starts with. @key is NULL for a file of its own. Tells @notes of a guess.
 * Returns: (transfer full) */
SutTensor *sut_npy_read (SutSource *source, const char *key, SutNotes *notes, GError **error);

/* What @format, which is one of the two, can hold of @checkpoint. Returns: (transfer full) */
SutCheckpoint *sut_npy_adapt (SutCheckpoint *checkpoint, const SutFormat *format, SutNotes *notes,
                              GError **error);
/* Returns: (transfer full): what comes before the elements of @tensor. */
GString *sut_npy_make_header (SutTensor *tensor);
