/* SHA-256 of tensors, for telling them apart across files and programs. */
#pragma once

#include "core/formats/sut-checkpoint.h"

/* In lower-case hexadecimal; "" where there is none. */
typedef struct
{
  /* Of the elements in C order, little-endian; of the stored bytes if the tensor has an encoding. An opaque
   * tensor has none unless its bytes are stored in one piece. */
  char sha256[65];
  /* Only for a tensor with an encoding that can be read: of its decoded values as float32. */
  char sha256_f32[65];
} SutHash;

/* Hashes each of @tensors (of SutTensor) into as many @hashes, on all cores; a repeated tensor is read once.
 * Blocks. Announces its own work to @job. */
gboolean sut_hash_compute_all (const GPtrArray *tensors, SutHash *hashes, SutJob *job, GError **error);
/* Reads no data. Returns: (transfer full): the hash of one line `KEY<tab>DTYPE<tab>[2, 3]` per tensor, in
 * order. */
char *sut_hash_index (SutCheckpoint *checkpoint);
