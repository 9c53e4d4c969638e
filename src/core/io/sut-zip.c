#include "config.h"

#include "core/io/sut-zip.h"

#include "core/io/sut-inflate.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-tally.h"
#include "core/io/sut-zip-records.h"

#include <glib/gi18n-lib.h>
#include <stdatomic.h>

/* Deflate cannot shrink data further than this. */
#define MAX_DEFLATE_RATIO 1032

typedef struct
{
  guint64 count, size, offset;
} Directory;

/* A member's stored bytes. Only its local header tells where they start, and reading every one of those
 * would make opening seek all over the file, so that waits for the first read. */
typedef struct
{
  SutSource parent;
  gint64 header_offset;
  _Atomic gint64 data_offset; /* 0 until known */
} Stored;

static gboolean
fail_damaged (SutFile *file, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: its zip directory does not match its contents. Copy or download the "
                      "file again."),
                   sut_file_get_path (file));
}

gboolean
sut_zip_has_magic (const guint8 *head)
{
  guint32 magic;

  memcpy (&magic, head, sizeof magic);
  return magic == SUT_ZIP_LOCAL_MAGIC || magic == SUT_ZIP_END_MAGIC;
}

/* The end record lies before a comment of up to 64 KiB. */
static gboolean
find_end (SutFile *file, SutZipEnd *end, gint64 *offset, GError **error)
{
  gint64 size = MIN (sut_file_get_size (file), (gint64) sizeof *end + G_MAXUINT16);
  gint64 start = sut_file_get_size (file) - size;
  g_autoptr (GBytes) bytes = sut_file_read_bytes (file, start, size, error);
  const guint8 *tail;

  if (bytes == NULL)
    return FALSE;
  tail = g_bytes_get_data (bytes, NULL);
  for (gint64 at = size - (gint64) sizeof *end; at >= 0; at--)
    {
      memcpy (end, tail + at, sizeof *end);
      if (end->magic == SUT_ZIP_END_MAGIC && at + (gint64) sizeof *end + end->comment_length <= size)
        {
          *offset = start + at;
          return TRUE;
        }
    }
  return sut_fail (error, SUT_ERROR_TRUNCATED,
                   _ ("%s is truncated: the directory that ends a zip archive is not there. Copy or download "
                      "the file again, or wait until it has been written."),
                   sut_file_get_path (file));
}

static gboolean
find_directory (SutFile *file, Directory *directory, GError **error)
{
  SutZipEnd end = { 0 };
  SutZipLocator locator = { 0 };
  gint64 limit = 0;

  if (!find_end (file, &end, &limit, error))
    return FALSE;
  *directory = (Directory){ end.count, end.directory_size, end.directory_offset };

  if (limit >= (gint64) sizeof locator
      && !sut_file_read (file, limit - (gint64) sizeof locator, &locator, sizeof locator, error))
    return FALSE;
  if (locator.magic == SUT_ZIP_LOCATOR_MAGIC)
    {
      SutZipEnd64 end64;

      if (locator.end64_offset > (guint64) limit || limit - locator.end64_offset < sizeof end64)
        return fail_damaged (file, error);
      limit = (gint64) locator.end64_offset;
      if (!sut_file_read (file, limit, &end64, sizeof end64, error))
        return FALSE;
      if (end64.magic != SUT_ZIP_END64_MAGIC)
        return fail_damaged (file, error);
      *directory = (Directory){ end64.count, end64.directory_size, end64.directory_offset };
    }

  if (directory->offset > (guint64) limit || directory->size > limit - directory->offset
      || directory->count > directory->size / sizeof (SutZipCentral))
    return fail_damaged (file, error);
  return sut_check_limit (SUT_LIMIT_ENTRIES, directory->count, sut_file_get_path (file), error)
         && sut_check_limit (SUT_LIMIT_INDEX_SIZE, directory->size, sut_file_get_path (file), error);
}

/* Each 32-bit field that is all ones has its true value in the zip64 extra field, in this order. */
static gboolean
widen_fields (SutZipMember *member, const guint8 *extra, gsize length)
{
  gint64 *fields[] = { &member->size, &member->stored_size, &member->header_offset };
  guint16 header[2] = { 0 };

  for (; length >= sizeof header; extra += header[1], length -= header[1])
    {
      memcpy (header, extra, sizeof header);
      extra += sizeof header;
      length -= sizeof header;
      if (header[1] > length)
        return TRUE; /* some writers pad with stray bytes */
      if (header[0] == SUT_ZIP_EXTRA_ZIP64)
        break;
    }
  if (header[0] != SUT_ZIP_EXTRA_ZIP64)
    return TRUE;

  for (gsize i = 0, at = 0; i < G_N_ELEMENTS (fields); i++)
    if (*fields[i] == G_MAXUINT32)
      {
        if (at + sizeof (gint64) > header[1])
          return FALSE;
        memcpy (fields[i], extra + at, sizeof (gint64));
        at += sizeof (gint64);
      }
  return member->size >= 0 && member->stored_size >= 0 && member->header_offset >= 0;
}

static gboolean
check_member (SutZip *self, const SutZipMember *member, guint16 flags, gint64 data_end, GError **error)
{
  if (flags & SUT_ZIP_FLAG_ENCRYPTED)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s is an encrypted zip archive. Unpack it with its password first."),
                     sut_file_get_path (self->file));
  if (member->method != SUT_ZIP_STORED && member->method != SUT_ZIP_DEFLATED)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s holds “%s” compressed by zip method %u. Repack it stored or deflated."),
                     sut_file_get_path (self->file), member->name, member->method);
  if (member->header_offset > data_end
      || member->stored_size > data_end - member->header_offset - (gint64) sizeof (SutZipLocal))
    return fail_damaged (self->file, error);
  if (member->method == SUT_ZIP_STORED ? member->size != member->stored_size
                                       : member->size / MAX_DEFLATE_RATIO > member->stored_size)
    return fail_damaged (self->file, error);
  return TRUE;
}

static gboolean
read_members (SutZip *self, const Directory *directory, const guint8 *data, GError **error)
{
  gint64 stored_size = 0;

  for (gsize left = directory->size; self->n_members < directory->count; self->n_members++)
    {
      SutZipMember *member = &self->members[self->n_members];
      SutZipCentral record;
      const guint8 *name = data + sizeof record;
      gsize length;

      if (left < sizeof record)
        return fail_damaged (self->file, error);
      memcpy (&record, data, sizeof record);
      length = sizeof record + record.fields.name_length + record.fields.extra_length + record.comment_length;
      if (record.magic != SUT_ZIP_CENTRAL_MAGIC || length > left)
        return fail_damaged (self->file, error);

      *member = (SutZipMember){
        .name = g_string_chunk_insert_len (self->names, (const char *) name, record.fields.name_length),
        .method = record.fields.method,
        .crc = record.fields.crc,
        .size = record.fields.size,
        .stored_size = record.fields.stored_size,
        .header_offset = record.header_offset,
      };
      if (!widen_fields (member, name + record.fields.name_length, record.fields.extra_length))
        return fail_damaged (self->file, error);
      if (!check_member (self, member, record.fields.flags, (gint64) directory->offset, error))
        return FALSE;
      /* Members that overlap would unpack the same bytes any number of times. */
      stored_size += member->stored_size;
      if (stored_size > (gint64) directory->offset)
        return fail_damaged (self->file, error);
      g_hash_table_insert (self->by_name, (gpointer) member->name, member);
      data += length;
      left -= length;
    }
  return TRUE;
}

SutZip *
sut_zip_open (SutFile *file, GError **error)
{
  g_autoptr (SutZip) self = NULL;
  g_autoptr (GBytes) bytes = NULL;
  Directory directory;

  if (!find_directory (file, &directory, error))
    return NULL;
  bytes = sut_file_read_bytes (file, (gint64) directory.offset, (gint64) directory.size, error);
  if (bytes == NULL)
    return NULL;

  self = g_new0 (SutZip, 1);
  self->file = sut_file_ref (file);
  self->members = g_new (SutZipMember, directory.count);
  self->by_name = g_hash_table_new (g_str_hash, g_str_equal);
  self->names = g_string_chunk_new (4 * SUT_KIB);
  if (!read_members (self, &directory, g_bytes_get_data (bytes, NULL), error))
    return NULL;
  return g_steal_pointer (&self);
}

void
sut_zip_free (SutZip *self)
{
  sut_file_unref (self->file);
  g_free (self->members);
  g_hash_table_unref (self->by_name);
  g_string_chunk_free (self->names);
  g_free (self);
}

const SutZipMember *
sut_zip_lookup (const SutZip *self, const char *name)
{
  return g_hash_table_lookup (self->by_name, name);
}

static gboolean
stored_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  Stored *self = (Stored *) source;
  gint64 start = atomic_load (&self->data_offset);

  if (start == 0)
    {
      SutZipLocal local;

      if (!sut_file_read (source->file, self->header_offset, &local, sizeof local, error))
        return FALSE;
      if (local.magic != SUT_ZIP_LOCAL_MAGIC)
        return fail_damaged (source->file, error);
      start =
          self->header_offset + (gint64) sizeof local + local.fields.name_length + local.fields.extra_length;
      atomic_store (&self->data_offset, start);
    }
  return sut_file_read (source->file, start + offset, buffer, size, error);
}

SutSource *
sut_zip_open_stored (const SutZip *self, const SutZipMember *member)
{
  static const SutSourceClass klass = { .read = stored_read };
  Stored *stored = sut_source_alloc (&klass, sizeof *stored, member->stored_size, self->file);

  stored->header_offset = member->header_offset;
  return &stored->parent;
}

SutSource *
sut_zip_open_member (const SutZip *self, const SutZipMember *member, const char *label)
{
  g_autoptr (SutSource) stored = sut_zip_open_stored (self, member);
  g_autoptr (SutSource) content = member->method == SUT_ZIP_DEFLATED
                                      ? sut_source_new_inflated (stored, member->size, label)
                                      : sut_source_ref (stored);

  return member->crc != 0 ? sut_source_new_checked (content, member->crc, label) : g_steal_pointer (&content);
}
