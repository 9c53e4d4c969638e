#include <math.h>

#include "core/formats/sut-value.h"
#include "core/io/sut-text.h"
#include "core/tensor/sut-convert.h"

#define SHOWN_LENGTH 200

SutValue *
sut_value_new_text (SutValueKind kind, const char *text, gssize length)
{
  gsize size = length < 0 ? strlen (text) : (gsize) length;
  SutValue *self = g_atomic_rc_box_alloc0 (sizeof *self + size + 1);

  self->kind = kind;
  self->length = size;
  if (size > 0)
    memcpy (self->text, text, size);
  return self;
}

SutValue *
sut_value_new (SutValueKind kind)
{
  return sut_value_new_text (kind, "", 0);
}

SutValue *
sut_value_new_bool (gboolean value)
{
  SutValue *self = sut_value_new (SUT_VALUE_BOOL);

  self->integer = value != FALSE;
  return self;
}

SutValue *
sut_value_new_int (gint64 value)
{
  SutValue *self = sut_value_new (SUT_VALUE_INT);

  self->integer = value;
  return self;
}

SutValue *
sut_value_new_float (double value)
{
  SutValue *self = sut_value_new (SUT_VALUE_FLOAT);

  self->real = value;
  return self;
}

SutValue *
sut_value_new_complex (double real, double imaginary)
{
  g_autofree char *a = sut_text_from_double (real);
  g_autofree char *b = sut_text_from_double (imaginary);
  g_autofree char *text = g_strdup_printf ("complex(%s, %s)", a, b);
  SutValue *self = sut_value_new_text (SUT_VALUE_OBJECT, text, -1);

  self->is_complex = TRUE;
  self->real = real;
  self->imaginary = imaginary;
  return self;
}

SutValue *
sut_value_new_element (SutDtype dtype, const void *element)
{
  g_autofree char *digits = NULL;
  gint64 integer;
  double real;

  if (sut_dtype_kind (dtype) == SUT_KIND_FLOAT)
    {
      sut_convert_to_double (dtype, element, &real, 1);
      return sut_value_new_float (real);
    }
  if (sut_convert (dtype, element, SUT_DTYPE_INT64, &integer, 1) == 0)
    return dtype == SUT_DTYPE_BOOL ? sut_value_new_bool (integer != 0) : sut_value_new_int (integer);
  digits = sut_convert_to_text (dtype, element);
  return sut_value_new_text (SUT_VALUE_BIG_INT, digits, -1);
}

SutValue *
sut_value_ref (SutValue *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
sut_value_unref (SutValue *self)
{
  g_atomic_rc_box_release (self);
}

gboolean
sut_value_equal (const SutValue *a, const SutValue *b)
{
  return a->kind == b->kind && a->integer == b->integer
         && (a->real == b->real || (isnan (a->real) && isnan (b->real))) && a->length == b->length
         && memcmp (a->text, b->text, a->length) == 0;
}

const char *
sut_value_get_type_name (const SutValue *self)
{
  static const char *const names[] = {
    [SUT_VALUE_NULL] = "None",     [SUT_VALUE_BOOL] = "bool",      [SUT_VALUE_INT] = "int",
    [SUT_VALUE_BIG_INT] = "int",   [SUT_VALUE_FLOAT] = "float",    [SUT_VALUE_STRING] = "str",
    [SUT_VALUE_BYTES] = "bytes",   [SUT_VALUE_EMPTY_MAP] = "dict", [SUT_VALUE_EMPTY_LIST] = "list",
    [SUT_VALUE_OBJECT] = "object", [SUT_VALUE_LIST] = "list",
  };

  return names[self->kind];
}

static char *
float_to_text (double value)
{
  g_autofree char *text = sut_text_from_double (value);

  return g_strconcat (text, strpbrk (text, ".en") ? "" : ".0", NULL);
}

static char *
bytes_to_text (const SutValue *self)
{
  GString *text = g_string_new ("b\"");

  for (gsize i = 0; i < MIN (self->length, SHOWN_LENGTH / 4); i++)
    if (g_ascii_isprint (self->text[i]) && !strchr ("\"\\", self->text[i]))
      g_string_append_c (text, self->text[i]);
    else
      g_string_append_printf (text, "\\x%02x", (guchar) self->text[i]);
  return g_string_free (g_string_append (text, self->length > SHOWN_LENGTH / 4 ? "…\"" : "\""), FALSE);
}

static char *
shorten (const SutValue *self, const char *quote)
{
  gsize length = MIN (strlen (self->text), SHOWN_LENGTH);
  g_autofree char *start = NULL;
  g_autofree char *printable = NULL;

  while (length > 0 && (self->text[length] & 0xC0) == 0x80)
    length--;
  start = g_strndup (self->text, length);
  printable = sut_text_printable (start);
  return g_strconcat (quote, printable, length < self->length ? "…" : "", quote, NULL);
}

char *
sut_value_to_text (const SutValue *self)
{
  switch (self->kind)
    {
    case SUT_VALUE_NULL:
      return g_strdup ("None");
    case SUT_VALUE_BOOL:
      return g_strdup (self->integer ? "True" : "False");
    case SUT_VALUE_INT:
      return g_strdup_printf ("%" G_GINT64_FORMAT, self->integer);
    case SUT_VALUE_FLOAT:
      return float_to_text (self->real);
    case SUT_VALUE_STRING:
      return shorten (self, "\"");
    case SUT_VALUE_BYTES:
      return bytes_to_text (self);
    case SUT_VALUE_EMPTY_MAP:
      return g_strdup ("{}");
    case SUT_VALUE_EMPTY_LIST:
      return g_strdup ("[]");
    default:
      return shorten (self, "");
    }
}

static void
write_as_object (const SutValue *self, SutJsonWriter *writer, const char *key)
{
  g_autoptr (GString) hex = g_string_new (NULL);

  sut_json_write_object (writer, key);
  if (self->is_complex)
    {
      sut_json_write_double (writer, "real", self->real);
      sut_json_write_double (writer, "imag", self->imaginary);
    }
  else
    {
      for (gsize i = 0; i < self->length; i++)
        g_string_append_printf (hex, "%02x", (guchar) self->text[i]);
      sut_json_write_string (writer, "hex", hex->str);
    }
  sut_json_write_end (writer);
}

void
sut_value_write_json (const SutValue *self, SutJsonWriter *writer, const char *key)
{
  g_autofree char *text = self->kind == SUT_VALUE_STRING ? NULL : sut_value_to_text (self);

  if (self->kind == SUT_VALUE_STRING)
    {
      sut_json_write_raw (writer, key, "");
      sut_json_append_string (sut_json_writer_get_text (writer), self->text, (gssize) self->length);
    }
  else if (self->kind == SUT_VALUE_NULL)
    sut_json_write_null (writer, key);
  else if (self->kind == SUT_VALUE_BOOL)
    sut_json_write_bool (writer, key, self->integer != 0);
  else if (self->kind == SUT_VALUE_BYTES || self->is_complex)
    write_as_object (self, writer, key);
  else if (self->kind == SUT_VALUE_OBJECT || !isfinite (self->real))
    sut_json_write_string (writer, key, text);
  else
    sut_json_write_raw (writer, key,
                        self->kind == SUT_VALUE_BIG_INT || self->kind == SUT_VALUE_LIST ? self->text : text);
}
