/* Writing JSON. In every call @key is the member's name inside an object, and NULL elsewhere. */
#pragma once

#include <glib.h>

typedef struct _SutJsonWriter SutJsonWriter;

/* Containers nested less than @indented_depth deep get a line per child; 0 writes no white space at all. */
SutJsonWriter *sut_json_writer_new (int indented_depth);
void sut_json_writer_free (SutJsonWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutJsonWriter, sut_json_writer_free)

void sut_json_write_object (SutJsonWriter *self, const char *key);
void sut_json_write_array (SutJsonWriter *self, const char *key);
/* Closes the innermost container. */
void sut_json_write_end (SutJsonWriter *self);

/* NULL writes null. */
void sut_json_write_string (SutJsonWriter *self, const char *key, const char *value);
void sut_json_write_int (SutJsonWriter *self, const char *key, gint64 value);
/* NaN and the infinities, which JSON lacks, become null. */
void sut_json_write_double (SutJsonWriter *self, const char *key, double value);
void sut_json_write_bool (SutJsonWriter *self, const char *key, gboolean value);
void sut_json_write_null (SutJsonWriter *self, const char *key);
void sut_json_write_ints (SutJsonWriter *self, const char *key, const gint64 *values, gsize count);
/* @json is JSON text already. */
void sut_json_write_raw (SutJsonWriter *self, const char *key, const char *json);

/* Returns: (transfer none): the text so far, without a final newline. The caller may drain it. */
GString *sut_json_writer_get_text (SutJsonWriter *self);

/* Appends @text (@length bytes, or -1) in quotes. Control characters are escaped, so the result is safe on
 * a terminal; a byte that is not UTF-8 becomes U+FFFD. */
void sut_json_append_string (GString *out, const char *text, gssize length);
/* Returns: (transfer full): the same as a new string. */
char *sut_json_quote (const char *text);
