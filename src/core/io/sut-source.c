#include "config.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>

#include "core/io/sut-counted.h"
#include "core/io/sut-source.h"
#include "core/io/sut-workers.h"

gpointer
sut_source_alloc (const SutSourceClass *klass, gsize struct_size, gint64 size, SutFile *file)
{
  SutSource *self = sut_counted_alloc0 (struct_size);

  self->klass = klass;
  self->size = size;
  self->file = file ? sut_file_ref (file) : NULL;
  return self;
}

SutSource *
sut_source_ref (SutSource *self)
{
  return sut_counted_acquire (self);
}

static void
source_clear (gpointer data)
{
  SutSource *self = data;

  if (self->klass->finalize)
    self->klass->finalize (self);
  g_clear_pointer (&self->file, sut_file_unref);
}

void
sut_source_unref (SutSource *self)
{
  sut_counted_release (self, source_clear);
}

static const char *
get_path (SutSource *self)
{
  return self->file ? sut_file_get_path (self->file) : _ ("The data");
}

gboolean
sut_source_read (SutSource *self, gint64 offset, void *buffer, gint64 size, GError **error)
{
  if (offset < 0 || size < 0 || offset > self->size || size > self->size - offset)
    return sut_fail (error, SUT_ERROR_TRUNCATED,
                     _ ("%s is truncated: it refers to data past its end. Download or copy it again."),
                     get_path (self));
  return size == 0 || self->klass->read (self, offset, buffer, size, error);
}

gboolean
sut_source_verify (SutSource *self, SutJob *job, GError **error)
{
  return !self->klass->verify || self->klass->verify (self, job, error);
}

typedef struct
{
  SutSource parent;
  gint64 start;
} FileSource;

static gboolean
file_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  return sut_file_read (source->file, ((FileSource *) source)->start + offset, buffer, size, error);
}

SutSource *
sut_source_new_for_file (SutFile *file, gint64 offset, gint64 size)
{
  static const SutSourceClass klass = { .read = file_read };
  FileSource *self = sut_source_alloc (&klass, sizeof *self, size, file);

  self->start = offset;
  return &self->parent;
}

typedef struct
{
  SutSource parent;
  GBytes *bytes;
} MemorySource;

static gboolean
memory_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  const guint8 *data = g_bytes_get_data (((MemorySource *) source)->bytes, NULL);

  memcpy (buffer, data + offset, (gsize) size);
  return TRUE;
}

static void
memory_finalize (SutSource *source)
{
  g_bytes_unref (((MemorySource *) source)->bytes);
}

SutSource *
sut_source_new_for_bytes (GBytes *bytes)
{
  static const SutSourceClass klass = { .read = memory_read, .finalize = memory_finalize };
  MemorySource *self = sut_source_alloc (&klass, sizeof *self, (gint64) g_bytes_get_size (bytes), NULL);

  self->bytes = g_bytes_ref (bytes);
  return &self->parent;
}

typedef struct
{
  SutSource parent;
  SutSource *inner;
  char *label;
  guint32 expected;

  GMutex lock; /* guards the two below */
  gint64 summed;
  guint32 crc;
} CheckedSource;

static gboolean
add_to_sum (CheckedSource *self, gint64 offset, const guint8 *data, gint64 size, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (offset <= self->summed && offset + size > self->summed)
    {
      self->crc = libdeflate_crc32 (self->crc, data + (self->summed - offset),
                                    (gsize) (offset + size - self->summed));
      self->summed = offset + size;
    }
  if (self->summed < self->parent.size || self->crc == self->expected)
    return TRUE;
  return sut_fail (
      error, SUT_ERROR_DAMAGED,
      _ ("%s is damaged: the bytes of “%s” do not match their CRC checksum. Download or copy it again."),
      get_path (&self->parent), self->label);
}

static gboolean
checked_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  CheckedSource *self = (CheckedSource *) source;

  return sut_source_read (self->inner, offset, buffer, size, error)
         && add_to_sum (self, offset, buffer, size, error);
}

static gboolean
checked_verify (SutSource *source, SutJob *job, GError **error)
{
  CheckedSource *self = (CheckedSource *) source;
  g_autofree guint8 *buffer = NULL;
  gint64 offset;

  g_mutex_lock (&self->lock);
  offset = self->summed;
  g_mutex_unlock (&self->lock);

  buffer = g_malloc ((gsize) MIN (source->size - offset, SUT_BLOCK_SIZE));
  for (; offset < source->size; offset += SUT_BLOCK_SIZE)
    if (!sut_job_check (job, error)
        || !checked_read (source, offset, buffer, MIN (source->size - offset, SUT_BLOCK_SIZE), error))
      return FALSE;
  return add_to_sum (self, source->size, NULL, 0, error);
}

static void
checked_finalize (SutSource *source)
{
  CheckedSource *self = (CheckedSource *) source;

  sut_source_unref (self->inner);
  g_free (self->label);
  g_mutex_clear (&self->lock);
}

SutSource *
sut_source_new_checked (SutSource *inner, guint32 crc, const char *label)
{
  static const SutSourceClass klass = { checked_read, checked_verify, checked_finalize };
  CheckedSource *self = sut_source_alloc (&klass, sizeof *self, inner->size, inner->file);

  self->inner = sut_source_ref (inner);
  self->label = g_strdup (label);
  self->expected = crc;
  g_mutex_init (&self->lock);
  return &self->parent;
}
