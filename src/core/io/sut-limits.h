/* Bounds far above any real model. Input past one is refused with SUT_ERROR_LIMIT, before it is built into
 * anything larger than itself. sut-tally.h has the messages, and docs/safety.md the same figures. */
#pragma once

#include <glib.h>

#define SUT_KIB ((gint64) 1024)
#define SUT_MIB (1024 * SUT_KIB)
#define SUT_GIB (1024 * SUT_MIB)

#define SUT_MAX_RANK 64
#define SUT_MAX_NESTING 256
#define SUT_MAX_KEY_LENGTH (64 * SUT_KIB)
/* of all keys together, which nesting can make far longer than the file */
#define SUT_MAX_KEYS_SIZE (256 * SUT_MIB)
/* tensors, values and containers of a checkpoint; also the items of any one list or map */
#define SUT_MAX_ENTRIES 4000000
/* values of any kind in an index, such as each number of a shape */
#define SUT_MAX_NODES 32000000
#define SUT_MAX_OPCODES 64000000
#define SUT_MAX_SHARDS 65536
#define SUT_MAX_CHUNKS 16000000
#define SUT_MAX_PIECES 4000000
#define SUT_MAX_LINES 4000000
/* JSON, text, a header, a pickle or a msgpack tree, less its array bytes */
#define SUT_MAX_INDEX_SIZE (512 * SUT_MIB)
#define SUT_MAX_OCDBT_NODE_SIZE (256 * SUT_MIB)
#define SUT_MAX_GIN_SIZE (16 * SUT_MIB)
/* an npy header, or a zarr array's JSON */
#define SUT_MAX_DESCRIPTION_SIZE SUT_MIB
/* of one tensor; low enough that bytes and bits still fit 63 bits */
#define SUT_MAX_ELEMENTS ((gint64) 1 << 52)
/* Elements that take no room on disk: in a whole checkpoint, those that strides repeat and those of absent
 * chunks. */
#define SUT_MAX_REPEATED_ELEMENTS ((gint64) 1 << 34)
#define SUT_MAX_ABSENT_ELEMENTS ((gint64) 1 << 38)
