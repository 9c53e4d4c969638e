/* Counting against the bounds of sut-limits.h, and refusing in the same words in every format. */
#pragma once

#include "core/io/sut-error.h"
#include "core/io/sut-limits.h"

typedef enum
{
  SUT_LIMIT_RANK,
  SUT_LIMIT_NESTING,
  SUT_LIMIT_KEY_LENGTH,
  SUT_LIMIT_KEYS_SIZE,
  SUT_LIMIT_ENTRIES,
  SUT_LIMIT_NODES,
  SUT_LIMIT_OPCODES,
  SUT_LIMIT_SHARDS,
  SUT_LIMIT_CHUNKS,
  SUT_LIMIT_PIECES,
  SUT_LIMIT_LINES,
  SUT_LIMIT_INDEX_SIZE,
  SUT_LIMIT_OCDBT_NODE_SIZE,
  SUT_LIMIT_GIN_SIZE,
  SUT_LIMIT_DESCRIPTION_SIZE,
  SUT_LIMIT_REPEATED_ELEMENTS,
  SUT_LIMIT_ABSENT_ELEMENTS,
} SutLimit;

/* Sets @error to say that the file @name is past @limit. Returns: FALSE */
gboolean sut_fail_limit (GError **error, SutLimit limit, const char *name);
/* The same, if @amount is past it. Returns: whether it is within. */
gboolean sut_check_limit (SutLimit limit, guint64 amount, const char *name, GError **error);

/* What a tree would add to a checkpoint. Readers go over it once with this alone, before they build it. */
typedef struct
{
  const char *name; /* of the file */
  gint64 entries;
  gint64 keys_size;
} SutTally;

/* Counts a tensor, a value or a container whose key has @depth levels and @key_length bytes. */
gboolean sut_tally_add (SutTally *self, guint depth, gint64 key_length, GError **error);
