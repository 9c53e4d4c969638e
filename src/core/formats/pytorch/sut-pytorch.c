/* PyTorch checkpoints: zip, legacy and TorchScript in, zip out. */
#include "config.h"

#include "core/formats/pytorch/sut-torch-build.h"
#include "core/formats/pytorch/sut-torch-records.h"
#include "core/formats/sut-adapt.h"
#include "core/io/sut-zip-writer.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>

/* torch names the top folder after the file. A fixed name gives the same bytes wherever they are saved. */
#define FOLDER "archive/"

static void
tell_of_script (SutTorchArchive *archive, SutNotes *notes)
{
  g_autofree char *first_constant = g_strconcat (archive->folder, "constants/0", NULL);

  if (sut_zip_lookup (archive->zip, first_constant) != NULL)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        _ ("The code of this TorchScript file has constant tensors, which are not listed. In a frozen "
           "module those are the weights."));
}

static SutCheckpoint *
pytorch_open (const SutProbe *probe, SutJob *job, GError **error)
{
  SutTorchArchive *archive = sut_torch_archive_open (probe, job, error);
  SutCheckpoint *checkpoint;

  if (archive == NULL)
    return NULL;
  checkpoint = sut_torch_walk (archive, job, error);
  if (checkpoint != NULL && archive->script)
    tell_of_script (archive, checkpoint->notes);
  sut_structure_unref (&archive->parent);
  return checkpoint;
}

/* Python refuses to load such a string. One that a pickle had stays as it was: it may be a lone surrogate. */
static gboolean
check_keys (SutCheckpoint *checkpoint, GError **error)
{
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      const SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_pytorch);

      if (!g_utf8_validate (entry->path->key, -1, NULL)
          && (origin == NULL || g_utf8_validate (origin->path->key, -1, NULL)))
        return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                         _ ("%s cannot hold the name “%s”, which is not valid UTF-8. Rename it first."),
                         sut_format_pytorch.title, entry->path->key);
    }
  return TRUE;
}

static SutCheckpoint *
pytorch_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  static const SutCapacity capacity = {
    .format = &sut_format_pytorch,
    .dtypes = SUT_ALL_DTYPES & ~(SUT_BIT (SUT_DTYPE_INT4) | SUT_BIT (SUT_DTYPE_UINT4)),
    .value_kinds = ~SUT_BIT (SUT_VALUE_OBJECT),
    .ties = TRUE,
  };
  g_autoptr (SutCheckpoint) adapted = sut_checkpoint_adapt (checkpoint, &capacity, notes, error);
  g_autoptr (SutArena) arena = sut_arena_new ();
  g_autoptr (GHashTable) substitutes = g_hash_table_new (NULL, NULL);
  SutTorchArchive *archive = sut_torch_archive_from_structure (checkpoint->structure);

  if (adapted == NULL || !check_keys (adapted, error)
      || sut_torch_build (arena, adapted, substitutes, notes, error) == NULL)
    return NULL;
  if (archive != NULL && archive->script)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        _ ("TorchScript cannot be written. The result is a plain state dict, without the code: load it "
           "with torch.load(), not torch.jit.load()."));
  else if (archive != NULL && archive->zip == NULL)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("The result is in PyTorch’s zip format, which needs torch 1.6 or later."));
  return g_steal_pointer (&adapted);
}

/* Returns: the protocol to declare, or 0 for the lowest that fits. */
static int
choose_protocol (SutCheckpoint *checkpoint)
{
  SutTorchArchive *own = sut_torch_archive_from_structure (checkpoint->structure);

  /* Below protocol 3 builtins go by their Python 2 names, which only such a pickle may use. */
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutTorchArchive *archive = sut_draft_get_archive (sut_checkpoint_get (checkpoint, i));

      if (archive != NULL && archive->protocol < 3)
        return 2;
    }
  return own != NULL && !checkpoint->plain ? MAX (own->protocol, 2) : 0;
}

static gboolean
write_record (SutZipWriter *zip, SutSink *sink, guint index, const SutRecord *record, SutJob *job,
              GError **error)
{
  g_autofree char *name = g_strdup_printf (FOLDER "data/%u", index);
  SutTensor *tensor = record->tensor;
  guint32 crc = 0;

  if (tensor == NULL)
    return sut_zip_writer_add_source (zip, name, record->storage->source, record->storage->crc, job, error);
  return sut_zip_writer_begin (zip, name, tensor->count * sut_dtype_size (tensor->dtype), error)
         && sut_tensor_write (tensor, sink, &crc, job, error) && sut_tensor_verify (tensor, job, error)
         && sut_zip_writer_end (zip, crc, error);
}

static gboolean
write_archive (SutSink *sink, SutPickleOutput *pickle, GArray *records, SutJob *job, GError **error)
{
  g_autoptr (SutZipWriter) zip = sut_zip_writer_new (sink);
  guint32 crc = 0;

  if (!sut_zip_writer_begin (zip, FOLDER "data.pkl", sut_pickle_output_get_size (pickle), error)
      || !sut_pickle_output_write (pickle, sink, &crc, job, error) || !sut_zip_writer_end (zip, crc, error)
      || !sut_zip_writer_add_bytes (zip, FOLDER "byteorder", "little", strlen ("little"), error))
    return FALSE;
  for (guint i = 0; i < records->len; i++)
    if (!write_record (zip, sink, i, &g_array_index (records, SutRecord, i), job, error))
      return FALSE;
  return sut_zip_writer_add_bytes (zip, FOLDER "version", "3\n", strlen ("3\n"), error)
         && sut_zip_writer_finish (zip, error);
}

static gboolean
pytorch_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  g_autoptr (SutArena) arena = sut_arena_new ();
  g_autoptr (GHashTable) substitutes = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) records = NULL;
  g_autoptr (SutPickleOutput) pickle = NULL;
  SutNode *root = sut_torch_build (arena, checkpoint, substitutes, NULL, error);
  SutSink *sink;

  if (root == NULL)
    return FALSE;
  records = sut_torch_plan_records (arena, root, substitutes, !sut_checkpoint_is_untouched (checkpoint));
  pickle = sut_pickle_output_new (root, substitutes, choose_protocol (checkpoint), error);
  sink = pickle != NULL ? sut_output_create (target->output, target->name, error) : NULL;
  return sink != NULL && write_archive (sink, pickle, records, target->job, error)
         && sut_sink_close (sink, error);
}

const SutFormat sut_format_pytorch = {
  .id = "pytorch",
  .title = "PyTorch",
  .suffixes = (const char *const[]){ ".pt", ".pth", ".bin", ".ckpt", ".pth.tar", NULL },
  .weights_name = "pytorch_model.bin",
  .nests = TRUE,
  .holds_ties = TRUE,
  .probe = sut_torch_archive_probe,
  .open = pytorch_open,
  .adapt = pytorch_adapt,
  .write = pytorch_write,
};
