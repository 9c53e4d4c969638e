/* GGUF: `GGUF`, a version and two counts; typed key-value pairs; a table of tensors; padding; the data. */
#pragma once

#include "core/formats/sut-format.h"

#define SUT_GGUF_DEFAULT_ALIGNMENT 32

extern const SutFormat sut_format_gguf;

typedef enum
{
  SUT_GGUF_UINT8,
  SUT_GGUF_INT8,
  SUT_GGUF_UINT16,
  SUT_GGUF_INT16,
  SUT_GGUF_UINT32,
  SUT_GGUF_INT32,
  SUT_GGUF_FLOAT32,
  SUT_GGUF_BOOL,
  SUT_GGUF_STRING,
  SUT_GGUF_ARRAY,
  SUT_GGUF_UINT64,
  SUT_GGUF_INT64,
  SUT_GGUF_FLOAT64,
} SutGgufType;

/* The slot of a metadata entry: where its value lies in the file. */
typedef struct
{
  SutGgufType type;
  gint64 offset;
  gint64 size;
} SutGgufPair;

/* Returns: FALSE unless @type is a number or a bool. */
gboolean sut_gguf_type_get_dtype (SutGgufType type, SutDtype *dtype);
/* Returns: the integer that @checkpoint's metadata has under @key, else @fallback. */
gint64 sut_gguf_get_int (SutCheckpoint *checkpoint, const char *key, gint64 fallback);

/* Reads one file, whether or not it is a part of a split model. Returns: (transfer full) */
SutCheckpoint *sut_gguf_read (SutFile *file, GError **error);
SutCheckpoint *sut_gguf_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error);
gboolean sut_gguf_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error);
