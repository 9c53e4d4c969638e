/* Bounds far above any real model. Input past one is refused with SUT_ERROR_LIMIT. */
#pragma once

#include <glib.h>

#define SUT_KIB ((gint64) 1024)
#define SUT_MIB (1024 * SUT_KIB)
#define SUT_GIB (1024 * SUT_MIB)

#define SUT_MAX_RANK 64
#define SUT_MAX_NESTING 256
#define SUT_MAX_KEY_LENGTH (64 * SUT_KIB)
#define SUT_MAX_ENTRIES 32000000
#define SUT_MAX_SHARDS 65536
#define SUT_MAX_PIECES 16000000
/* JSON, a pickle or a msgpack tree, less its array bytes */
#define SUT_MAX_INDEX_SIZE SUT_GIB
/* of one tensor; low enough that bytes and bits still fit 63 bits */
#define SUT_MAX_ELEMENTS ((gint64) 1 << 52)
