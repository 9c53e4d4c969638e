#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/gguf/sut-gguf-types.h"
#include "core/formats/gguf/sut-gguf.h"
#include "core/formats/sut-adapt.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-walk.h"

/* ggml's limits */
#define MAX_NAME_LENGTH 63
#define MAX_RANK 4

static gboolean
has_ggml_type (SutTensor *tensor)
{
  guint32 id;

  return sut_ggml_type_of_tensor (tensor, &id);
}

static gboolean
check_entry (const SutEntry *entry, GError **error)
{
  /* What the file already had stays writable, even if ggml would refuse it. */
  if (entry->origin == entry && entry->structure->format == &sut_format_gguf)
    return TRUE;
  if (strlen (entry->path->key) > MAX_NAME_LENGTH)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("GGUF names have at most %d bytes, and “%s” is longer. Rename it."), MAX_NAME_LENGTH,
                     entry->path->key);
  if (entry->tensor->rank > MAX_RANK)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("GGUF tensors have at most %d axes, and “%s” has more. Drop or slice it."), MAX_RANK,
                     entry->path->key);
  return TRUE;
}

/* A pair keeps its type. Of new ones, only those that tie a split model together are not text. */
static SutGgufType
get_pair_type (const SutEntry *entry)
{
  const SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_gguf);

  if (origin)
    return ((const SutGgufPair *) origin->slot)->type;
  if (entry->value->kind == SUT_VALUE_STRING)
    return SUT_GGUF_STRING;
  return g_str_equal (entry->path->key, "split.tensors.count") ? SUT_GGUF_INT32 : SUT_GGUF_UINT16;
}

/* Returns: the bytes put into @out, or 0 if the pair's type cannot hold its value. */
static int
encode_number (const SutEntry *entry, void *out)
{
  const SutValue *value = entry->value;
  gboolean is_real = value->kind == SUT_VALUE_FLOAT;
  SutDtype dtype;

  if (!sut_gguf_type_get_dtype (get_pair_type (entry), &dtype)
      || sut_convert (is_real ? SUT_DTYPE_FLOAT64 : SUT_DTYPE_INT64,
                      is_real ? (const void *) &value->real : &value->integer, dtype, out, 1)
             > 0)
    return 0;
  return sut_dtype_size (dtype);
}

static gboolean
check_pair (const SutEntry *entry, GError **error)
{
  gint64 integer = entry->value->integer;
  gboolean is_bad_alignment =
      g_str_equal (entry->path->key, "general.alignment") && (integer < 1 || (integer & (integer - 1)) != 0);
  guint8 number[8];

  if (sut_entry_has_original_leaf (entry)
      || (!is_bad_alignment
          && (get_pair_type (entry) == SUT_GGUF_STRING || encode_number (entry, number) > 0)))
    return TRUE;
  return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                   _ ("GGUF cannot hold the new value of the metadata “%s”. Choose another."),
                   entry->path->key);
}

static void
warn_of_decoding (SutCheckpoint *checkpoint, SutNotes *notes)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();
  g_autofree char *names = NULL;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (entry->origin && entry->origin->tensor && entry->origin->tensor->encoding
          && !entry->tensor->encoding)
        g_ptr_array_add (keys, (gpointer) entry->path->key);
    }
  names = sut_notes_list_names (keys);
  if (keys->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("No longer quantised, since only whole rows move without decoding: %s."), names);
}

SutCheckpoint *
sut_gguf_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  SutCapacity capacity = { &sut_format_gguf, sut_ggml_list_dtypes (), .metadata = TRUE,
                           .flat = TRUE,     .named_root = TRUE,      .holds_encoded = has_ggml_type };
  g_autoptr (SutCheckpoint) adapted = NULL;

  if (checkpoint->format != &sut_format_gguf)
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("GGUF is written only from GGUF, since it needs llama.cpp's names and metadata. Save as "
           "safetensors, and convert that with llama.cpp's convert_hf_to_gguf.py."));
  adapted = sut_checkpoint_adapt (checkpoint, &capacity, notes, error);
  for (guint i = 0; adapted && i < adapted->entries->len; i++)
    if (!check_entry (sut_checkpoint_get (adapted, i), error))
      return NULL;
  for (guint i = 0; adapted && i < adapted->metadata->len; i++)
    if (!check_pair (g_ptr_array_index (adapted->metadata, i), error))
      return NULL;
  if (adapted)
    warn_of_decoding (adapted, notes);
  return g_steal_pointer (&adapted);
}

static gboolean
write_u32 (SutSink *sink, guint32 value, GError **error)
{
  return sut_sink_write (sink, &value, sizeof value, error);
}

static gboolean
write_u64 (SutSink *sink, gint64 value, GError **error)
{
  return sut_sink_write (sink, &value, sizeof value, error);
}

static gboolean
write_string (SutSink *sink, const char *text, GError **error)
{
  return write_u64 (sink, (gint64) strlen (text), error)
         && sut_sink_write (sink, text, (gint64) strlen (text), error);
}

static gboolean
write_pair (SutSink *sink, const SutEntry *entry, GError **error)
{
  const SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_gguf);
  SutGgufType type = get_pair_type (entry);
  guint8 number[8];

  if (!write_string (sink, entry->path->key, error) || !write_u32 (sink, type, error))
    return FALSE;
  if (origin && sut_entry_has_original_leaf (entry))
    {
      const SutGgufPair *pair = origin->slot;
      g_autoptr (SutSource) stored =
          sut_source_new_for_file (origin->structure->file, pair->offset, pair->size);

      return sut_sink_write_source (sink, stored, 0, stored->size, NULL, error);
    }
  if (type == SUT_GGUF_STRING)
    return write_string (sink, entry->value->text, error);
  return sut_sink_write (sink, number, encode_number (entry, number), error);
}

static gboolean
write_row (SutSink *sink, const SutEntry *entry, gint64 offset, GError **error)
{
  SutTensor *tensor = entry->tensor;
  guint32 type = 0;

  sut_ggml_type_of_tensor (tensor, &type);
  if (!write_string (sink, entry->path->key, error) || !write_u32 (sink, (guint32) tensor->rank, error))
    return FALSE;
  for (int axis = tensor->rank - 1; axis >= 0; axis--)
    if (!write_u64 (sink, tensor->shape[axis], error))
      return FALSE;
  return write_u32 (sink, type, error) && write_u64 (sink, offset, error);
}

static gint64
measure_padding (gint64 size, gint64 alignment)
{
  return (alignment - size % alignment) % alignment;
}

static gboolean
pad (SutSink *sink, gint64 alignment, GError **error)
{
  gint64 size = measure_padding (sut_sink_get_size (sink), alignment);

  return size == 0 || sut_sink_skip (sink, size, error);
}

static gboolean
write_header (SutSink *sink, SutCheckpoint *checkpoint, gint64 alignment, GError **error)
{
  gint64 offset = 0;

  if (!sut_sink_write (sink, "GGUF", 4, error) || !write_u32 (sink, 3, error)
      || !write_u64 (sink, checkpoint->entries->len, error)
      || !write_u64 (sink, checkpoint->metadata->len, error))
    return FALSE;
  for (guint i = 0; i < checkpoint->metadata->len; i++)
    if (!write_pair (sink, g_ptr_array_index (checkpoint->metadata, i), error))
      return FALSE;
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      if (!write_row (sink, sut_checkpoint_get (checkpoint, i), offset, error))
        return FALSE;
      offset += sut_tensor_get_size (sut_checkpoint_get (checkpoint, i)->tensor);
      offset += measure_padding (offset, alignment);
    }
  return pad (sink, alignment, error);
}

gboolean
sut_gguf_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  gint64 alignment = sut_gguf_get_int (checkpoint, "general.alignment", SUT_GGUF_DEFAULT_ALIGNMENT);
  SutSink *sink = sut_output_create (target->output, target->name, error);

  if (!sink || !write_header (sink, checkpoint, alignment, error))
    return FALSE;
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (!sut_tensor_write_stored (sut_checkpoint_get (checkpoint, i)->tensor, sink, target->job, error)
        || !pad (sink, alignment, error))
      return FALSE;
  return sut_sink_close (sink, error);
}
