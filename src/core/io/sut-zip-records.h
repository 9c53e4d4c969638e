/* The fixed parts of a zip file, for its reader and its writer. Little-endian, like the machine. */
#pragma once

#include <glib.h>

#define SUT_ZIP_LOCAL_MAGIC 0x04034b50
#define SUT_ZIP_CENTRAL_MAGIC 0x02014b50
#define SUT_ZIP_END_MAGIC 0x06054b50
#define SUT_ZIP_END64_MAGIC 0x06064b50
#define SUT_ZIP_LOCATOR_MAGIC 0x07064b50

#define SUT_ZIP_EXTRA_ZIP64 0x0001
#define SUT_ZIP_FLAG_ENCRYPTED 0x0001
#define SUT_ZIP_FLAG_UTF8 0x0800

/* What the local header and the central directory both say of a member. */
typedef struct __attribute__ ((packed))
{
  guint16 version_needed, flags, method, time, date;
  guint32 crc, stored_size, size;
  guint16 name_length, extra_length;
} SutZipFields;

typedef struct __attribute__ ((packed))
{
  guint32 magic;
  SutZipFields fields;
} SutZipLocal;

typedef struct __attribute__ ((packed))
{
  guint32 magic;
  guint16 version_made;
  SutZipFields fields;
  guint16 comment_length, disk, internal_attributes;
  guint32 external_attributes, header_offset;
} SutZipCentral;

typedef struct __attribute__ ((packed))
{
  guint32 magic;
  guint16 disk, directory_disk, disk_count, count;
  guint32 directory_size, directory_offset;
  guint16 comment_length;
} SutZipEnd;

typedef struct __attribute__ ((packed))
{
  guint32 magic;
  guint64 record_size;
  guint16 version_made, version_needed;
  guint32 disk, directory_disk;
  guint64 disk_count, count, directory_size, directory_offset;
} SutZipEnd64;

typedef struct __attribute__ ((packed))
{
  guint32 magic, disk;
  guint64 end64_offset;
  guint32 disks;
} SutZipLocator;
