/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), } */
#include "config.h"

#include "core/formats/numpy/sut-npy-type.h"
#include "core/formats/numpy/sut-npy.h"
#include "core/io/sut-tally.h"

#include <glib/gi18n-lib.h>

#define ALIGNMENT 64

typedef struct
{
  SutNpyType type;
  gboolean guessed;
  gboolean fortran;
  gboolean too_many_axes;
  int rank;
  gint64 shape[SUT_MAX_RANK];
} Header;

static gboolean
accept (const char **at, const char *token)
{
  while (g_ascii_isspace (**at))
    (*at)++;
  if (strncmp (*at, token, strlen (token)) != 0)
    return FALSE;
  *at += strlen (token);
  return TRUE;
}

/* Returns: (transfer full) (nullable): the text between the quotes, with its escapes as they are. */
static char *
parse_string (const char **at)
{
  const char *start;

  if (!accept (at, "'") && !accept (at, "\"") && !accept (at, "u'"))
    return NULL;
  for (start = *at; **at != start[-1]; (*at)++)
    if (**at == '\0' || (**at == '\\' && *++*at == '\0'))
      return NULL;
  return g_strndup (start, (*at)++ - start);
}

/* A record's fields are lists and tuples of any depth. */
static gboolean
skip_brackets (const char **at)
{
  for (gint64 depth = 1; depth > 0;)
    {
      g_autofree char *string = parse_string (at);

      if (string != NULL)
        continue;
      if (**at == '\0')
        return FALSE;
      depth += (strchr ("[({", **at) != NULL) - (strchr ("])}", **at) != NULL);
      (*at)++;
    }
  return TRUE;
}

static gboolean
parse_descr (const char **at, Header *header)
{
  g_autofree char *descr = parse_string (at);

  header->type = sut_npy_type_parse (descr != NULL ? descr : "V");
  header->guessed = descr != NULL && g_str_has_suffix (descr, "V2");
  return descr != NULL || ((accept (at, "[") || accept (at, "(")) && skip_brackets (at));
}

static gboolean
parse_shape (const char **at, Header *header)
{
  if (!accept (at, "("))
    return FALSE;
  for (header->rank = 0; !accept (at, ")"); header->rank++)
    {
      char *end;

      header->too_many_axes = header->rank == SUT_MAX_RANK;
      if (header->too_many_axes || !g_ascii_isdigit (**at))
        return FALSE;
      header->shape[header->rank] = g_ascii_strtoll (*at, &end, 10);
      *at = end + (*end == 'L');
      if (!accept (at, ",") && **at != ')')
        return FALSE;
    }
  return TRUE;
}

static gboolean
parse_header (const char *text, Header *header)
{
  gboolean has_descr = FALSE, has_order = FALSE, has_shape = FALSE;

  if (!accept (&text, "{"))
    return FALSE;
  while (!accept (&text, "}"))
    {
      g_autofree char *key = parse_string (&text);
      gboolean ok = FALSE;

      if (key == NULL || !accept (&text, ":"))
        return FALSE;
      if (g_str_equal (key, "descr"))
        ok = has_descr = parse_descr (&text, header);
      else if (g_str_equal (key, "shape"))
        ok = has_shape = parse_shape (&text, header);
      else if (g_str_equal (key, "fortran_order"))
        {
          header->fortran = accept (&text, "True");
          ok = has_order = header->fortran || accept (&text, "False");
        }
      if (!ok || (!accept (&text, ",") && *text != '}'))
        return FALSE;
    }
  return has_descr && has_order && has_shape;
}

static gpointer
fail_truncated (SutSource *source, const char *key, GError **error)
{
  const char *path = sut_file_get_path (source->file);

  if (key == NULL)
    return sut_fail_null (
        error, SUT_ERROR_TRUNCATED,
        _ ("%s is truncated: it has fewer bytes than its shape needs. Copy or download the file "
           "again."),
        path);
  return sut_fail_null (
      error, SUT_ERROR_TRUNCATED,
      _ ("%s is damaged: “%s” is truncated, and has fewer bytes than its shape needs. Copy or "
         "download the file again."),
      path, key);
}

static gpointer
fail_header (SutSource *source, const char *key, GError **error)
{
  const char *path = sut_file_get_path (source->file);

  if (key == NULL)
    return sut_fail_null (
        error, SUT_ERROR_DAMAGED,
        _ ("%s is damaged: its header does not describe a NumPy array. Copy or download the file "
           "again."),
        path);
  return sut_fail_null (
      error, SUT_ERROR_DAMAGED,
      _ ("%s is damaged: the header of “%s” does not describe a NumPy array. Copy or download "
         "the file again."),
      path, key);
}

/* @data_offset: (out). Returns: (transfer full) */
static char *
read_header_text (SutSource *source, const char *key, gint64 *data_offset, GError **error)
{
  guint8 start[SUT_NPY_MAGIC_SIZE + 2 + sizeof (guint32)];
  guint8 *version = start + SUT_NPY_MAGIC_SIZE;
  g_autofree char *text = NULL;
  guint32 length = 0;
  gint64 offset;

  if (source->size < (gint64) sizeof start)
    return fail_truncated (source, key, error);
  if (!sut_source_read (source, 0, start, sizeof start, error))
    return NULL;
  offset = version[0] == 1 ? sizeof start - sizeof (guint16) : sizeof start;
  memcpy (&length, version + 2, offset - SUT_NPY_MAGIC_SIZE - 2);
  if (version[0] < 1 || version[0] > 3)
    return fail_header (source, key, error);
  *data_offset = offset + length;
  if (*data_offset > source->size)
    return fail_truncated (source, key, error);

  if (!sut_check_limit (SUT_LIMIT_DESCRIPTION_SIZE, length, sut_file_get_path (source->file), error))
    return NULL;
  text = g_malloc0 (length + 1);
  return sut_source_read (source, offset, text, length, error) ? g_steal_pointer (&text) : NULL;
}

SutTensor *
sut_npy_read (SutSource *source, const char *key, SutNotes *notes, GError **error)
{
  gint64 offset = 0;
  g_autofree char *text = read_header_text (source, key, &offset, error);
  Header header = { 0 };
  gint64 count;

  if (text == NULL)
    return NULL;
  if (!parse_header (text, &header) || !sut_shape_count (header.rank, header.shape, &count))
    {
      if (!header.too_many_axes)
        return fail_header (source, key, error);
      sut_fail_limit (error, SUT_LIMIT_RANK, sut_file_get_path (source->file));
      return NULL;
    }
  if (header.type.size > 0 && count > (source->size - offset) / header.type.size)
    return fail_truncated (source, key, error);
  if (header.type.encoding != NULL)
    return sut_tensor_new_opaque (header.type.encoding, header.rank, header.shape, source);

  if (header.guessed)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        _ ("Arrays of two nameless bytes (V2) are read as bfloat16, which is how NumPy saves that type. "
           "This is a guess."));
  return sut_npy_type_view (&header.type, source, offset, header.rank, header.shape, header.fortran);
}

GString *
sut_npy_make_header (SutTensor *tensor)
{
  static const char start[] = SUT_NPY_MAGIC "\1\0\0";
  GString *header = g_string_new_len (start, sizeof start);
  guint16 length;

  g_string_append_printf (header, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                          tensor->dtype == SUT_DTYPE_BFLOAT16 ? "<V2"
                                                              : sut_npy_type_get_descr (tensor->dtype));
  for (int i = 0; i < tensor->rank; i++)
    g_string_append_printf (header, "%s%" G_GINT64_FORMAT, i > 0 ? ", " : "", tensor->shape[i]);
  g_string_append (header, tensor->rank == 1 ? ",), }" : "), }");
  while ((header->len + 1) % ALIGNMENT != 0)
    g_string_append_c (header, ' ');
  g_string_append_c (header, '\n');

  length = (guint16) (header->len - sizeof start);
  memcpy (header->str + sizeof start - sizeof length, &length, sizeof length);
  return header;
}
