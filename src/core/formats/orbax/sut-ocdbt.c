/* Numbers are unsigned LEB128 unless a type is given, and x[n] is n of them in a row.
 *
 *   envelope  magic u32be, total length u64le, version, compression, BODY, CRC-32C u32le
 *   manifest  uuid (16 bytes), kind, two limits, arity u8, compression, its level i32le, FILES,
 *             n, generation[n], root height u8[n], file[n], offset[n], length[n], ...
 *   FILES     n, shared[n-1], suffix length[n], base length[n], suffixes
 *   node      height u8, FILES, n, shared[n-1], suffix length[n], then
 *     inner   common length[n], suffixes, file[n], offset[n], length[n], ...
 *     leaf    suffixes, value length[n], value kind[n], file[k], offset[k], inline values */
#include "config.h"

#include "core/formats/orbax/sut-ocdbt.h"

#include "core/io/sut-codec.h"
#include "core/io/sut-tally.h"

#include <glib/gi18n-lib.h>

#define MANIFEST_MAGIC "\x0c\xdb\x3a\x2a"
#define NODE_MAGIC "\x0c\xdb\x20\xde"
#define HEADER_SIZE 14
#define CRC_SIZE 4
#define UUID_SIZE 16
/* what a row of a node takes in memory, besides its text */
#define ROW_SIZE 128

typedef struct
{
  const char *folder;
  SutJob *job;
  GTree *keys;
  GHashTable *files;   /* of SutFile, by path */
  GHashTable *visited; /* the places of nodes: a tree that shares one could be endless */
  gint64 room;         /* how many more bytes may be decoded */
  gboolean is_full;    /* more were asked for */
} Store;

/* Reading past the end gives zeros and sets @bad, which is checked once the columns are read. */
typedef struct
{
  Store *store;
  const char *path;
  GByteArray *body;
  const guint8 *next, *end;
  gboolean bad;
  GPtrArray *file_paths; /* relative to the store */
  guint64 *base_lengths; /* how much of each path the nodes in that file inherit */
} Cursor;

static void
cursor_clear (Cursor *self)
{
  g_clear_pointer (&self->body, g_byte_array_unref);
  g_clear_pointer (&self->file_paths, g_ptr_array_unref);
  g_free (self->base_lengths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Cursor, cursor_clear)

static gboolean
fail_damaged (const char *path, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: it is not a valid part of an OCDBT store. Copy or download the "
                      "checkpoint again."),
                   path);
}

static void
spend (Cursor *self, guint64 size)
{
  self->store->is_full |= !self->bad && size > (guint64) self->store->room;
  self->bad |= self->store->is_full;
  self->store->room -= self->bad ? 0 : size;
}

static const guint8 *
take (Cursor *self, guint64 size)
{
  self->bad |= size > (guint64) (self->end - self->next);
  if (self->bad)
    return NULL;
  self->next += size;
  return self->next - size;
}

static guint8
read_byte (Cursor *self)
{
  const guint8 *byte = take (self, 1);

  return byte != NULL ? *byte : 0;
}

static guint64
read_number (Cursor *self)
{
  guint64 value = 0;

  for (int shift = 0; shift < 64; shift += 7)
    {
      guint8 byte = read_byte (self);

      value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  self->bad = TRUE;
  return 0;
}

static guint
read_count (Cursor *self)
{
  guint64 count = read_number (self);

  self->bad |= count > (guint64) (self->end - self->next);
  spend (self, count * ROW_SIZE);
  return self->bad ? 0 : count;
}

/* Returns: (transfer full): @count numbers, of which the first @omitted are 0 and not stored. */
static guint64 *
read_column (Cursor *self, guint count, guint omitted)
{
  guint64 *column = g_new0 (guint64, count);

  for (guint i = omitted; i < count; i++)
    column[i] = read_number (self);
  return column;
}

/* Front-coded strings, with a column of the lengths of @parts of them (nullable) before their bytes.
 * Returns: (transfer full): each behind @prefix, which @parts then include. */
static GPtrArray *
read_strings (Cursor *self, const char *prefix, guint64 **parts)
{
  guint count = read_count (self);
  g_autofree guint64 *shared = read_column (self, count, 1);
  g_autofree guint64 *lengths = read_column (self, count, 0);
  g_autoptr (GString) text = g_string_new (prefix);
  GPtrArray *strings = g_ptr_array_new_with_free_func (g_free);
  gsize start = text->len;

  if (parts != NULL)
    *parts = read_column (self, count, 0);
  for (guint i = 0; i < count; i++)
    {
      const guint8 *suffix = take (self, lengths[i]);

      self->bad |= shared[i] > text->len - start;
      if (self->bad || suffix == NULL)
        break;
      g_string_append_len (g_string_truncate (text, start + shared[i]), (const char *) suffix, lengths[i]);
      spend (self, text->len);
      self->bad |= strlen (text->str) != text->len || (parts != NULL && (*parts)[i] > text->len - start);
      if (parts != NULL)
        (*parts)[i] += start;
      g_ptr_array_add (strings, g_strdup (text->str));
    }
  return strings;
}

static gboolean
append_to_body (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Cursor *self = user_data;

  if (!sut_check_limit (SUT_LIMIT_OCDBT_NODE_SIZE, self->body->len + size, self->path, error))
    return FALSE;
  g_byte_array_append (self->body, data, size);
  return TRUE;
}

static gboolean
open_envelope (Cursor *self, SutSource *source, const char *magic, GError **error)
{
  gint64 size = source->size;
  guint64 stated_size;

  self->path = sut_file_get_path (source->file);
  if (size < HEADER_SIZE + CRC_SIZE)
    return fail_damaged (self->path, error);
  if (!sut_check_limit (SUT_LIMIT_OCDBT_NODE_SIZE, size, self->path, error))
    return FALSE;

  g_autofree guint8 *data = g_malloc (size);

  if (!sut_source_read (source, 0, data, size, error))
    return FALSE;
  memcpy (&stated_size, data + 4, sizeof stated_size);
  if (memcmp (data, magic, 4) != 0 || stated_size != (guint64) size || !sut_crc32c_check (data, size))
    return fail_damaged (self->path, error);
  if (data[12] != 0 || data[13] > 1)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED, _ ("%s is of a newer OCDBT version than Suture knows."),
                     self->path);

  const SutEncoded body = { data[13] == 1 ? SUT_CODEC_ZSTD : SUT_CODEC_RAW, source, HEADER_SIZE,
                            size - HEADER_SIZE - CRC_SIZE, self->path };

  self->body = g_byte_array_sized_new (1);

  gint64 length = sut_codec_stream (&body, G_MAXINT64, append_to_body, self, error);

  if (length < 0)
    return FALSE;
  self->next = self->body->data;
  self->end = self->next + length;
  spend (self, length);
  return TRUE;
}

/* Returns: (transfer full): a range of one of the cursor's files. */
static SutSource *
open_range (Cursor *self, guint64 file_number, guint64 offset, guint64 size, GError **error)
{
  if (file_number >= self->file_paths->len)
    {
      fail_damaged (self->path, error);
      return NULL;
    }

  const char *name = g_ptr_array_index (self->file_paths, file_number);
  SutFile *file = g_hash_table_lookup (self->store->files, name);

  if (file == NULL)
    {
      g_autofree char *path = sut_file_resolve_inside (self->store->folder, name, self->path, error);

      if (path == NULL || (file = sut_file_open_lazily (path, error)) == NULL)
        return NULL;
      g_hash_table_insert (self->store->files, g_strdup (name), file);
    }

  guint64 file_size = sut_file_get_size (file);

  if (offset > file_size || size > file_size - offset)
    return sut_fail_null (error, SUT_ERROR_TRUNCATED, _ ("%s ends too early. Copy or download it again."),
                          sut_file_get_path (file));
  return sut_source_new_for_file (file, offset, size);
}

static gboolean
read_leaf (Cursor *self, const char *prefix, GError **error)
{
  g_autoptr (GPtrArray) keys = read_strings (self, prefix, NULL);
  g_autofree guint64 *lengths = read_column (self, keys->len, 0);
  g_autofree guint64 *kinds = read_column (self, keys->len, 0);
  guint n_indirect = 0;

  for (guint i = 0; i < keys->len; i++)
    {
      self->bad |= kinds[i] > 1;
      n_indirect += kinds[i] != 0;
    }

  g_autofree guint64 *files = read_column (self, n_indirect, 0);
  g_autofree guint64 *offsets = read_column (self, n_indirect, 0);

  for (guint i = 0, k = 0; i < keys->len && !self->bad; k += kinds[i++] != 0)
    {
      const guint8 *data = kinds[i] == 0 ? take (self, lengths[i]) : NULL;
      g_autoptr (GBytes) bytes = data != NULL ? g_bytes_new (data, lengths[i]) : NULL;
      SutSource *value;

      if (self->bad)
        break;
      value = bytes != NULL ? sut_source_new_for_bytes (bytes)
                            : open_range (self, files[k], offsets[k], lengths[i], error);
      if (value == NULL)
        return FALSE;
      g_tree_insert (self->store->keys, g_steal_pointer (&keys->pdata[i]), value);
    }
  return !self->bad || fail_damaged (self->path, error);
}

static gboolean read_node (Cursor *parent, guint64 file, guint64 offset, guint64 size, int height,
                           const char *prefix, GError **error);

static gboolean
read_inner (Cursor *self, int height, const char *prefix, GError **error)
{
  g_autofree guint64 *common = NULL;
  g_autoptr (GPtrArray) keys = read_strings (self, prefix, &common);
  g_autofree guint64 *files = read_column (self, keys->len, 0);
  g_autofree guint64 *offsets = read_column (self, keys->len, 0);
  g_autofree guint64 *lengths = read_column (self, keys->len, 0);

  if (self->bad)
    return fail_damaged (self->path, error);
  for (guint i = 0; i < keys->len; i++)
    {
      g_autofree char *child_prefix = g_strndup (g_ptr_array_index (keys, i), common[i]);

      if (!read_node (self, files[i], offsets[i], lengths[i], height - 1, child_prefix, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_node (Cursor *parent, guint64 file, guint64 offset, guint64 size, int height, const char *prefix,
           GError **error)
{
  g_autoptr (SutSource) source = open_range (parent, file, offset, size, error);
  g_auto (Cursor) self = { .store = parent->store };

  if (source == NULL || !sut_job_check (self.store->job, error)
      || !open_envelope (&self, source, NODE_MAGIC, error))
    return FALSE;
  if (read_byte (&self) != height
      || !g_hash_table_add (self.store->visited,
                            g_strdup_printf ("%" G_GUINT64_FORMAT " %s", offset, self.path)))
    return fail_damaged (self.path, error);

  g_autofree char *base =
      g_strndup (g_ptr_array_index (parent->file_paths, file), parent->base_lengths[file]);

  self.file_paths = read_strings (&self, base, &self.base_lengths);
  return height > 0 ? read_inner (&self, height, prefix, error) : read_leaf (&self, prefix, error);
}

static gboolean
read_manifest (Cursor *self, GError **error)
{
  take (self, UUID_SIZE);
  if (read_number (self) != 0)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s uses numbered manifests, which Orbax does not write and Suture does not read."),
                     self->path);
  read_number (self);
  read_number (self);
  read_byte (self);
  if (read_number (self) == 1)
    take (self, sizeof (gint32));
  self->file_paths = read_strings (self, "", &self->base_lengths);

  guint n_versions = read_count (self);

  g_free (read_column (self, n_versions, 0));

  const guint8 *heights = take (self, n_versions);
  g_autofree guint64 *files = read_column (self, n_versions, 0);
  g_autofree guint64 *offsets = read_column (self, n_versions, 0);
  g_autofree guint64 *lengths = read_column (self, n_versions, 0);
  guint last = n_versions - 1;

  if (self->bad || n_versions == 0 || heights == NULL)
    return fail_damaged (self->path, error);
  /* An empty store has no root. */
  return offsets[last] == G_MAXUINT64
         || read_node (self, files[last], offsets[last], lengths[last], heights[last], "", error);
}

static int
compare_keys (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

GTree *
sut_ocdbt_read (const char *folder, SutJob *job, GError **error)
{
  g_autofree char *path = g_build_filename (folder, SUT_OCDBT_MANIFEST, NULL);
  g_autoptr (SutFile) manifest = sut_file_open (path, error);

  if (manifest == NULL)
    return NULL;

  g_autoptr (SutSource) source = sut_source_new_for_file (manifest, 0, sut_file_get_size (manifest));
  g_autoptr (GTree) keys = g_tree_new_full (compare_keys, NULL, g_free, (GDestroyNotify) sut_source_unref);
  g_autoptr (GHashTable) files =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) sut_file_unref);
  g_autoptr (GHashTable) visited = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Store store = { folder, job, keys, files, visited, SUT_MAX_INDEX_SIZE };
  g_auto (Cursor) cursor = { .store = &store };

  if (open_envelope (&cursor, source, MANIFEST_MAGIC, error) && read_manifest (&cursor, error))
    return g_steal_pointer (&keys);
  if (store.is_full)
    {
      g_clear_error (error);
      sut_fail_limit (error, SUT_LIMIT_INDEX_SIZE, folder);
    }
  return NULL;
}

SutStore *
sut_ocdbt_list (GTree *keys, const char *name)
{
  g_autofree char *prefix = g_strconcat (name, "/", NULL);
  SutStore *store = sut_store_new ();

  for (GTreeNode *node = g_tree_lower_bound (keys, prefix);
       node != NULL && g_str_has_prefix (g_tree_node_key (node), prefix); node = g_tree_node_next (node))
    g_hash_table_insert (store, g_strdup ((const char *) g_tree_node_key (node) + strlen (prefix)),
                         sut_source_ref (g_tree_node_value (node)));
  return store;
}
