#include "core/tokenizers/sut-protobuf.h"

static inline gboolean
take_varint (SutProtoSpan *span, guint64 *value)
{
  *value = 0;
  for (int shift = 0; shift < 64 && span->at < span->end; shift += 7)
    {
      guint8 byte = *span->at++;

      *value |= (guint64) (byte & 0x7F) << shift;
      if (byte < 0x80)
        return TRUE;
    }
  return FALSE;
}

gboolean
sut_proto_next (SutProtoSpan *message, SutProtoField *field)
{
  SutProtoSpan rest = *message;
  guint64 size = 0;

  if (!take_varint (&rest, &field->tag) || field->tag >> 3 == 0)
    return FALSE;
  switch (field->tag & 7)
    {
    case SUT_WIRE_VARINT:
      if (!take_varint (&rest, &field->value))
        return FALSE;
      break;
    case SUT_WIRE_BYTES:
      if (!take_varint (&rest, &size))
        return FALSE;
      break;
    case SUT_WIRE_32_BITS:
      size = 4;
      break;
    case SUT_WIRE_64_BITS:
      size = 8;
      break;
    default:
      return FALSE;
    }
  if (size > sut_proto_size (rest))
    return FALSE;

  field->content = (SutProtoSpan){ rest.at, rest.at + size };
  field->whole = (SutProtoSpan){ message->at, rest.at + size };
  message->at = rest.at + size;
  return TRUE;
}

static void
append_varint (GString *out, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (out, (char) (value | 0x80));
  g_string_append_c (out, (char) value);
}

void
sut_proto_append_field (GString *out, const SutProtoField *field)
{
  g_string_append_len (out, (const char *) field->whole.at, (gssize) sut_proto_size (field->whole));
}

void
sut_proto_append_int (GString *out, guint64 tag, gint64 value)
{
  append_varint (out, tag);
  append_varint (out, (guint64) value);
}

void
sut_proto_append_bytes (GString *out, guint64 tag, const char *data, gsize size)
{
  sut_proto_append_int (out, tag, (gint64) size);
  g_string_append_len (out, data, (gssize) size);
}
