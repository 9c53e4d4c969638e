/* safetensors: the length of a JSON header in 8 bytes, the header, then the tensors end to end. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-adapt.h"
#include "core/io/sut-json.h"
#include "core/io/sut-tally.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-walk.h"

#define MAX_HEADER_SIZE 100000000
#define METADATA "__metadata__"

extern const SutFormat sut_format_safetensors;

static const char *const dtype_codes[SUT_N_DTYPES] = {
  [SUT_DTYPE_BOOL] = "BOOL",
  [SUT_DTYPE_UINT8] = "U8",
  [SUT_DTYPE_INT8] = "I8",
  [SUT_DTYPE_UINT16] = "U16",
  [SUT_DTYPE_INT16] = "I16",
  [SUT_DTYPE_UINT32] = "U32",
  [SUT_DTYPE_INT32] = "I32",
  [SUT_DTYPE_UINT64] = "U64",
  [SUT_DTYPE_INT64] = "I64",
  [SUT_DTYPE_FLOAT8_E4M3FN] = "F8_E4M3",
  [SUT_DTYPE_FLOAT8_E4M3FNUZ] = "F8_E4M3FNUZ",
  [SUT_DTYPE_FLOAT8_E5M2] = "F8_E5M2",
  [SUT_DTYPE_FLOAT8_E5M2FNUZ] = "F8_E5M2FNUZ",
  [SUT_DTYPE_FLOAT8_E8M0FNU] = "F8_E8M0",
  [SUT_DTYPE_FLOAT16] = "F16",
  [SUT_DTYPE_BFLOAT16] = "BF16",
  [SUT_DTYPE_FLOAT32] = "F32",
  [SUT_DTYPE_FLOAT64] = "F64",
  [SUT_DTYPE_COMPLEX64] = "C64",
};

/* Where one tensor's bytes lie, counted from the end of the header. */
typedef struct
{
  const char *key;
  gint64 begin;
  gint64 end;
} Range;

typedef struct
{
  SutFile *file;
  gint64 data_start;
  SutSource *data;
  SutCheckpoint *checkpoint;
  GArray *ranges;
} Reader;

static gboolean
safetensors_probe (const SutProbe *probe)
{
  const char *header = (const char *) probe->head + 8;

  /* The upper half of the length is zero, which no text has. */
  if (probe->head_size < 9 || memcmp (probe->head + 4, "\0\0\0\0", 4) != 0)
    return FALSE;
  for (gsize i = 0; i + 8 < probe->head_size; i++)
    if (!g_ascii_isspace (header[i]))
      return header[i] == '{';
  return FALSE;
}

static gboolean
fail_damaged (Reader *reader, const char *key, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: the header's entry “%s” is not valid. Download or copy it again."),
                   sut_file_get_path (reader->file), key);
}

static gboolean
read_metadata (Reader *reader, const SutJson *metadata, GError **error)
{
  if (!sut_json_is (metadata, SUT_JSON_OBJECT))
    return sut_json_is (metadata, SUT_JSON_NULL) || fail_damaged (reader, METADATA, error);
  for (guint i = 0; i < metadata->length; i++)
    {
      const SutJson *member = &metadata->children[i];

      if (member->type != SUT_JSON_STRING)
        return fail_damaged (reader, METADATA, error);
      sut_checkpoint_add_stored_metadata (reader->checkpoint, member->key,
                                          sut_value_new_text (SUT_VALUE_STRING, member->text, member->length),
                                          NULL);
    }
  return TRUE;
}

static gboolean
read_shape (const SutJson *list, gint64 *shape, gint64 *count)
{
  if (!sut_json_is (list, SUT_JSON_ARRAY))
    return FALSE;
  for (guint axis = 0; axis < list->length; axis++)
    if (!sut_json_int (&list->children[axis], &shape[axis]))
      return FALSE;
  return sut_shape_count ((int) list->length, shape, count);
}

static gboolean
fail_past_end (Reader *reader, const Range *range, GError **error)
{
  g_autofree char *missing = g_format_size ((guint64) (range->end - reader->data->size));

  return sut_fail (error, SUT_ERROR_TRUNCATED,
                   _ ("%s is truncated: “%s” ends %s past the end of the file. Download or copy it again."),
                   sut_file_get_path (reader->file), range->key, missing);
}

/* Returns: the bits of an element, or 0 for a code that is newer than Suture. */
static int
find_dtype (const char *code, SutDtype *dtype)
{
  for (*dtype = 0; *dtype < SUT_N_DTYPES; (*dtype)++)
    if (g_strcmp0 (dtype_codes[*dtype], code) == 0)
      return 8 * sut_dtype_size (*dtype);
  return g_str_equal (code, "F4") ? 4 : g_str_has_prefix (code, "F6_") ? 6 : 0;
}

static gboolean
read_tensor (Reader *reader, const SutJson *member, GError **error)
{
  const char *code = sut_json_string (sut_json_member (member, "dtype"));
  const SutJson *offsets = sut_json_member (member, "data_offsets");
  const SutJson *sizes = sut_json_member (member, "shape");
  int rank = (int) sut_json_count (sizes);
  Range range = { member->key };
  gint64 shape[SUT_MAX_RANK];
  SutTensor *tensor;
  SutDtype dtype;
  gint64 count;
  int bits;

  if (!sut_check_limit (SUT_LIMIT_KEY_LENGTH, member->key_length, sut_file_get_path (reader->file), error)
      || !sut_check_limit (SUT_LIMIT_RANK, rank, sut_file_get_path (reader->file), error))
    return FALSE;
  if (!code || strlen (member->key) != member->key_length || !read_shape (sizes, shape, &count)
      || sut_json_count (offsets) != 2 || !sut_json_int (sut_json_child (offsets, 0), &range.begin)
      || !sut_json_int (sut_json_child (offsets, 1), &range.end) || range.begin < 0
      || range.end < range.begin)
    return fail_damaged (reader, member->key, error);

  bits = find_dtype (code, &dtype);
  if (bits > 0 && (count * bits % 8 != 0 || count * bits / 8 != range.end - range.begin))
    {
      g_autofree char *text = sut_shape_to_text (rank, shape);

      return sut_fail (
          error, SUT_ERROR_DAMAGED,
          _ ("%s is damaged: the shape %s of “%s” does not fit the number of bytes stored for it. "
             "Download or copy it again."),
          sut_file_get_path (reader->file), text, member->key);
    }
  g_array_append_val (reader->ranges, range);
  /* Reported once all ranges are known, so that the message has the whole amount that is missing. */
  if (range.end > reader->data->size)
    return TRUE;

  if (dtype < SUT_N_DTYPES)
    tensor = sut_tensor_new_strided (reader->data, range.begin, dtype, rank, shape, NULL);
  else
    {
      g_autoptr (SutSource) bytes =
          sut_source_new_for_file (reader->file, reader->data_start + range.begin, range.end - range.begin);

      tensor = sut_tensor_new_opaque (code, rank, shape, bytes);
    }
  sut_checkpoint_add_stored (reader->checkpoint, sut_path_new_flat (member->key), tensor, NULL, NULL);
  return TRUE;
}

static int
compare_ranges (gconstpointer a, gconstpointer b)
{
  const Range *x = a, *y = b;

  return x->begin != y->begin ? (x->begin > y->begin) - (x->begin < y->begin)
                              : (x->end > y->end) - (x->end < y->end);
}

static gboolean
check_ranges (Reader *reader, GError **error)
{
  const char *path = sut_file_get_path (reader->file);
  Range last = { "" };
  gboolean has_gap = FALSE;

  g_array_sort (reader->ranges, compare_ranges);
  for (guint i = 0; i < reader->ranges->len; i++)
    {
      const Range *range = &g_array_index (reader->ranges, Range, i);

      if (range->begin < last.end)
        return sut_fail (error, SUT_ERROR_DAMAGED,
                         _ ("%s is damaged: the bytes of “%s” and “%s” overlap. Download or copy it again."),
                         path, last.key, range->key);
      has_gap |= range->begin > last.end;
      last = *range;
    }
  if (last.end > reader->data->size)
    return fail_past_end (reader, &last, error);
  if (has_gap || last.end < reader->data->size)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("%s is damaged: it holds bytes that belong to no tensor. Download or copy it again."),
                     path);
  return TRUE;
}

static gboolean
read_header (Reader *reader, const SutJson *root, GError **error)
{
  g_autoptr (GHashTable) keys = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < root->length; i++)
    {
      const SutJson *member = &root->children[i];

      if (!g_hash_table_add (keys, (gpointer) member->key))
        return sut_fail (error, SUT_ERROR_DAMAGED,
                         _ ("%s is damaged: it lists “%s” twice. Download or copy it again."),
                         sut_file_get_path (reader->file), member->key);
      if (!(g_str_equal (member->key, METADATA) ? read_metadata : read_tensor) (reader, member, error))
        return FALSE;
    }
  return check_ranges (reader, error);
}

static SutCheckpoint *
safetensors_open (const SutProbe *probe, SutJob *job, GError **error)
{
  g_autoptr (SutStructure) structure =
      sut_structure_alloc (sizeof (SutStructure), &sut_format_safetensors, probe->file, NULL);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (structure);
  g_autoptr (GArray) ranges = g_array_new (FALSE, FALSE, sizeof (Range));
  g_autoptr (GBytes) header = NULL;
  g_autoptr (SutJsonDoc) json = NULL;
  g_autoptr (SutSource) data = NULL;
  gint64 size;

  memcpy (&size, probe->head, sizeof size);
  if (size > MAX_HEADER_SIZE)
    return sut_fail_null (
        error, SUT_ERROR_LIMIT,
        _ ("%s claims a header above the 100 MB that safetensors allows. Download or copy it again."),
        probe->path);
  header = sut_file_read_bytes (probe->file, 8, size, error);
  json = header ? sut_json_parse (header, probe->path, error) : NULL;
  if (!json)
    return NULL;

  data = sut_source_new_for_file (probe->file, 8 + size, sut_file_get_size (probe->file) - 8 - size);
  if (!read_header (&(Reader){ probe->file, 8 + size, data, checkpoint, ranges },
                    sut_json_doc_get_root (json), error))
    return NULL;
  return g_steal_pointer (&checkpoint);
}

static gboolean
check_keys (SutCheckpoint *checkpoint, GError **error)
{
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const char *key = sut_checkpoint_get (checkpoint, i)->path->key;

      if (g_str_equal (key, METADATA) || !g_utf8_validate (key, -1, NULL))
        return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                         _ ("safetensors cannot hold a tensor named “%s”. Rename it."), key);
    }
  return TRUE;
}

/* Metadata is text, of which another format's numbers can be made but not its lists. */
static void
adapt_metadata (SutCheckpoint *checkpoint, SutNotes *notes)
{
  g_autoptr (GPtrArray) lost = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *names = NULL;

  for (guint i = checkpoint->metadata->len; i-- > 0;)
    {
      SutEntry *entry = g_ptr_array_index (checkpoint->metadata, i);

      if (entry->value->kind <= SUT_VALUE_STRING)
        continue;
      g_ptr_array_insert (lost, 0, g_strdup (entry->path->key));
      g_ptr_array_remove_index (checkpoint->metadata, i);
    }
  names = sut_notes_list_names (lost);
  if (lost->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Left out, since safetensors metadata is only text: %s."),
                   names);
}

static SutCheckpoint *
safetensors_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  SutCapacity capacity = { &sut_format_safetensors, .metadata = TRUE, .flat = TRUE, .named_root = TRUE };
  g_autoptr (SutCheckpoint) adapted = NULL;

  for (SutDtype dtype = 0; dtype < SUT_N_DTYPES; dtype++)
    capacity.dtypes |= dtype_codes[dtype] ? SUT_BIT (dtype) : 0;
  adapted = sut_checkpoint_adapt (checkpoint, &capacity, notes, error);
  if (!adapted || !check_keys (adapted, error))
    return NULL;
  adapt_metadata (adapted, notes);
  return g_steal_pointer (&adapted);
}

static void
write_metadata (SutCheckpoint *checkpoint, SutJsonWriter *header)
{
  gboolean has_format = FALSE;

  sut_json_write_object (header, METADATA);
  for (guint i = 0; i < checkpoint->metadata->len; i++)
    {
      const SutEntry *entry = g_ptr_array_index (checkpoint->metadata, i);
      g_autofree char *text = sut_value_to_text (entry->value);

      has_format |= g_str_equal (entry->path->key, "format");
      if (entry->value->kind == SUT_VALUE_STRING)
        sut_value_write_json (entry->value, header, entry->path->key);
      else
        sut_json_write_string (header, entry->path->key, text);
    }
  /* Older loaders refuse a file without it. */
  if (!has_format)
    sut_json_write_string (header, "format", "pt");
  sut_json_write_end (header);
}

static int
get_width (const SutEntry *entry)
{
  return sut_dtype_size (entry->tensor->dtype);
}

static gboolean
write_header (SutCheckpoint *checkpoint, SutSink *sink, GError **error)
{
  g_autoptr (SutJsonWriter) header = sut_json_writer_new (0);
  GString *text = sut_json_writer_get_text (header);
  gint64 next[9] = { 0 }; /* by width: where the next tensor goes */
  guint64 size;

  /* Padding is not allowed, so alignment comes from storing the widest dtypes first. */
  for (guint i = 0; i < checkpoint->entries->len; i++)
    for (int width = get_width (sut_checkpoint_get (checkpoint, i)) / 2; width > 0; width /= 2)
      next[width] += sut_tensor_get_size (sut_checkpoint_get (checkpoint, i)->tensor);

  sut_json_write_object (header, NULL);
  write_metadata (checkpoint, header);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      SutTensor *tensor = entry->tensor;
      gint64 range[2] = { next[get_width (entry)], next[get_width (entry)] + sut_tensor_get_size (tensor) };

      next[get_width (entry)] = range[1];
      sut_json_write_object (header, entry->path->key);
      sut_json_write_string (header, "dtype",
                             tensor->encoding ? tensor->encoding : dtype_codes[tensor->dtype]);
      sut_json_write_ints (header, "shape", tensor->shape, (gsize) tensor->rank);
      sut_json_write_ints (header, "data_offsets", range, 2);
      sut_json_write_end (header);
    }
  sut_json_write_end (header);
  while (text->len % 8 != 0)
    g_string_append_c (text, ' ');

  size = text->len;
  if (size > MAX_HEADER_SIZE)
    return sut_fail (
        error, SUT_ERROR_LIMIT,
        _ ("So many tensors need a header above the 100 MB that safetensors allows. Save them to a "
           "folder with --shard-size."));
  return sut_sink_write (sink, &size, sizeof size, error)
         && sut_sink_write (sink, text->str, (gint64) size, error);
}

static gboolean
safetensors_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  SutSink *sink = sut_output_create (target->output, target->name, error);

  if (!sink || !write_header (checkpoint, sink, error))
    return FALSE;
  for (int width = 8; width > 0; width /= 2)
    for (guint i = 0; i < checkpoint->entries->len; i++)
      {
        const SutEntry *entry = sut_checkpoint_get (checkpoint, i);

        if (get_width (entry) == width && !sut_tensor_write_stored (entry->tensor, sink, target->job, error))
          return FALSE;
      }
  return sut_sink_close (sink, error);
}

const SutFormat sut_format_safetensors = {
  .id = "safetensors",
  .title = "safetensors",
  .suffixes = (const char *const[]){ ".safetensors", NULL },
  .weights_name = "model.safetensors",
  .probe = safetensors_probe,
  .open = safetensors_open,
  .adapt = safetensors_adapt,
  .write = safetensors_write,
};
