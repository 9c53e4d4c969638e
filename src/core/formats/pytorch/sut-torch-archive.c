#include "config.h"

#include "core/formats/pytorch/sut-torch-archive.h"

#include "core/formats/pytorch/sut-torch-tensor.h"
#include "core/io/sut-zip-records.h"

#include <glib/gi18n-lib.h>

#define PICKLE_NAME "data.pkl"
/* The number that a legacy file starts with, in the binary protocols and in the older ones. */
#define LEGACY_MAGIC "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
#define LEGACY_MAGIC_SPELT "L119547037146038801333356"
#define LEGACY_MAGIC_WITHIN 32
/* The magic number, a version and a description of the machine come before the object. */
#define LEGACY_PREAMBLE_PICKLES 3
#define TAR_MAGIC_OFFSET 257

static const char *
get_path (SutTorchArchive *self)
{
  return sut_file_get_path (self->parent.file);
}

static gboolean
is_pickle_name (const char *name)
{
  const char *slash = strchr (name, '/');

  return slash != NULL && g_str_equal (slash + 1, PICKLE_NAME);
}

static const SutZipMember *
find_pickle (const SutZip *zip)
{
  for (guint i = 0; i < zip->n_members; i++)
    if (is_pickle_name (zip->members[i].name))
      return &zip->members[i];
  return NULL;
}

static gboolean
probe_zip (const SutProbe *probe)
{
  g_autofree char *first = NULL;
  g_autoptr (SutZip) zip = NULL;
  SutZipLocal local;

  memcpy (&local, probe->head, sizeof local);
  first = g_strndup ((const char *) probe->head + sizeof local,
                     MIN (local.fields.name_length, SUT_PROBE_SIZE - sizeof local));
  if (is_pickle_name (first))
    return TRUE;
  if (g_str_has_suffix (first, ".npy"))
    return FALSE;
  zip = sut_zip_open (probe->file, NULL);
  return zip != NULL && find_pickle (zip) != NULL;
}

static gboolean
is_legacy (const guint8 *head)
{
  return (head[0] == 0x80 && memmem (head, LEGACY_MAGIC_WITHIN, LEGACY_MAGIC, strlen (LEGACY_MAGIC)) != NULL)
         || memcmp (head, LEGACY_MAGIC_SPELT, strlen (LEGACY_MAGIC_SPELT)) == 0;
}

static gboolean
is_tar (const guint8 *head)
{
  static const char *const first_names[] = { "sys_info", "pickle", "storages", "tensors" };

  if (memcmp (head + TAR_MAGIC_OFFSET, "ustar", strlen ("ustar")) != 0)
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (first_names); i++)
    if (memcmp (head, first_names[i], strlen (first_names[i]) + 1) == 0)
      return TRUE;
  return FALSE;
}

gboolean
sut_torch_archive_probe (const SutProbe *probe)
{
  if (probe->file == NULL)
    return FALSE;
  return sut_zip_has_magic (probe->head) ? probe_zip (probe)
                                         : is_legacy (probe->head) || is_tar (probe->head);
}

static gpointer
fail_reference (SutTorchArchive *self, const SutNode *id, GError **error)
{
  g_autofree char *text = sut_node_to_text (id);

  return sut_fail_null (
      error, SUT_ERROR_DAMAGED,
      _ ("%s refers to %s, which is no storage that torch.save() writes. The file is damaged, "
         "or another program made it."),
      get_path (self), text);
}

static SutStorage *
intern_storage (SutTorchArchive *self, const char *key, SutNode *class, const SutNode *count)
{
  SutStorage wanted = { .key = key, .class = class, .start = -1, .big_endian = self->big_endian };
  SutStorage *storage;

  if (key == NULL || !sut_torch_parse_storage_class (class, &wanted.dtype)
      || !sut_node_get_int (count, &wanted.count) || wanted.count < 0 || wanted.count > SUT_MAX_ELEMENTS)
    return NULL;
  wanted.view_dtype = wanted.dtype;

  storage = g_hash_table_lookup (self->storages_by_key, key);
  if (storage != NULL && storage->dtype == wanted.dtype)
    return storage;
  /* torch lets tensors of different dtypes share a storage only if it is empty. */
  if (storage != NULL && (storage->count > 0 || wanted.count > 0))
    return NULL;

  wanted.whole = storage;
  wanted.start = storage != NULL ? 0 : -1;
  storage = sut_arena_alloc (self->arena, sizeof *storage);
  *storage = wanted;
  if (storage->whole == NULL)
    g_hash_table_insert (self->storages_by_key, (gpointer) key, storage);
  g_ptr_array_add (self->storages, storage);
  return storage;
}

/* In a legacy file, @view may be (key, offset, count): a part of @whole. */
static SutStorage *
intern_part (SutTorchArchive *self, SutStorage *whole, const SutNode *view)
{
  SutStorage *part;
  gint64 offset;

  if (whole == NULL || !sut_node_is (view, SUT_NODE_TUPLE))
    return whole;
  part = intern_storage (self, sut_node_get_string (sut_node_get_item (view, 0)), whole->class,
                         sut_node_get_item (view, 2));
  if (part == NULL || part == whole || whole->whole != NULL
      || !sut_node_get_int (sut_node_get_item (view, 1), &offset) || offset < 0
      || offset > whole->count - part->count)
    return NULL;
  part->whole = whole;
  part->start = offset * sut_dtype_size (whole->dtype);
  return part;
}

static SutNode *
resolve (SutNode *id, gpointer data, GError **error)
{
  SutTorchArchive *self = data;
  const char *tag = sut_node_get_string (sut_node_get_item (id, 0));
  SutStorage *storage = NULL;
  SutStorageUse *use;
  SutNode *node;

  /* A legacy file wraps each module's class together with its source code. */
  if (g_strcmp0 (tag, "module") == 0 && sut_node_is (sut_node_get_item (id, 1), SUT_NODE_GLOBAL))
    return sut_node_get_item (id, 1);

  if (g_strcmp0 (tag, "storage") == 0)
    storage = intern_storage (self, sut_node_get_string (sut_node_get_item (id, 2)),
                              sut_node_get_item (id, 1), sut_node_get_item (id, 4));
  if (self->zip == NULL)
    storage = intern_part (self, storage, sut_node_get_item (id, 5));
  if (storage == NULL)
    return fail_reference (self, id, error);

  use = sut_arena_alloc (self->arena, sizeof *use);
  use->storage = storage;
  storage->n_uses++;
  node = sut_node_new (self->arena, SUT_NODE_PERSISTENT);
  node->id = id;
  node->resolved = use;
  return node;
}

static SutSource *
keep_source (SutTorchArchive *self, SutSource *source)
{
  return sut_arena_keep (self->arena, source, (GDestroyNotify) sut_source_unref);
}

static const SutZipMember *
find_member (SutTorchArchive *self, const char *subfolder, const char *name)
{
  g_autofree char *path = g_strconcat (self->folder, subfolder, name, NULL);

  return sut_zip_lookup (self->zip, path);
}

static gboolean
read_byte_order (SutTorchArchive *self, GError **error)
{
  const SutZipMember *member = find_member (self, "", "byteorder");
  g_autoptr (SutSource) source = NULL;
  char text[sizeof "big"] = "";

  if (member == NULL || member->size != sizeof text - 1)
    return TRUE;
  source = sut_zip_open_member (self->zip, member, member->name);
  if (!sut_source_read (source, 0, text, member->size, error))
    return FALSE;
  self->big_endian = g_str_equal (text, "big");
  return TRUE;
}

static gboolean
read_zip (SutTorchArchive *self, SutJob *job, GError **error)
{
  SutPickleInput input = { .resolve = resolve, .data = self };
  const SutZipMember *pickle;

  self->zip = sut_zip_open (self->parent.file, error);
  if (self->zip == NULL)
    return FALSE;
  sut_arena_keep (self->arena, self->zip, (GDestroyNotify) sut_zip_free);
  pickle = find_pickle (self->zip);
  if (pickle == NULL)
    return sut_fail (
        error, SUT_ERROR_DAMAGED,
        _ ("%s is damaged: data.pkl is missing from its zip directory. Copy or download the file "
           "again."),
        get_path (self));
  self->folder = sut_arena_copy (self->arena, pickle->name, strlen (pickle->name) - strlen (PICKLE_NAME));
  self->script = find_member (self, "", "constants.pkl") != NULL;
  if (!read_byte_order (self, error))
    return FALSE;

  input.source = keep_source (self, sut_zip_open_member (self->zip, pickle, PICKLE_NAME));
  self->root = sut_pickle_read (self->arena, &input, job, error);
  self->protocol = input.protocol;
  return self->root != NULL;
}

static gboolean
fail_legacy_truncated (SutTorchArchive *self, GError **error)
{
  return sut_fail (error, SUT_ERROR_TRUNCATED,
                   _ ("%s is truncated: it ends before its tensors do. Copy or download the file again."),
                   get_path (self));
}

/* After the pickles, each storage in @keys has its count of elements and then its bytes. */
static gboolean
locate_legacy_storages (SutTorchArchive *self, const SutNode *keys, gint64 offset, GError **error)
{
  gint64 file_size = sut_file_get_size (self->parent.file);

  for (guint i = 0; sut_node_get_item (keys, i) != NULL; i++)
    {
      const char *key = sut_node_get_string (sut_node_get_item (keys, i));
      SutStorage *storage = key != NULL ? g_hash_table_lookup (self->storages_by_key, key) : NULL;
      gint64 count;

      if (file_size - offset < (gint64) sizeof count)
        return fail_legacy_truncated (self, error);
      if (!sut_file_read (self->parent.file, offset, &count, sizeof count, error))
        return FALSE;
      if (storage == NULL || storage->whole != NULL || count != storage->count)
        return sut_fail (error, SUT_ERROR_DAMAGED,
                         _ ("%s is damaged: its storages are not those that its pickle names. Copy or "
                            "download the file again."),
                         get_path (self));
      storage->start = offset + (gint64) sizeof count;
      offset = storage->start + sut_storage_get_size (storage);
      if (offset > file_size)
        return fail_legacy_truncated (self, error);
    }
  return TRUE;
}

static gboolean
read_legacy (SutTorchArchive *self, SutJob *job, GError **error)
{
  SutFile *file = self->parent.file;
  SutPickleInput input = {
    .source = keep_source (self, sut_source_new_for_file (file, 0, sut_file_get_size (file))),
    .resolve = resolve,
    .data = self,
  };
  SutNode *keys;

  for (int i = 0; i <= LEGACY_PREAMBLE_PICKLES; i++)
    if ((self->root = sut_pickle_read (self->arena, &input, job, error)) == NULL)
      return FALSE;
  self->protocol = input.protocol;
  keys = sut_pickle_read (self->arena, &input, job, error);
  return keys != NULL && locate_legacy_storages (self, keys, input.offset, error);
}

static void
archive_finalize (SutStructure *structure)
{
  SutTorchArchive *self = (SutTorchArchive *) structure;

  g_hash_table_unref (self->storages_by_key);
  g_ptr_array_unref (self->storages);
  sut_arena_free (self->arena);
}

SutTorchArchive *
sut_torch_archive_open (const SutProbe *probe, SutJob *job, GError **error)
{
  gboolean is_zip = sut_zip_has_magic (probe->head);
  SutTorchArchive *self;

  if (!is_zip && !is_legacy (probe->head))
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is in the tar format of PyTorch 0.1, which Suture does not read. Load it with "
           "torch.load() and save it again."),
        probe->path);

  self = sut_structure_alloc (sizeof *self, &sut_format_pytorch, probe->file, archive_finalize);
  self->arena = sut_arena_new ();
  self->storages_by_key = g_hash_table_new (g_str_hash, g_str_equal);
  self->storages = g_ptr_array_new ();
  if (is_zip ? read_zip (self, job, error) : read_legacy (self, job, error))
    return self;
  sut_structure_unref (&self->parent);
  return NULL;
}

SutTorchArchive *
sut_torch_archive_from_structure (SutStructure *structure)
{
  return structure != NULL && structure->finalize == archive_finalize ? (SutTorchArchive *) structure : NULL;
}

static gint64
find_legacy_start (const SutStorage *storage)
{
  if (storage->whole == NULL)
    return storage->start;
  return storage->whole->whole == NULL && storage->whole->start >= 0 ? storage->whole->start + storage->start
                                                                     : -1;
}

gboolean
sut_torch_archive_open_storage (SutTorchArchive *self, SutStorage *storage, const char *key, GError **error)
{
  gint64 size = sut_storage_get_size (storage);
  const SutZipMember *member;

  if (storage->source != NULL)
    return TRUE;
  member = self->zip != NULL ? find_member (self, "data/", storage->key) : NULL;
  if (self->zip != NULL ? member == NULL : find_legacy_start (storage) < 0)
    return sut_fail (
        error, SUT_ERROR_DAMAGED,
        _ ("%s is damaged: the storage of “%s” (data/%s) is missing. Use the file as torch wrote "
           "it, or download it again."),
        get_path (self), key, storage->key);
  if (member != NULL && member->size < size)
    return sut_fail (
        error, SUT_ERROR_TRUNCATED,
        _ ("%s is damaged: the storage of “%s” (data/%s) is cut short. Copy or download the file "
           "again."),
        get_path (self), key, storage->key);

  storage->crc = member != NULL ? member->crc : 0;
  storage->source = keep_source (
      self, member != NULL ? sut_zip_open_member (self->zip, member, key)
                           : sut_source_new_for_file (self->parent.file, find_legacy_start (storage), size));
  return TRUE;
}
