/* Protocol buffers, field by field and in place, so that a rewrite can copy what it does not understand. */
#pragma once

#include <glib.h>

typedef enum
{
  SUT_WIRE_VARINT = 0,
  SUT_WIRE_64_BITS = 1,
  SUT_WIRE_BYTES = 2,
  SUT_WIRE_32_BITS = 5,
} SutWireType;

/* A field's number and wire type in one, as the file has them. */
#define SUT_PROTO_TAG(number, type) ((number) << 3 | SUT_WIRE_##type)

/* What is left to read of a message. */
typedef struct
{
  const guint8 *at, *end;
} SutProtoSpan;

typedef struct
{
  guint64 tag;
  guint64 value;        /* of a varint */
  SutProtoSpan content; /* of any other type */
  SutProtoSpan whole;   /* with the tag */
} SutProtoField;

/* Takes the next field off @message. Returns: FALSE at its end, or at damage, which leaves it not empty. */
gboolean sut_proto_next (SutProtoSpan *message, SutProtoField *field);

static inline gsize
sut_proto_size (SutProtoSpan span)
{
  return span.end - span.at;
}

void sut_proto_append_field (GString *out, const SutProtoField *field);
void sut_proto_append_int (GString *out, guint64 tag, gint64 value);
void sut_proto_append_bytes (GString *out, guint64 tag, const char *data, gsize size);
