/* An operation moves or converts a tensor's values, and is written as one word:
 *
 *   transpose        swaps the axes of a matrix; a vector stays as it is
 *   permute=2,0,1    axis i of the result is the ith axis named; -1 is the last
 *   reshape=768,-1   the same elements in C order; -1 takes what is left
 *   cast=float16
 *   rotary=HEADS     within each head of axis 0, the even rows and then the odd: from interleaved pairs
 *                    (Meta's LLaMA, GGUF) to halves (transformers)
 *   unrotary=HEADS   the way back */
#pragma once

#include "core/tensor/sut-tensor.h"

typedef enum
{
  SUT_OPERATION_TRANSPOSE,
  SUT_OPERATION_PERMUTE,
  SUT_OPERATION_RESHAPE,
  SUT_OPERATION_CAST,
  SUT_OPERATION_ROTARY,
  SUT_OPERATION_UNROTARY,
} SutOperationKind;

typedef struct
{
  SutOperationKind kind;
  SutDtype dtype; /* of a cast */
  int count;
  gint64 numbers[SUT_MAX_RANK]; /* the axes, the shape, or the number of heads */
} SutOperation;

/* Fails with SUT_ERROR_USAGE if @word is written wrongly. */
gboolean sut_operation_parse (SutOperation *self, const char *word, GError **error);
/* Returns: (transfer full): the word, in its one plain spelling. */
char *sut_operation_to_text (const SutOperation *self);
const char *sut_operation_get_name (const SutOperation *self);

/* Reads nothing. Errors call the tensor @key.
 * Returns: (transfer full): a view of @input, or @input itself if the operation would change nothing. */
SutTensor *sut_operation_apply (const SutOperation *self, SutTensor *input, const char *key, GError **error);
/* The same for each of @words (ended by NULL) in turn. */
SutTensor *sut_operations_apply (const char *const *words, SutTensor *input, const char *key, GError **error);
