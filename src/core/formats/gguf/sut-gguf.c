/* The format's row, and split models: `NAME-00001-of-00003.gguf` and so on, each a whole file that says which
 * part it is. Only the first has the model's metadata. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/gguf/sut-gguf.h"
#include "core/formats/sut-shards.h"
#include "core/io/sut-tally.h"

static const char *const split_keys[] = { "split.no", "split.count", "split.tensors.count", NULL };

gboolean
sut_gguf_type_get_dtype (SutGgufType type, SutDtype *dtype)
{
  static const SutDtype dtypes[] = {
    SUT_DTYPE_UINT8,  SUT_DTYPE_INT8,    SUT_DTYPE_UINT16,  SUT_DTYPE_INT16, SUT_DTYPE_UINT32,
    SUT_DTYPE_INT32,  SUT_DTYPE_FLOAT32, SUT_DTYPE_BOOL,    SUT_N_DTYPES,    SUT_N_DTYPES,
    SUT_DTYPE_UINT64, SUT_DTYPE_INT64,   SUT_DTYPE_FLOAT64,
  };

  *dtype = type < G_N_ELEMENTS (dtypes) ? dtypes[type] : SUT_N_DTYPES;
  return *dtype != SUT_N_DTYPES;
}

gint64
sut_gguf_get_int (SutCheckpoint *checkpoint, const char *key, gint64 fallback)
{
  const SutEntry *entry = sut_checkpoint_lookup_metadata (checkpoint, key);

  return entry && entry->value->kind == SUT_VALUE_INT ? entry->value->integer : fallback;
}

static gboolean
gguf_probe (const SutProbe *probe)
{
  return memcmp (probe->head, "GGUF", 4) == 0;
}

static SutCheckpoint *
open_part (const char *path, guint index, guint count, GError **error)
{
  g_autoptr (SutFile) file = NULL;
  g_autoptr (SutCheckpoint) part = NULL;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("The part %s of a split model is missing. Download or copy it into the same folder."), path);
  file = sut_file_open (path, error);
  part = file ? sut_gguf_read (file, error) : NULL;
  if (part
      && (sut_gguf_get_int (part, "split.no", -1) != index
          || sut_gguf_get_int (part, "split.count", -1) != count))
    return sut_fail_null (error, SUT_ERROR_DAMAGED,
                          _ ("%s is not part %u of %u, as its name says. Download or copy it again."), path,
                          index + 1, count);
  return g_steal_pointer (&part);
}

/* @whole is the path that the model would have unsplit. */
static SutCheckpoint *
open_split (const char *whole, guint count, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_checkpoint_unref);
  g_autoptr (SutCheckpoint) joined = NULL;

  for (guint i = 0; i < count; i++)
    {
      g_autofree char *path = sut_shards_make_name (whole, i, count);
      SutCheckpoint *part = sut_job_check (job, error) ? open_part (path, i, count, error) : NULL;

      if (!part)
        return NULL;
      g_ptr_array_add (parts, part);
    }
  joined = sut_shards_join (parts, error);
  if (joined
      && sut_gguf_get_int (joined, "split.tensors.count", joined->entries->len) != joined->entries->len)
    return sut_fail_null (error, SUT_ERROR_DAMAGED,
                          _ ("The parts of %s do not hold as many tensors as it states, so they are not of "
                             "one save. Download or copy them again."),
                          sut_file_get_path (joined->structure->file));
  return g_steal_pointer (&joined);
}

static SutCheckpoint *
gguf_open (const SutProbe *probe, SutJob *job, GError **error)
{
  g_autoptr (SutCheckpoint) checkpoint = sut_gguf_read (probe->file, error);
  gint64 count = checkpoint ? sut_gguf_get_int (checkpoint, "split.count", 1) : 1;
  g_autofree char *whole = sut_shards_strip_name (probe->path);

  if (count < 2)
    return g_steal_pointer (&checkpoint);
  if (!sut_check_limit (SUT_LIMIT_SHARDS, count, probe->path, error))
    return NULL;
  if (!g_str_equal (whole, probe->path))
    return open_split (whole, (guint) count, job, error);
  sut_notes_add (checkpoint->notes, SUT_NOTE_WARNING,
                 _ ("%s is one of %u parts of a model. To open them all, give them their names back: "
                    "NAME-00001-of-%05u.gguf and so on."),
                 probe->path, (guint) count, (guint) count);
  return g_steal_pointer (&checkpoint);
}

static void
set_number (SutCheckpoint *part, const char *key, gint64 number)
{
  g_autoptr (SutValue) value = sut_value_new_int (number);

  if (sut_gguf_get_int (part, key, -1) != number)
    sut_checkpoint_set_metadata (part, key, value);
}

static SutCheckpoint *
gguf_label_shard (SutCheckpoint *whole, SutCheckpoint *shard, guint index, guint count)
{
  SutCheckpoint *part = sut_checkpoint_derive (shard);
  SutCheckpoint *stored = sut_checkpoint_get_opened (shard);
  gboolean was_later = sut_gguf_get_int (stored, "split.no", 0) > 0;
  gboolean is_joined = count == 1 && sut_checkpoint_get_shards (whole);
  const GPtrArray *metadata = index == 0 ? whole->metadata : was_later ? stored->metadata : NULL;

  for (guint i = 0; i < shard->entries->len; i++)
    sut_checkpoint_add (part, sut_checkpoint_get (shard, i));
  g_ptr_array_set_size (part->metadata, 0);
  for (guint i = 0; metadata && i < metadata->len; i++)
    {
      SutEntry *entry = g_ptr_array_index (metadata, i);

      if (!is_joined || !g_strv_contains (split_keys, entry->path->key))
        g_ptr_array_add (part->metadata, sut_entry_ref (entry));
    }
  if (count > 1)
    {
      set_number (part, "split.no", index);
      set_number (part, "split.count", count);
      set_number (part, "split.tensors.count", whole->entries->len);
    }
  return part;
}

const SutFormat sut_format_gguf = {
  .id = "gguf",
  .title = "GGUF",
  .suffixes = (const char *const[]){ ".gguf", NULL },
  .probe = gguf_probe,
  .open = gguf_open,
  .adapt = sut_gguf_adapt,
  .write = sut_gguf_write,
  .label_shard = gguf_label_shard,
};
