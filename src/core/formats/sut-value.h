/* A leaf that is not a tensor: a plain value, an empty container, or an object that can only be carried
 * along. Immutable. */
#pragma once

#include "core/io/sut-json-writer.h"
#include "core/tensor/sut-dtype.h"

typedef enum
{
  SUT_VALUE_NULL,
  SUT_VALUE_BOOL,
  SUT_VALUE_INT,
  SUT_VALUE_BIG_INT, /* does not fit 64 signed bits; @text has it in decimal */
  SUT_VALUE_FLOAT,
  SUT_VALUE_STRING,
  SUT_VALUE_BYTES,
  SUT_VALUE_EMPTY_MAP,
  SUT_VALUE_EMPTY_LIST,
  SUT_VALUE_OBJECT, /* @text describes it; only the structure that it came from can write it */
  SUT_VALUE_LIST,   /* only in metadata, where a list is one value; @text is its JSON */
} SutValueKind;

typedef struct
{
  SutValueKind kind;
  gint64 integer;      /* BOOL, INT */
  double real;         /* FLOAT */
  gboolean is_complex; /* an OBJECT that is the number @real + @imaginary i */
  double imaginary;
  gsize length; /* of @text, which is followed by a NUL */
  char text[];  /* BIG_INT, STRING, BYTES, OBJECT, LIST */
} SutValue;

/* Each returns: (transfer full) */
SutValue *sut_value_new (SutValueKind kind); /* NULL, EMPTY_MAP or EMPTY_LIST */
SutValue *sut_value_new_bool (gboolean value);
SutValue *sut_value_new_int (gint64 value);
SutValue *sut_value_new_float (double value);
SutValue *sut_value_new_complex (double real, double imaginary);
SutValue *sut_value_new_text (SutValueKind kind, const char *text, gssize length);

/* One little-endian element of @dtype, which is not complex. */
SutValue *sut_value_new_element (SutDtype dtype, const void *element);
SutValue *sut_value_ref (SutValue *self);
void sut_value_unref (SutValue *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutValue, sut_value_unref)

gboolean sut_value_equal (const SutValue *a, const SutValue *b);
/* "int", "str", "dict", ... as Python would call it. */
const char *sut_value_get_type_name (const SutValue *self);
/* Returns: (transfer full): one printable line, cut short if it is long. */
char *sut_value_to_text (const SutValue *self);
/* JSON lacks bytes, which become {"hex"}; complex numbers, which become {"real", "imag"}; and other objects,
 * which are written as their sut_value_to_text(). */
void sut_value_write_json (const SutValue *self, SutJsonWriter *writer, const char *key);
