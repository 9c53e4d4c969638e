/* Reading a zip archive. Opening reads the central directory alone; members are read by offset. */
#pragma once

#include "core/io/sut-source.h"

#define SUT_ZIP_STORED 0
#define SUT_ZIP_DEFLATED 8

typedef struct
{
  const char *name;
  guint16 method;
  guint32 crc; /* 0: unknown, as torch writes it with checksums switched off */
  gint64 size;
  gint64 stored_size;
  gint64 header_offset;
} SutZipMember;

/* Read these fields freely. */
typedef struct
{
  SutFile *file;
  SutZipMember *members; /* in the directory's order */
  guint n_members;
  GHashTable *by_name;
  GStringChunk *names;
} SutZip;

/* Whether a file that starts with these four bytes is a zip. */
gboolean sut_zip_has_magic (const guint8 *head);

/* Returns: (transfer full) */
SutZip *sut_zip_open (SutFile *file, GError **error);
void sut_zip_free (SutZip *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutZip, sut_zip_free)

/* Returns: (transfer none) (nullable): the last member of that name. */
const SutZipMember *sut_zip_lookup (const SutZip *self, const char *name);

/* Both read nothing yet, and return (transfer full) a source that may outlive the archive. */

/* The member's content, checked against its CRC. @label names it in errors. */
SutSource *sut_zip_open_member (const SutZip *self, const SutZipMember *member, const char *label);
/* The member's bytes as they lie in the archive. */
SutSource *sut_zip_open_stored (const SutZip *self, const SutZipMember *member);
