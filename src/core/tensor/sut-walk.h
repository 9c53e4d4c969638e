/* Going through a whole tensor in bounded memory: by boxes in the order that it reads best, or as one
 * stream in C order. */
#pragma once

#include "core/io/sut-output.h"
#include "core/tensor/sut-tensor.h"

/* A grid of equal boxes over a tensor. It depends on the tensor alone, never on the number of threads. */
typedef struct
{
  int rank;
  gint64 shape[SUT_MAX_RANK];
  gint64 tile[SUT_MAX_RANK]; /* whole grains; the boxes of one tile follow each other */
  gint64 block[SUT_MAX_RANK];
  gint64 block_count; /* elements of the largest box */
  gint64 n_boxes;     /* 0 for an empty tensor */
} SutWalk;

/* Boxes of about @elements, or one grain where that is larger, up to four million elements. They suit
 * @partner (nullable, of the same shape) too. */
void sut_walk_init (SutWalk *self, SutTensor *tensor, SutTensor *partner, gint64 elements);
void sut_walk_get_box (const SutWalk *self, gint64 index, SutBox *box);

typedef gboolean (*SutStreamFunc) (const void *data, gint64 size, gpointer user_data, GError **error);

/* Gives @func the elements in C order, in pieces of whole elements, and advances @job by their bytes. Where
 * that order would read the tensor many times over, it goes through a scratch file once. */
gboolean sut_tensor_stream (SutTensor *self, SutStreamFunc func, gpointer user_data, SutJob *job,
                            GError **error);
/* Appends the elements to @sink in C order and advances @job by their bytes.
 * @crc: (nullable) (inout): a running CRC-32. Without one, no order needs a scratch file. */
gboolean sut_tensor_write (SutTensor *self, SutSink *sink, guint32 *crc, SutJob *job, GError **error);
/* The same without a CRC, but a tensor that has an encoding is written as its encoded bytes. */
gboolean sut_tensor_write_stored (SutTensor *self, SutSink *sink, SutJob *job, GError **error);
/* Returns: (transfer full): all elements; only for tensors known to be small. */
GBytes *sut_tensor_read_all (SutTensor *self, GError **error);
/* Returns: (transfer full): the elements in C order, in a scratch file. @job is only checked. */
SutSource *sut_tensor_spill (SutTensor *self, SutJob *job, GError **error);
/* Returns: how many elements in C order must be read together for each grain to be read once. */
gint64 sut_tensor_get_band (SutTensor *self);
