#include "config.h"

#include "core/io/sut-inflate.h"

#include "core/io/sut-limits.h"
#include "core/io/sut-workers.h"

#include <glib/gi18n-lib.h>
#include <zlib.h>

#define BUFFER_SIZE (64 * SUT_KIB)
/* zlib's state and its window */
#define POINT_SIZE (40 * SUT_KIB)
#define MAX_POINTS 128
/* An archive may have thousands of members; only those read most recently keep a cursor and points. */
#define MAX_WARM 20

typedef struct
{
  SutSource parent;
  SutSource *stream;
  char *label;
  gint64 span; /* between access points */

  GMutex lock;
  z_stream *cursor;  /* nullable */
  GPtrArray *points; /* nullable; point i is a copy of the cursor at (i + 1) * span */
  GList warm_link;   /* its data is set while it is in the queue; under warm_lock */
} Inflated;

static GMutex warm_lock;
static GQueue warm = G_QUEUE_INIT;

static void
cursor_free (z_stream *cursor)
{
  inflateEnd (cursor);
  g_free (cursor);
}

/* @from: (nullable): NULL for the start of the stream. */
static z_stream *
cursor_new (z_stream *from)
{
  z_stream *cursor = g_new0 (z_stream, 1);

  if ((from != NULL ? inflateCopy (cursor, from) : inflateInit2 (cursor, -MAX_WBITS)) != Z_OK)
    g_error ("zlib is out of memory");
  cursor->avail_in = 0;
  return cursor;
}

static void
point_free (gpointer point)
{
  cursor_free (point);
  sut_budget_release (POINT_SIZE);
}

static void
cool_down (Inflated *self)
{
  if (self->warm_link.data != NULL)
    g_queue_unlink (&warm, &self->warm_link);
  self->warm_link.data = NULL;
  g_clear_pointer (&self->cursor, cursor_free);
  g_clear_pointer (&self->points, g_ptr_array_unref);
}

static void
keep_warm (Inflated *self)
{
  g_mutex_lock (&warm_lock);
  if (self->warm_link.data != NULL)
    g_queue_unlink (&warm, &self->warm_link);
  self->warm_link.data = self;
  g_queue_push_head_link (&warm, &self->warm_link);

  while (warm.length > MAX_WARM)
    {
      Inflated *oldest = warm.tail->data;

      if (!g_mutex_trylock (&oldest->lock))
        break;
      cool_down (oldest);
      g_mutex_unlock (&oldest->lock);
    }
  g_mutex_unlock (&warm_lock);
}

/* Puts the cursor as close before @offset as is known. */
static void
rewind_to (Inflated *self, gint64 offset)
{
  gboolean passed = self->cursor != NULL && (gint64) self->cursor->total_out > offset;
  gint64 known;

  if (passed && self->points == NULL)
    self->points = g_ptr_array_new_with_free_func (point_free);
  known = self->points != NULL ? MIN (offset / self->span, (gint64) self->points->len) : 0;
  if (self->cursor != NULL && !passed && (gint64) self->cursor->total_out >= known * self->span)
    return;

  g_clear_pointer (&self->cursor, cursor_free);
  self->cursor = cursor_new (known > 0 ? g_ptr_array_index (self->points, known - 1) : NULL);
}

static gboolean
fail_damaged (Inflated *self, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: the compressed data of “%s” cannot be unpacked or fails its checksum. "
                      "Copy or download the file again."),
                   self->parent.file != NULL ? sut_file_get_path (self->parent.file) : "", self->label);
}

/* Inflates exactly @size bytes. @wanted is how many the whole read still needs. */
static gboolean
inflate_piece (Inflated *self, guint8 *input, guint8 *out, gint64 size, gint64 wanted, GError **error)
{
  z_stream *cursor = self->cursor;

  cursor->next_out = out;
  cursor->avail_out = (uInt) size;
  while (cursor->avail_out > 0)
    {
      int status;

      if (cursor->avail_in == 0)
        {
          gint64 left = self->stream->size - (gint64) cursor->total_in;
          gint64 amount = MIN (left, MIN (BUFFER_SIZE, wanted + SUT_KIB));

          if (!sut_source_read (self->stream, (gint64) cursor->total_in, input, amount, error))
            return FALSE;
          cursor->next_in = input;
          cursor->avail_in = (uInt) amount;
        }
      status = inflate (cursor, Z_NO_FLUSH);
      if (status != Z_OK && !(status == Z_STREAM_END && cursor->avail_out == 0))
        return fail_damaged (self, error);
    }
  return TRUE;
}

static gboolean
inflate_range (Inflated *self, gint64 offset, guint8 *out, gint64 size, GError **error)
{
  g_autofree guint8 *input = g_malloc (2 * BUFFER_SIZE);
  guint8 *skipped = input + BUFFER_SIZE;
  gint64 end = offset + size;

  rewind_to (self, offset);
  self->cursor->avail_in = 0;
  for (gint64 at = (gint64) self->cursor->total_out; at < end;)
    {
      gint64 piece = at < offset ? MIN (offset - at, BUFFER_SIZE) : MIN (end - at, SUT_GIB);

      piece = MIN (piece, self->span - at % self->span);
      if (!inflate_piece (self, input, at < offset ? skipped : out + (at - offset), piece, end - at, error))
        return FALSE;
      at += piece;
      if (self->points != NULL && at == (self->points->len + 1) * self->span && sut_budget_claim (POINT_SIZE))
        g_ptr_array_add (self->points, cursor_new (self->cursor));
    }
  return TRUE;
}

static gboolean
inflated_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  Inflated *self = (Inflated *) source;
  gboolean ok;

  g_mutex_lock (&self->lock);
  keep_warm (self);
  ok = inflate_range (self, offset, buffer, size, error);
  if (!ok)
    g_clear_pointer (&self->cursor, cursor_free);
  g_mutex_unlock (&self->lock);
  return ok;
}

static void
inflated_finalize (SutSource *source)
{
  Inflated *self = (Inflated *) source;

  g_mutex_lock (&warm_lock);
  cool_down (self);
  g_mutex_unlock (&warm_lock);
  g_mutex_clear (&self->lock);
  sut_source_unref (self->stream);
  g_free (self->label);
}

SutSource *
sut_source_new_inflated (SutSource *stream, gint64 size, const char *label)
{
  static const SutSourceClass klass = { .read = inflated_read, .finalize = inflated_finalize };
  Inflated *self = sut_source_alloc (&klass, sizeof *self, size, stream->file);

  self->stream = sut_source_ref (stream);
  self->label = g_strdup (label);
  self->span = MAX (SUT_MIB, size / MAX_POINTS);
  g_mutex_init (&self->lock);
  return &self->parent;
}
