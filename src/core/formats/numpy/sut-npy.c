#include "config.h"

#include "core/formats/numpy/sut-npy.h"

#include "core/formats/numpy/sut-npy-type.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>

static gboolean
npy_probe (const SutProbe *probe)
{
  return probe->file != NULL && memcmp (probe->head, SUT_NPY_MAGIC, SUT_NPY_MAGIC_SIZE) == 0;
}

static SutCheckpoint *
npy_open (const SutProbe *probe, SutJob *job, GError **error)
{
  g_autoptr (SutStructure) structure =
      sut_structure_alloc (sizeof *structure, &sut_format_npy, probe->file, NULL);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (structure);
  g_autoptr (SutSource) source = sut_source_new_for_file (probe->file, 0, sut_file_get_size (probe->file));
  SutTensor *tensor = sut_npy_read (source, NULL, checkpoint->notes, error);

  if (tensor == NULL)
    return NULL;
  sut_checkpoint_add_stored (checkpoint, sut_path_new (NULL, 0), tensor, NULL, NULL);
  return g_steal_pointer (&checkpoint);
}

SutCheckpoint *
sut_npy_adapt (SutCheckpoint *checkpoint, const SutFormat *format, SutNotes *notes, GError **error)
{
  SutCapacity capacity = {
    .format = format,
    .dtypes = SUT_BIT (SUT_DTYPE_BFLOAT16),
    .flat = TRUE,
    .named_root = format == &sut_format_npz,
  };
  SutCheckpoint *adapted;

  for (SutDtype dtype = 0; dtype < SUT_N_DTYPES; dtype++)
    if (sut_npy_type_get_descr (dtype) != NULL)
      capacity.dtypes |= SUT_BIT (dtype);
  adapted = sut_checkpoint_adapt (checkpoint, &capacity, notes, error);

  for (guint i = 0; adapted != NULL && i < adapted->entries->len; i++)
    if (sut_checkpoint_get (adapted, i)->tensor->dtype == SUT_DTYPE_BFLOAT16)
      {
        sut_notes_add (
            notes, SUT_NOTE_WARNING,
            _ ("NumPy has no bfloat16, so it loads those arrays as raw bytes (V2). Use "
               ".view(ml_dtypes.bfloat16) on them, or cast them to float32 first, which is exact."));
        break;
      }
  return adapted;
}

static SutCheckpoint *
npy_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  g_autoptr (SutCheckpoint) adapted = sut_npy_adapt (checkpoint, &sut_format_npy, notes, error);
  const char *key;

  if (adapted == NULL)
    return NULL;
  if (adapted->entries->len != 1)
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        g_dngettext (GETTEXT_PACKAGE,
                     "An npy file holds exactly one array, and there is %u. Choose one with "
                     "“keep KEY”, or save as npz.",
                     "An npy file holds exactly one array, and there are %u. Choose one with "
                     "“keep KEY”, or save as npz.",
                     adapted->entries->len),
        adapted->entries->len);
  key = sut_checkpoint_get (adapted, 0)->path->key;
  if (key[0] != '\0')
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("An npy file has no keys, so the name “%s” is not saved."), key);
  return g_steal_pointer (&adapted);
}

static gboolean
npy_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  SutEntry *entry = sut_checkpoint_get (checkpoint, 0);
  SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_npy);
  g_autoptr (GString) header = NULL;
  SutSink *sink;

  if (origin != NULL && sut_entry_has_original_leaf (entry))
    return sut_output_copy (target->output, target->name, origin->structure->file, target->job, error);

  header = sut_npy_make_header (entry->tensor);
  sink = sut_output_create (target->output, target->name, error);
  return sink != NULL && sut_sink_write (sink, header->str, (gint64) header->len, error)
         && sut_tensor_write (entry->tensor, sink, NULL, target->job, error)
         && sut_tensor_verify (entry->tensor, target->job, error) && sut_sink_close (sink, error);
}

const SutFormat sut_format_npy = {
  .id = "npy",
  .title = "NumPy npy",
  .suffixes = (const char *const[]){ ".npy", NULL },
  .probe = npy_probe,
  .open = npy_open,
  .adapt = npy_adapt,
  .write = npy_write,
};
