#include "core/io/sut-zip-writer.h"

#include "core/io/sut-workers.h"
#include "core/io/sut-zip-records.h"

#include <libdeflate.h>

#define ALIGNMENT 64
/* "FB", the id under which torch pads */
#define EXTRA_PADDING 0x4246
#define VERSION_PLAIN 20
#define VERSION_ZIP64 45
/* 1 January 1980, the first day that zip can name */
#define FIXED_DATE 0x0021

struct _SutZipWriter
{
  SutSink *sink;
  GString *directory;
  guint64 count;
  /* Where the current member's fields lie, in the sink and in the directory. */
  gint64 local_fields;
  gsize central_fields;
};

SutZipWriter *
sut_zip_writer_new (SutSink *sink)
{
  SutZipWriter *self = g_new0 (SutZipWriter, 1);

  self->sink = sink;
  self->directory = g_string_new (NULL);
  return self;
}

void
sut_zip_writer_free (SutZipWriter *self)
{
  g_string_free (self->directory, TRUE);
  g_free (self);
}

static guint32
narrow (guint64 value)
{
  return (guint32) MIN (value, G_MAXUINT32);
}

static void
append (GString *out, const void *data, gsize size)
{
  g_string_append_len (out, data, (gssize) size);
}

static void
append_extra (GString *out, guint16 id, const void *data, gsize size)
{
  guint16 header[] = { id, (guint16) size };

  append (out, header, sizeof header);
  append (out, data, size);
}

static SutZipFields
describe (const SutZipMember *member)
{
  gboolean large = MAX (member->size, member->stored_size) >= G_MAXUINT32;
  gboolean utf8 = !g_str_is_ascii (member->name) && g_utf8_validate (member->name, -1, NULL);

  return (SutZipFields){
    .version_needed = large || member->header_offset >= G_MAXUINT32 ? VERSION_ZIP64 : VERSION_PLAIN,
    .flags = utf8 ? SUT_ZIP_FLAG_UTF8 : 0,
    .method = member->method,
    .date = FIXED_DATE,
    .crc = member->crc,
    .stored_size = large ? G_MAXUINT32 : (guint32) member->stored_size,
    .size = large ? G_MAXUINT32 : (guint32) member->size,
    .name_length = (guint16) strlen (member->name),
  };
}

static void
add_to_directory (SutZipWriter *self, const SutZipMember *member)
{
  SutZipCentral record = {
    .magic = SUT_ZIP_CENTRAL_MAGIC,
    .version_made = VERSION_ZIP64,
    .fields = describe (member),
    .header_offset = narrow (member->header_offset),
  };
  gint64 wide[3];
  gsize n_wide = 0;

  if (record.fields.size == G_MAXUINT32)
    {
      wide[n_wide++] = member->size;
      wide[n_wide++] = member->stored_size;
    }
  if (record.header_offset == G_MAXUINT32)
    wide[n_wide++] = member->header_offset;
  record.fields.extra_length = n_wide > 0 ? (guint16) (4 + n_wide * sizeof *wide) : 0;

  self->central_fields = self->directory->len + offsetof (SutZipCentral, fields);
  append (self->directory, &record, sizeof record);
  g_string_append (self->directory, member->name);
  if (n_wide > 0)
    append_extra (self->directory, SUT_ZIP_EXTRA_ZIP64, wide, n_wide * sizeof *wide);
  self->count++;
}

static gboolean
start_member (SutZipWriter *self, SutZipMember member, GError **error)
{
  static const char zeros[ALIGNMENT];
  g_autoptr (GString) header = NULL;
  SutZipLocal local = { .magic = SUT_ZIP_LOCAL_MAGIC };
  gint64 wide[] = { member.size, member.stored_size };

  g_return_val_if_fail (strlen (member.name) <= SUT_ZIP_MAX_NAME_LENGTH, FALSE);

  member.header_offset = sut_sink_get_size (self->sink);
  local.fields = describe (&member);
  header = g_string_new_len (zeros, sizeof local);
  g_string_append (header, member.name);
  if (local.fields.size == G_MAXUINT32)
    append_extra (header, SUT_ZIP_EXTRA_ZIP64, wide, sizeof wide);
  if (member.method == SUT_ZIP_STORED)
    append_extra (header, EXTRA_PADDING, zeros, -(member.header_offset + header->len + 4) % ALIGNMENT);
  local.fields.extra_length = (guint16) (header->len - sizeof local - local.fields.name_length);
  memcpy (header->str, &local, sizeof local);

  self->local_fields = member.header_offset + (gint64) offsetof (SutZipLocal, fields);
  add_to_directory (self, &member);
  return sut_sink_write (self->sink, header->str, (gint64) header->len, error);
}

static gboolean
start_stored (SutZipWriter *self, const char *name, gint64 size, guint32 crc, GError **error)
{
  return start_member (self, (SutZipMember){ name, SUT_ZIP_STORED, crc, size, size }, error);
}

gboolean
sut_zip_writer_begin (SutZipWriter *self, const char *name, gint64 size, GError **error)
{
  return start_stored (self, name, size, 0, error);
}

gboolean
sut_zip_writer_end (SutZipWriter *self, guint32 crc, GError **error)
{
  memcpy (self->directory->str + self->central_fields + offsetof (SutZipFields, crc), &crc, sizeof crc);
  return sut_sink_write_at (self->sink, self->local_fields + (gint64) offsetof (SutZipFields, crc), &crc,
                            sizeof crc, error);
}

gboolean
sut_zip_writer_add_bytes (SutZipWriter *self, const char *name, const void *data, gint64 size, GError **error)
{
  return start_stored (self, name, size, libdeflate_crc32 (0, data, size), error)
         && sut_sink_write (self->sink, data, size, error);
}

gboolean
sut_zip_write_summed (SutSink *sink, SutSource *source, gint64 offset, gint64 size, guint32 *crc, SutJob *job,
                      GError **error)
{
  g_autofree guint8 *buffer = g_malloc (MIN (size, SUT_BLOCK_SIZE));

  for (gint64 done = 0; done < size; done += SUT_BLOCK_SIZE)
    {
      gint64 piece = MIN (size - done, SUT_BLOCK_SIZE);

      if (!sut_source_read (source, offset + done, buffer, piece, error)
          || !sut_sink_write (sink, buffer, piece, error) || !sut_job_advance (job, piece, error))
        return FALSE;
      *crc = libdeflate_crc32 (*crc, buffer, piece);
    }
  return TRUE;
}

gboolean
sut_zip_writer_add_source (SutZipWriter *self, const char *name, SutSource *source, guint32 crc, SutJob *job,
                           GError **error)
{
  if (!start_stored (self, name, source->size, crc, error))
    return FALSE;
  if (crc != 0)
    return sut_sink_write_source (self->sink, source, 0, source->size, job, error)
           && sut_source_verify (source, job, error);
  return sut_zip_write_summed (self->sink, source, 0, source->size, &crc, job, error)
         && sut_zip_writer_end (self, crc, error);
}

gboolean
sut_zip_writer_add_deflated (SutZipWriter *self, const char *name, const SutZip *zip,
                             const SutZipMember *member, SutJob *job, GError **error)
{
  g_autoptr (SutSource) stored = sut_zip_open_stored (zip, member);
  SutZipMember renamed = *member;

  renamed.name = name;
  return start_member (self, renamed, error)
         && sut_sink_write_source (self->sink, stored, 0, stored->size, job, error);
}

gboolean
sut_zip_writer_finish (SutZipWriter *self, GError **error)
{
  guint64 offset = sut_sink_get_size (self->sink);
  guint64 size = self->directory->len;
  SutZipEnd end = {
    .magic = SUT_ZIP_END_MAGIC,
    .disk_count = (guint16) MIN (self->count, G_MAXUINT16),
    .count = (guint16) MIN (self->count, G_MAXUINT16),
    .directory_size = narrow (size),
    .directory_offset = narrow (offset),
  };

  if (self->count >= G_MAXUINT16 || offset + size >= G_MAXUINT32)
    {
      SutZipEnd64 end64 = {
        .magic = SUT_ZIP_END64_MAGIC,
        .record_size = sizeof end64 - offsetof (SutZipEnd64, version_made),
        .version_made = VERSION_ZIP64,
        .version_needed = VERSION_ZIP64,
        .disk_count = self->count,
        .count = self->count,
        .directory_size = size,
        .directory_offset = offset,
      };
      SutZipLocator locator = { .magic = SUT_ZIP_LOCATOR_MAGIC, .end64_offset = offset + size, .disks = 1 };

      append (self->directory, &end64, sizeof end64);
      append (self->directory, &locator, sizeof locator);
    }
  append (self->directory, &end, sizeof end);
  return sut_sink_write (self->sink, self->directory->str, (gint64) self->directory->len, error);
}
