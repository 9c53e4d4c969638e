/* Pickle protocol 2 has no bytes. It spells them as a string, in UTF-8, with one code point for each. */
#pragma once

#include "core/io/sut-source.h"

/* The length of @bytes when spelt that way. */
gint64 sut_latin1_measure (const guint8 *bytes, gint64 size);
/* Returns: (transfer full) */
GString *sut_latin1_encode (const guint8 *bytes, gint64 size);
/* Decodes until @out has *@size bytes or @text ends, and sets *@size to how many it has.
 * Returns: how much of @text was used. It stops early at anything that is not such a code point. */
gint64 sut_latin1_decode (const char *text, gint64 length, guint8 *out, gint64 *size);

/* The @size bytes that a range of @inner spells. Returns: (transfer full) */
SutSource *sut_source_new_latin1 (SutSource *inner, gint64 offset, gint64 length, gint64 size);
