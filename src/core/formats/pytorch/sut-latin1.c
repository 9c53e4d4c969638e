#include "config.h"

#include "core/formats/pytorch/sut-latin1.h"

#include "core/io/sut-limits.h"

#include <glib/gi18n-lib.h>

#define PAGE_SIZE (32 * SUT_KIB)

typedef struct
{
  SutSource parent;
  SutSource *inner;
  gint64 end; /* of the text in @inner */
  GMutex lock;
  GArray *starts; /* where the text of each page begins, as far as it is known */
} Latin1;

gint64
sut_latin1_measure (const guint8 *bytes, gint64 size)
{
  gint64 length = size;

  for (gint64 i = 0; i < size; i++)
    length += bytes[i] >> 7;
  return length;
}

GString *
sut_latin1_encode (const guint8 *bytes, gint64 size)
{
  GString *text = g_string_set_size (g_string_new (NULL), sut_latin1_measure (bytes, size));
  char *out = text->str;

  for (gint64 i = 0; i < size; i++)
    if (bytes[i] < 0x80)
      *out++ = (char) bytes[i];
    else
      {
        *out++ = (char) (0xc0 | bytes[i] >> 6);
        *out++ = (char) (bytes[i] & 0xbf);
      }
  return text;
}

gint64
sut_latin1_decode (const char *text, gint64 length, guint8 *out, gint64 *size)
{
  const guint8 *in = (const guint8 *) text;
  gint64 used = 0;
  gint64 made = 0;

  for (; used < length && made < *size; used++, made++)
    if (in[used] < 0x80)
      out[made] = in[used];
    else if ((in[used] & 0xfe) == 0xc2 && used + 1 < length)
      {
        out[made] = (guint8) (in[used] << 6 | (in[used + 1] & 0x3f));
        used++;
      }
    else
      break;
  *size = made;
  return used;
}

/* @buffer has room for the page and, after it, for its text. */
static gboolean
read_page (Latin1 *self, gint64 page, guint8 *buffer, GError **error)
{
  char *text = (char *) buffer + PAGE_SIZE;
  gint64 start = g_array_index (self->starts, gint64, page);
  gint64 wanted = MIN (PAGE_SIZE, self->parent.size - page * PAGE_SIZE);
  gint64 length = MIN (2 * wanted, self->end - start);
  gint64 size = wanted;

  if (!sut_source_read (self->inner, start, text, length, error))
    return FALSE;
  start += sut_latin1_decode (text, length, buffer, &size);
  if (size != wanted)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("%s is damaged: a NumPy array in it has fewer bytes than its shape needs. Copy or "
                        "download the file again."),
                     self->parent.file != NULL ? sut_file_get_path (self->parent.file) : "");
  if (page + 1 == self->starts->len)
    g_array_append_val (self->starts, start);
  return TRUE;
}

static gboolean
latin1_read (SutSource *source, gint64 offset, void *out, gint64 size, GError **error)
{
  Latin1 *self = (Latin1 *) source;
  g_autofree guint8 *buffer = g_malloc (PAGE_SIZE + 2 * MIN (PAGE_SIZE, source->size));
  gboolean ok = TRUE;

  g_mutex_lock (&self->lock);
  for (gint64 page = MIN (offset / PAGE_SIZE, self->starts->len - 1); ok && page * PAGE_SIZE < offset + size;
       page++)
    {
      gint64 from = MAX (offset, page * PAGE_SIZE);
      gint64 to = MIN (offset + size, (page + 1) * PAGE_SIZE);

      ok = read_page (self, page, buffer, error);
      if (ok && from < to)
        memcpy ((guint8 *) out + (from - offset), buffer + from % PAGE_SIZE, to - from);
    }
  g_mutex_unlock (&self->lock);
  return ok;
}

static gboolean
latin1_verify (SutSource *source, SutJob *job, GError **error)
{
  return sut_source_verify (((Latin1 *) source)->inner, job, error);
}

static void
latin1_finalize (SutSource *source)
{
  Latin1 *self = (Latin1 *) source;

  sut_source_unref (self->inner);
  g_array_unref (self->starts);
  g_mutex_clear (&self->lock);
}

SutSource *
sut_source_new_latin1 (SutSource *inner, gint64 offset, gint64 length, gint64 size)
{
  static const SutSourceClass klass = { latin1_read, latin1_verify, latin1_finalize };
  Latin1 *self = sut_source_alloc (&klass, sizeof *self, size, inner->file);

  self->inner = sut_source_ref (inner);
  self->end = offset + length;
  self->starts = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_array_append_val (self->starts, offset);
  g_mutex_init (&self->lock);
  return &self->parent;
}
