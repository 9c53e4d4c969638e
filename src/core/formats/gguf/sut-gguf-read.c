#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/gguf/sut-gguf-types.h"
#include "core/formats/gguf/sut-gguf.h"
#include "core/io/sut-tally.h"

#define READ_AHEAD (256 * SUT_KIB)

typedef struct
{
  SutStructure parent;
  GPtrArray *pairs; /* of SutGgufPair */
} Structure;

typedef struct
{
  char *name;
  guint32 type;
  int rank;
  gint64 *shape;
  gint64 offset;
  gint64 size; /* -1 for an unknown type, until the next offset is known */
} Row;

/* The header has no stated length, so it is read through a window that moves along. */
typedef struct
{
  SutFile *file;
  gint64 at;
  GBytes *window;
  gint64 window_start;
  guint64 nodes; /* the elements of all arrays */
} Reader;

static gboolean
fail_damaged (Reader *reader, const char *what, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: the header's entry “%s” is not valid. Download or copy it again."),
                   sut_file_get_path (reader->file), what);
}

static gboolean
check_limit (Reader *reader, SutLimit limit, guint64 amount, GError **error)
{
  return sut_check_limit (limit, amount, sut_file_get_path (reader->file), error);
}

/* Returns: the next @size bytes, valid until the next call. */
static const guint8 *
take (Reader *reader, guint64 size, GError **error)
{
  gint64 left = sut_file_get_size (reader->file) - reader->at;
  gint64 wanted = (gint64) MIN (size, (guint64) left + 1);

  if (wanted <= left && !check_limit (reader, SUT_LIMIT_INDEX_SIZE, reader->at + wanted, error))
    return NULL;
  if (!reader->window
      || reader->at + wanted > reader->window_start + (gint64) g_bytes_get_size (reader->window))
    {
      g_clear_pointer (&reader->window, g_bytes_unref);
      reader->window_start = reader->at;
      reader->window =
          sut_file_read_bytes (reader->file, reader->at, MAX (wanted, MIN (left, READ_AHEAD)), error);
      if (!reader->window)
        return NULL;
    }
  reader->at += wanted;
  return (const guint8 *) g_bytes_get_data (reader->window, NULL)
         + (reader->at - wanted - reader->window_start);
}

static gboolean
take_into (Reader *reader, void *out, gsize size, GError **error)
{
  const guint8 *bytes = take (reader, size, error);

  if (bytes)
    memcpy (out, bytes, size);
  return bytes != NULL;
}

static const char *
take_string (Reader *reader, guint64 *length, GError **error)
{
  return take_into (reader, length, sizeof *length, error) ? (const char *) take (reader, *length, error)
                                                           : NULL;
}

/* Returns: (transfer none): a name that @seen, which keeps it, did not hold yet. */
static char *
take_name (Reader *reader, GHashTable *seen, GError **error)
{
  guint64 length;
  const char *text = take_string (reader, &length, error);
  g_autofree char *name =
      text && check_limit (reader, SUT_LIMIT_KEY_LENGTH, length, error) ? g_strndup (text, length) : NULL;

  if (!name)
    return NULL;
  if (strlen (name) != length || g_hash_table_contains (seen, name))
    {
      fail_damaged (reader, name, error);
      return NULL;
    }
  g_hash_table_add (seen, name);
  return g_steal_pointer (&name);
}

static SutValue *take_value (Reader *reader, const char *key, guint32 type, GError **error);

static SutValue *
take_array (Reader *reader, const char *key, GError **error)
{
  g_autoptr (SutJsonWriter) json = sut_json_writer_new (0);
  GString *text = sut_json_writer_get_text (json);
  guint32 type;
  guint64 count;

  if (!take_into (reader, &type, sizeof type, error) || !take_into (reader, &count, sizeof count, error))
    return NULL;

  sut_json_write_array (json, NULL);
  for (guint64 i = 0; i < count; i++)
    {
      g_autoptr (SutValue) element = take_value (reader, key, type, error);

      if (!element)
        return NULL;
      sut_value_write_json (element, json, NULL);
    }
  sut_json_write_end (json);
  return sut_value_new_text (SUT_VALUE_LIST, text->str, (gssize) text->len);
}

static SutValue *
take_value (Reader *reader, const char *key, guint32 type, GError **error)
{
  SutDtype dtype;

  if (type == SUT_GGUF_ARRAY)
    return take_array (reader, key, error);
  if (type == SUT_GGUF_STRING)
    {
      guint64 length;
      const char *text = take_string (reader, &length, error);

      return text ? sut_value_new_text (SUT_VALUE_STRING, text, (gssize) length) : NULL;
    }
  if (sut_gguf_type_get_dtype (type, &dtype))
    {
      const guint8 *bytes = take (reader, (guint64) sut_dtype_size (dtype), error);

      return bytes ? sut_value_new_element (dtype, bytes) : NULL;
    }
  fail_damaged (reader, key, error);
  return NULL;
}

static gboolean
skip (Reader *reader, guint64 size, GError **error)
{
  /* take() tells why not. */
  if (size > (guint64) (MIN (sut_file_get_size (reader->file), SUT_MAX_INDEX_SIZE) - reader->at))
    return take (reader, size, error) != NULL;
  reader->at += (gint64) size;
  return TRUE;
}

/* Steps over @count values, at most SUT_MAX_ENTRIES, and checks them against the limits. */
static gboolean
survey_values (Reader *reader, guint32 type, guint64 count, int depth, GError **error)
{
  SutDtype dtype;
  guint32 inner;
  guint64 length;

  if (sut_gguf_type_get_dtype (type, &dtype))
    return skip (reader, count * sut_dtype_size (dtype), error);
  for (guint64 i = 0; i < count; i++)
    if (type == SUT_GGUF_STRING)
      {
        if (!take_into (reader, &length, sizeof length, error) || !skip (reader, length, error))
          return FALSE;
      }
    else if (type != SUT_GGUF_ARRAY)
      return sut_fail (
          error, SUT_ERROR_DAMAGED,
          _ ("%s is damaged: its header has a value of an unknown type. Download or copy it again."),
          sut_file_get_path (reader->file));
    else if (!take_into (reader, &inner, sizeof inner, error)
             || !take_into (reader, &length, sizeof length, error)
             || !check_limit (reader, SUT_LIMIT_NESTING, depth + 1, error)
             || !check_limit (reader, SUT_LIMIT_ENTRIES, length, error)
             || !check_limit (reader, SUT_LIMIT_NODES, reader->nodes += length, error)
             || !survey_values (reader, inner, length, depth + 1, error))
      return FALSE;
  return TRUE;
}

static gboolean
survey_pairs (Reader *reader, guint64 count, GError **error)
{
  gint64 start = reader->at;
  guint64 length;
  guint32 type;

  for (guint64 i = 0; i < count; i++)
    if (!take_into (reader, &length, sizeof length, error) || !skip (reader, length, error)
        || !check_limit (reader, SUT_LIMIT_KEY_LENGTH, length, error)
        || !take_into (reader, &type, sizeof type, error) || !survey_values (reader, type, 1, 0, error))
      return FALSE;
  reader->at = start;
  g_clear_pointer (&reader->window, g_bytes_unref);
  return TRUE;
}

static gboolean
read_pairs (Reader *reader, guint64 count, SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint64 i = 0; i < count; i++)
    {
      const char *key = take_name (reader, keys, error);
      SutGgufPair *pair;
      SutValue *value;
      guint32 type;

      if (!key || !take_into (reader, &type, sizeof type, error))
        return FALSE;
      pair = g_new (SutGgufPair, 1);
      *pair = (SutGgufPair){ type, reader->at };
      g_ptr_array_add (((Structure *) checkpoint->structure)->pairs, pair);
      value = take_value (reader, key, type, error);
      if (!value)
        return FALSE;
      pair->size = reader->at - pair->offset;
      sut_checkpoint_add_stored_metadata (checkpoint, key, value, pair);
    }
  return TRUE;
}

static gboolean
read_row (Reader *reader, GHashTable *names, Row *row, GError **error)
{
  const SutGgmlType *type;
  guint32 rank;
  gint64 count;

  row->name = take_name (reader, names, error);
  if (!row->name || !take_into (reader, &rank, sizeof rank, error))
    return FALSE;
  if (!check_limit (reader, SUT_LIMIT_RANK, rank, error))
    return FALSE;
  row->rank = (int) rank;
  row->shape = g_new0 (gint64, rank + 1);
  /* The file has the fastest axis first. */
  for (int axis = row->rank - 1; axis >= 0; axis--)
    if (!take_into (reader, &row->shape[axis], sizeof (gint64), error))
      return FALSE;
  if (!take_into (reader, &row->type, sizeof row->type, error)
      || !take_into (reader, &row->offset, sizeof row->offset, error))
    return FALSE;

  type = sut_ggml_type_find (row->type);
  if (!sut_shape_count (row->rank, row->shape, &count) || row->offset < 0
      || (type && (rank > 0 ? row->shape[rank - 1] : 1) % type->block_count != 0))
    return fail_damaged (reader, row->name, error);
  row->size = type ? count / type->block_count * type->block_size : -1;
  return TRUE;
}

static int
compare_offsets (gconstpointer a, gconstpointer b)
{
  const Row *x = *(Row *const *) a, *y = *(Row *const *) b;

  return x->offset != y->offset ? (x->offset > y->offset) - (x->offset < y->offset)
                                : (x->size != 0) - (y->size != 0);
}

static gboolean
check_ranges (Reader *reader, const GPtrArray *rows, gint64 data_size, GError **error)
{
  g_autoptr (GPtrArray) sorted = g_ptr_array_new ();

  g_ptr_array_extend (sorted, (GPtrArray *) rows, NULL, NULL);
  g_ptr_array_sort (sorted, compare_offsets);
  for (guint i = 0; i < sorted->len; i++)
    {
      Row *row = g_ptr_array_index (sorted, i);
      const Row *next = i + 1 < sorted->len ? g_ptr_array_index (sorted, i + 1) : NULL;

      if (row->size < 0)
        row->size = MAX ((next ? next->offset : data_size) - row->offset, 0);
      if (row->offset > data_size || row->size > data_size - row->offset)
        return sut_fail (
            error, SUT_ERROR_TRUNCATED,
            _ ("%s is truncated: “%s” ends past the end of the file. Download or copy it again."),
            sut_file_get_path (reader->file), row->name);
      if (next && row->offset + row->size > next->offset)
        return sut_fail (error, SUT_ERROR_DAMAGED,
                         _ ("%s is damaged: the bytes of “%s” and “%s” overlap. Download or copy it again."),
                         sut_file_get_path (reader->file), row->name, next->name);
    }
  return TRUE;
}

static void
row_free (gpointer row)
{
  g_free (((Row *) row)->shape);
  g_free (row);
}

static gboolean
read_tensors (Reader *reader, guint64 count, SutCheckpoint *checkpoint, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (row_free);
  gint64 alignment = sut_gguf_get_int (checkpoint, "general.alignment", SUT_GGUF_DEFAULT_ALIGNMENT);
  gint64 start;

  if (alignment < 1 || alignment > G_MAXUINT32)
    return fail_damaged (reader, "general.alignment", error);
  for (guint64 i = 0; i < count; i++)
    {
      Row *row = g_new0 (Row, 1);

      g_ptr_array_add (rows, row);
      if (!read_row (reader, names, row, error))
        return FALSE;
    }
  start = (reader->at + alignment - 1) / alignment * alignment;
  if (!check_ranges (reader, rows, sut_file_get_size (reader->file) - start, error))
    return FALSE;

  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = g_ptr_array_index (rows, i);
      g_autoptr (SutSource) bytes = sut_source_new_for_file (reader->file, start + row->offset, row->size);

      sut_checkpoint_add_stored (checkpoint, sut_path_new_flat (row->name),
                                 sut_ggml_tensor_new (row->type, row->rank, row->shape, bytes), NULL, NULL);
    }
  return TRUE;
}

static gboolean
read_header (Reader *reader, SutCheckpoint *checkpoint, GError **error)
{
  const char *path = sut_file_get_path (reader->file);
  struct
  {
    char magic[4];
    guint32 version;
    guint64 n_tensors;
    guint64 n_pairs;
  } head;

  if (!take_into (reader, &head, sizeof head, error))
    return FALSE;
  if (memcmp (head.magic, "GGUF", 4) != 0)
    return sut_fail (error, SUT_ERROR_DAMAGED, _ ("%s is not a GGUF file. Download or copy it again."), path);
  if (head.version != 0 && (head.version & 0xFFFF) == 0)
    return sut_fail (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is a big-endian GGUF file. Convert it with gguf-convert-endian, from the gguf package."),
        path);
  if (head.version != 2 && head.version != 3)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s has GGUF version %u, and Suture reads 2 and 3. Convert the model again."), path,
                     head.version);
  return check_limit (reader, SUT_LIMIT_ENTRIES, MAX (head.n_tensors, head.n_pairs), error)
         && survey_pairs (reader, head.n_pairs, error) && read_pairs (reader, head.n_pairs, checkpoint, error)
         && read_tensors (reader, head.n_tensors, checkpoint, error);
}

static void
structure_finalize (SutStructure *structure)
{
  g_ptr_array_unref (((Structure *) structure)->pairs);
}

SutCheckpoint *
sut_gguf_read (SutFile *file, GError **error)
{
  g_autoptr (SutStructure) structure =
      sut_structure_alloc (sizeof (Structure), &sut_format_gguf, file, structure_finalize);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (structure);
  Reader reader = { file };
  gboolean is_read;

  ((Structure *) structure)->pairs = g_ptr_array_new_with_free_func (g_free);
  is_read = read_header (&reader, checkpoint, error);
  g_clear_pointer (&reader.window, g_bytes_unref);
  return is_read ? g_steal_pointer (&checkpoint) : NULL;
}
