/* Reading a result back while it is still in its stage, so that a bad one replaces nothing. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-workers.h"
#include "core/model/sut-save-private.h"
#include "core/tensor/sut-walk.h"

typedef struct
{
  SutCheckpoint *wanted;
  SutCheckpoint *found;
  SutJob *job;
} Comparison;

/* Where these fail without setting @error, the two differ. */

static gboolean
has_same_bytes (SutSource *wanted, SutSource *found, SutJob *job, GError **error)
{
  gint64 block_size = MIN (wanted->size, SUT_BLOCK_SIZE);
  g_autofree guint8 *a = g_malloc ((gsize) block_size);
  g_autofree guint8 *b = g_malloc ((gsize) block_size);

  if (wanted->size != found->size)
    return FALSE;
  for (gint64 offset = 0; offset < wanted->size; offset += block_size)
    {
      gint64 size = MIN (wanted->size - offset, block_size);

      if (!sut_source_read (wanted, offset, a, size, error)
          || !sut_source_read (found, offset, b, size, error) || memcmp (a, b, (gsize) size) != 0
          || !sut_job_advance (job, size, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
has_same_elements (SutTensor *wanted, SutTensor *found, SutJob *job, GError **error)
{
  gint64 unit = sut_dtype_size (wanted->dtype);
  g_autofree guint8 *a = NULL;
  g_autofree guint8 *b = NULL;
  SutWalk walk;

  sut_walk_init (&walk, wanted, found, SUT_BLOCK_SIZE / unit);
  a = g_malloc ((gsize) (walk.block_count * unit));
  b = g_malloc ((gsize) (walk.block_count * unit));
  for (gint64 i = 0; i < walk.n_boxes; i++)
    {
      SutBox box;
      gint64 size;

      sut_walk_get_box (&walk, i, &box);
      size = sut_box_count (&box) * unit;
      if (!sut_tensor_read (wanted, &box, a, error) || !sut_tensor_read (found, &box, b, error)
          || memcmp (a, b, (gsize) size) != 0 || !sut_job_advance (job, size, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_same_tensor (SutTensor *wanted, SutTensor *found, SutJob *job, GError **error)
{
  if (!g_str_equal (sut_tensor_get_type_name (wanted), sut_tensor_get_type_name (found))
      || !sut_tensor_same_shape (wanted, found)
      || sut_tensor_is_opaque (wanted) != sut_tensor_is_opaque (found))
    return FALSE;
  if (wanted->encoding && wanted->source && found->source)
    return has_same_bytes (wanted->source, found->source, job, error);
  return sut_tensor_is_opaque (wanted)
         || (has_same_elements (wanted, found, job, error) && sut_tensor_verify (found, job, error));
}

/* Takes @cause. Without one, nothing failed to be read, and the two differ. */
static gboolean
has_failed (GError *cause, GError **error)
{
  if (cause)
    g_propagate_error (error, cause);
  return cause != NULL;
}

/* A format that holds a single tensor need not keep its name. */
static SutTensor *
find_partner (const Comparison *self, guint index)
{
  const char *key = sut_checkpoint_get (self->wanted, index)->path->key;
  SutEntry *entry = index < self->found->entries->len ? sut_checkpoint_get (self->found, index) : NULL;

  if (!entry || (!g_str_equal (entry->path->key, key) && self->found->entries->len > 1))
    entry = sut_checkpoint_lookup (self->found, key);
  return entry ? entry->tensor : NULL;
}

static gboolean
compare_entry (gint64 index, int worker, gpointer data, GError **error)
{
  const Comparison *self = data;
  const SutEntry *entry = sut_checkpoint_get (self->wanted, (guint) index);
  SutTensor *found = entry->tensor ? find_partner (self, (guint) index) : NULL;
  GError *cause = NULL;

  if (!entry->tensor || (found && is_same_tensor (entry->tensor, found, self->job, &cause)))
    return TRUE;
  if (!has_failed (cause, error))
    sut_fail (error, SUT_ERROR_DAMAGED, _ ("The tensor “%s” is not what was written."), entry->path->key);
  return FALSE;
}

static gboolean
verify_weights (SutCheckpoint *wanted, const char *path, SutJob *job, GError **error)
{
  g_autoptr (SutCheckpoint) found = sut_checkpoint_open_shard (path, job, error);

  return found
         && sut_workers_run (wanted->entries->len, compare_entry, &(Comparison){ wanted, found, job }, job,
                             error);
}

/* A link that was carried over may be relative, and then leads nowhere while it is in the stage. */
static gboolean
is_link_to (const char *path, SutFile *file)
{
  return g_file_test (path, G_FILE_TEST_IS_SYMLINK) || sut_file_is_at (file, path);
}

static gboolean
verify_file (const SutSaveItem *item, const char *path, SutJob *job, GError **error)
{
  g_autoptr (SutSource) wanted = item->file
                                     ? sut_source_new_for_file (item->file, 0, sut_file_get_size (item->file))
                                     : sut_source_new_for_bytes (item->bytes);
  g_autoptr (SutFile) file = NULL;
  g_autoptr (SutSource) found = NULL;
  GError *cause = NULL;

  if (item->file && is_link_to (path, item->file))
    return sut_job_advance (job, wanted->size, error);
  file = sut_file_open (path, error);
  if (!file)
    return FALSE;
  found = sut_source_new_for_file (file, 0, sut_file_get_size (file));
  if (has_same_bytes (wanted, found, job, &cause))
    return TRUE;
  if (!has_failed (cause, error))
    sut_fail (error, SUT_ERROR_DAMAGED, _ ("The file “%s” is not what was written."), item->name);
  return FALSE;
}

gboolean
_sut_save_verify_item (SutSaveWork *work, const SutSaveItem *item, SutOutput *output, SutJob *job,
                       GError **error)
{
  g_autofree char *path = sut_output_read_back (output, item->name, error);
  g_autoptr (GError) cause = NULL;

  if (!path)
    return FALSE;
  if (item->weights ? verify_weights (item->weights, path, job, &cause)
                    : verify_file (item, path, job, &cause))
    return TRUE;
  if (cause->domain != SUT_ERROR || cause->code == SUT_ERROR_CHANGED)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
  /* Translators: a path, and an error message. */
  return sut_fail (error, SUT_ERROR_IO,
                   _ ("%s did not read back as it was written, so nothing was changed. Try another disk. %s"),
                   work->public.path, cause->message);
}
