/* An npz is a zip of npy files. Members that no step changed are copied as they are, still compressed. */
#include "config.h"

#include "core/formats/numpy/sut-npy.h"
#include "core/io/sut-tally.h"
#include "core/io/sut-zip-writer.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>

#define SUFFIX ".npy"

/* The slot of an entry is its SutZipMember. */
typedef struct
{
  SutStructure parent;
  SutZip *zip;
} Archive;

static void
archive_finalize (SutStructure *structure)
{
  sut_zip_free (((Archive *) structure)->zip);
}

/* Any zip that no earlier format took: opening says what is wrong with one that holds no array. */
static gboolean
npz_probe (const SutProbe *probe)
{
  return probe->file != NULL && sut_zip_has_magic (probe->head);
}

static gboolean
is_array (SutSource *member)
{
  char magic[SUT_NPY_MAGIC_SIZE];

  return sut_source_read (member, 0, magic, sizeof magic, NULL)
         && memcmp (magic, SUT_NPY_MAGIC, sizeof magic) == 0;
}

/* Names usually tell, but NumPy goes by content. */
static gboolean
has_arrays (const SutZip *zip)
{
  for (guint i = 0; i < zip->n_members; i++)
    if (g_str_has_suffix (zip->members[i].name, SUFFIX))
      return TRUE;
  for (guint i = 0; i < zip->n_members; i++)
    {
      g_autoptr (SutSource) source = sut_zip_open_member (zip, &zip->members[i], zip->members[i].name);

      if (source->size >= SUT_NPY_MAGIC_SIZE && is_array (source))
        return TRUE;
    }
  return zip->n_members == 0;
}

/* Returns: (transfer full): the name less one suffix, unless another member has that name. */
static char *
make_key (const SutZip *zip, const char *name)
{
  g_autofree char *stem =
      g_str_has_suffix (name, SUFFIX) ? g_strndup (name, strlen (name) - strlen (SUFFIX)) : NULL;

  if (stem == NULL || (!g_str_has_suffix (stem, SUFFIX) && sut_zip_lookup (zip, stem) != NULL))
    return g_strdup (name);
  return g_steal_pointer (&stem);
}

/* Names nest at `/`, except below the name of another array, which cannot also be a container. */
static SutPath *
make_path (const SutZip *zip, const char *key)
{
  g_autoptr (GString) above = g_string_new (NULL);
  int depth = 1;

  for (const char *slash = strchr (key, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    {
      g_string_printf (above, "%.*s" SUFFIX, (int) (slash - key), key);
      if (++depth > SUT_MAX_NESTING || sut_zip_lookup (zip, above->str) != NULL)
        return sut_path_new_flat (key);
    }
  return sut_path_new_nested (key);
}

static SutTensor *
read_member (const SutZip *zip, const SutZipMember *member, const char *key, SutNotes *notes, GError **error)
{
  g_autoptr (SutSource) source = sut_zip_open_member (zip, member, key);
  char magic[SUT_NPY_MAGIC_SIZE] = "";

  if (!sut_source_read (source, 0, magic, MIN (member->size, SUT_NPY_MAGIC_SIZE), error))
    return NULL;
  if (memcmp (magic, SUT_NPY_MAGIC, sizeof magic) == 0)
    return sut_npy_read (source, key, notes, error);
  return sut_tensor_new_opaque ("file", 0, NULL, source);
}

static gboolean
add_member (SutCheckpoint *checkpoint, const SutZip *zip, const SutZipMember *member, GHashTable *keys,
            SutTally *tally, GError **error)
{
  char *key = make_key (zip, member->name);
  g_autoptr (SutPath) path = make_path (zip, key);
  SutTensor *tensor;

  if (!g_hash_table_add (keys, key))
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("%s has two members that are both called “%s”. Remove one."),
                     sut_file_get_path (zip->file), path->key);
  if (!sut_tally_add (tally, path->depth, (gint64) strlen (path->key), error))
    return FALSE;
  tensor = read_member (zip, member, path->key, checkpoint->notes, error);
  if (tensor != NULL)
    sut_checkpoint_add_stored (checkpoint, g_steal_pointer (&path), tensor, NULL, (gpointer) member);
  return tensor != NULL;
}

static SutCheckpoint *
npz_open (const SutProbe *probe, SutJob *job, GError **error)
{
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (SutStructure) structure = NULL;
  g_autoptr (SutCheckpoint) checkpoint = NULL;
  SutZip *zip = sut_zip_open (probe->file, error);
  SutTally tally = { probe->path };

  if (zip == NULL)
    return NULL;
  structure = sut_structure_alloc (sizeof (Archive), &sut_format_npz, probe->file, archive_finalize);
  ((Archive *) structure)->zip = zip;
  if (!has_arrays (zip))
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is a zip archive, but neither a PyTorch checkpoint nor an npz. Unpack it and open "
           "what is inside."),
        probe->path);

  checkpoint = sut_checkpoint_new (structure);
  for (guint i = 0; i < zip->n_members; i++)
    {
      const SutZipMember *member = &zip->members[i];
      gboolean is_folder = g_str_has_suffix (member->name, "/") && member->size == 0;

      /* Of members with one name, as appending to a zip leaves them, NumPy reads the last. */
      if (is_folder || sut_zip_lookup (zip, member->name) != member)
        continue;
      if (!sut_job_check (job, error) || !add_member (checkpoint, zip, member, keys, &tally, error))
        return NULL;
    }
  return g_steal_pointer (&checkpoint);
}

/* Returns: (nullable): the member that still holds the leaf of @entry. */
static const SutZipMember *
find_unchanged (const SutEntry *entry)
{
  SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_npz);

  return origin != NULL && sut_entry_has_original_leaf (entry) ? origin->slot : NULL;
}

/* Returns: (transfer full) */
static char *
make_name (const SutEntry *entry)
{
  const SutZipMember *member = find_unchanged (entry);

  if (member != NULL && g_str_equal (entry->path->key, entry->origin->path->key))
    return g_strdup (member->name);
  return g_strconcat (entry->path->key,
                      member == NULL || g_str_has_suffix (member->name, SUFFIX) ? SUFFIX : "", NULL);
}

/* NumPy takes a member's name for a key. Other programs take it for a path. */
static gboolean
leads_up (const char *key)
{
  return g_str_has_prefix (key, "../") || strstr (key, "/../") != NULL;
}

static SutCheckpoint *
npz_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  g_autoptr (SutCheckpoint) adapted = sut_npy_adapt (checkpoint, &sut_format_npz, notes, error);
  gboolean has_warned = FALSE;

  for (guint i = 0; adapted != NULL && i < adapted->entries->len; i++)
    {
      const char *key = sut_checkpoint_get (adapted, i)->path->key;

      if (!has_warned && (has_warned = leads_up (key)))
        sut_notes_add (notes, SUT_NOTE_WARNING,
                       _ ("Keys such as “%s” look like paths out of a folder. Load the npz with NumPy, and "
                          "do not unzip it."),
                       key);
      if (strlen (key) + strlen (SUFFIX) > SUT_ZIP_MAX_NAME_LENGTH)
        return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                              _ ("The key that starts “%.40s” is too long for an npz. Rename it."), key);
    }
  return g_steal_pointer (&adapted);
}

static gboolean
copy_member (SutZipWriter *writer, const char *name, const SutEntry *origin, SutJob *job, GError **error)
{
  const SutZip *zip = ((Archive *) origin->structure)->zip;
  const SutZipMember *member = origin->slot;
  g_autoptr (SutSource) source = NULL;

  /* The CRC goes with the compressed bytes, so damage to them still shows when they are read. */
  if (member->method == SUT_ZIP_DEFLATED && member->crc != 0)
    return sut_zip_writer_add_deflated (writer, name, zip, member, NULL, error)
           && sut_job_advance (job, member->size, error);
  source = sut_zip_open_member (zip, member, origin->path->key);
  return sut_zip_writer_add_source (writer, name, source, member->crc, job, error);
}

static gboolean
write_member (SutZipWriter *writer, SutSink *sink, const SutEntry *entry, SutJob *job, GError **error)
{
  g_autofree char *name = make_name (entry);
  g_autoptr (GString) header = NULL;
  SutTensor *tensor = entry->tensor;
  guint32 crc;

  if (find_unchanged (entry) != NULL)
    return copy_member (writer, name, entry->origin, job, error);

  header = sut_npy_make_header (tensor);
  crc = libdeflate_crc32 (0, header->str, header->len);
  return sut_zip_writer_begin (writer, name,
                               (gint64) header->len + tensor->count * sut_dtype_size (tensor->dtype), error)
         && sut_sink_write (sink, header->str, (gint64) header->len, error)
         && sut_tensor_write (tensor, sink, &crc, job, error) && sut_tensor_verify (tensor, job, error)
         && sut_zip_writer_end (writer, crc, error);
}

static gboolean
npz_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  SutSink *sink = sut_output_create (target->output, target->name, error);
  g_autoptr (SutZipWriter) writer = NULL;

  if (sink == NULL)
    return FALSE;
  writer = sut_zip_writer_new (sink);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (!write_member (writer, sink, sut_checkpoint_get (checkpoint, i), target->job, error))
      return FALSE;
  return sut_zip_writer_finish (writer, error) && sut_sink_close (sink, error);
}

const SutFormat sut_format_npz = {
  .id = "npz",
  .title = "NumPy npz",
  .suffixes = (const char *const[]){ ".npz", NULL },
  .nests = TRUE,
  .probe = npz_probe,
  .open = npz_open,
  .adapt = npz_adapt,
  .write = npz_write,
};
