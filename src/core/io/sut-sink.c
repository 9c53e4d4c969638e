#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#include "core/io/sut-disk.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-sink-private.h"
#include "core/io/sut-workers.h"

#define BUFFER_SIZE (64 * SUT_KIB)
/* Starting write-back as we go keeps the disk busy, and leaves the final sync little to do. */
#define WRITE_BACK_SIZE (8 * SUT_MIB)
/* Of a larger file, only the last so many bytes stay in the system's cache. Its pages are then used again,
 * and the save does not push out what other programs have there. */
#define CACHED_SIZE SUT_GIB

struct _SutSink
{
  int fd;
  char *label;
  gboolean is_scratch;
  gint64 flushed;      /* the buffer belongs at this offset */
  gint64 written_back; /* write-back has been started up to here */
  gint64 buffered;
  SutSinkGoneFunc gone;
  gpointer owner;
  guint8 buffer[BUFFER_SIZE];
};

gboolean
_sut_fail_writing (const char *path, int cause, GError **error)
{
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
    return sut_fail (error, SUT_ERROR_IO,
                     _ ("%s cannot be written: %s. Nothing was changed. Free some space or save elsewhere."),
                     path, g_strerror (cause));
  return sut_fail (error, SUT_ERROR_IO,
                   _ ("%s cannot be written: %s. Nothing was changed. Try saving elsewhere."), path,
                   g_strerror (cause));
}

SutSink *
_sut_sink_new (int fd, const char *label, SutSinkGoneFunc gone, gpointer owner)
{
  SutSink *self = g_new0 (SutSink, 1);

  self->fd = fd;
  self->label = g_strdup (label);
  self->gone = gone;
  self->owner = owner;
  return self;
}

void
sut_sink_discard (SutSink *self)
{
  if (self->gone)
    self->gone (self, self->owner);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->label);
  g_free (self);
}

static gboolean
put (SutSink *self, gint64 offset, const void *data, gint64 size, GError **error)
{
  return sut_disk_pwrite (self->fd, data, size, offset) == 0 || _sut_fail_writing (self->label, errno, error);
}

static void
start_write_back (SutSink *self)
{
  gint64 size = self->flushed - self->written_back;

  if (!self->is_scratch)
    sync_file_range (self->fd, self->written_back, size, SYNC_FILE_RANGE_WRITE);
  if (!self->is_scratch && self->written_back >= CACHED_SIZE && size > 0)
    posix_fadvise (self->fd, self->written_back - CACHED_SIZE, size, POSIX_FADV_DONTNEED);
  self->written_back = self->flushed;
}

static gboolean
append (SutSink *self, const void *data, gint64 size, GError **error)
{
  if (!put (self, self->flushed, data, size, error))
    return FALSE;
  self->flushed += size;
  if (self->flushed - self->written_back >= WRITE_BACK_SIZE)
    start_write_back (self);
  return TRUE;
}

static gboolean
flush (SutSink *self, GError **error)
{
  gint64 size = self->buffered;

  self->buffered = 0;
  return append (self, self->buffer, size, error);
}

gboolean
sut_sink_write (SutSink *self, const void *data, gint64 size, GError **error)
{
  if (self->buffered + size > BUFFER_SIZE && !flush (self, error))
    return FALSE;
  if (size >= BUFFER_SIZE && self->buffered == 0)
    return append (self, data, size, error);
  if (size > 0)
    memcpy (self->buffer + self->buffered, data, (gsize) size);
  self->buffered += size;
  return TRUE;
}

gboolean
sut_sink_write_source (SutSink *self, SutSource *source, gint64 offset, gint64 size, SutJob *job,
                       GError **error)
{
  g_autofree guint8 *block = g_malloc ((gsize) MIN (size, SUT_BLOCK_SIZE));

  for (gint64 done = 0; done < size; done += SUT_BLOCK_SIZE)
    {
      gint64 part = MIN (size - done, SUT_BLOCK_SIZE);

      if (!sut_source_read (source, offset + done, block, part, error)
          || !sut_sink_write (self, block, part, error) || !sut_job_advance (job, part, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
_sut_sink_copy_file (SutSink *self, SutFile *file, SutJob *job, GError **error)
{
  gint64 size = sut_file_get_size (file);
  g_autoptr (SutSource) source = sut_source_new_for_file (file, 0, size);
  int fd = sut_file_acquire (file, error);
  gboolean shared;

  if (fd < 0)
    return FALSE;
  shared = !sut_file_may_grow (file) && sut_disk_reflink (fd, self->fd) == 0;
  sut_file_release (file);
  if (!shared)
    return sut_sink_write_source (self, source, 0, size, job, error);
  self->flushed = self->written_back = size;
  return sut_file_check (file, error) && sut_job_advance (job, size, error);
}

gboolean
sut_sink_skip (SutSink *self, gint64 size, GError **error)
{
  if (!flush (self, error))
    return FALSE;
  self->flushed += size;
  return sut_disk_truncate (self->fd, self->flushed) == 0 || _sut_fail_writing (self->label, errno, error);
}

gboolean
sut_sink_write_at (SutSink *self, gint64 offset, const void *data, gint64 size, GError **error)
{
  g_return_val_if_fail (offset >= 0 && offset + size <= sut_sink_get_size (self), FALSE);

  if (offset >= self->flushed)
    {
      memcpy (self->buffer + (offset - self->flushed), data, (gsize) size);
      return TRUE;
    }
  return (offset + size <= self->flushed || flush (self, error)) && put (self, offset, data, size, error);
}

gint64
sut_sink_get_size (SutSink *self)
{
  return self->flushed + self->buffered;
}

gboolean
sut_sink_close (SutSink *self, GError **error)
{
  gboolean done = flush (self, error);

  if (done)
    {
      start_write_back (self);
      done = sut_disk_close (g_steal_fd (&self->fd)) == 0 || _sut_fail_writing (self->label, errno, error);
    }
  sut_sink_discard (self);
  return done;
}

SutSink *
sut_sink_new_scratch (GError **error)
{
  /* Not /tmp, which may be memory. */
  const char *folders[] = { g_getenv ("TMPDIR"), "/var/tmp", g_get_user_cache_dir (), "/tmp" };
  int cause = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *path =
          folders[i] ? g_build_filename (folders[i], "suture-scratch-XXXXXX", NULL) : NULL;
      int fd = path ? g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600) : -1;

      if (fd >= 0)
        {
          SutSink *self = _sut_sink_new (fd, path, NULL, NULL);

          unlink (path);
          self->is_scratch = TRUE;
          return self;
        }
      cause = errno;
    }
  return sut_fail_null (error, SUT_ERROR_IO,
                        _ ("No scratch file can be made: %s. Set TMPDIR to a folder with free space."),
                        g_strerror (cause));
}

gboolean
sut_sink_read_scratch (SutSink *self, gint64 offset, void *buffer, gint64 size, GError **error)
{
  for (gint64 done = 0; done < size;)
    {
      ssize_t got = pread (self->fd, (guint8 *) buffer + done, (size_t) (size - done), offset + done);

      if (got > 0)
        done += got;
      else if (got == 0 || errno != EINTR)
        return sut_fail (error, SUT_ERROR_IO, _ ("%s cannot be read: %s."), self->label,
                         g_strerror (got == 0 ? EIO : errno));
    }
  return TRUE;
}

typedef struct
{
  SutSource parent;
  SutSink *sink;
} ScratchSource;

static gboolean
scratch_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  return sut_sink_read_scratch (((ScratchSource *) source)->sink, offset, buffer, size, error);
}

static void
scratch_finalize (SutSource *source)
{
  sut_sink_discard (((ScratchSource *) source)->sink);
}

SutSource *
sut_sink_finish_scratch (SutSink *self, GError **error)
{
  static const SutSourceClass klass = { .read = scratch_read, .finalize = scratch_finalize };
  ScratchSource *source;

  if (!flush (self, error))
    {
      sut_sink_discard (self);
      return NULL;
    }
  source = sut_source_alloc (&klass, sizeof *source, self->flushed, NULL);
  source->sink = self;
  return &source->parent;
}
