#include "config.h"

#include "core/analysis/sut-hash.h"

#include "core/analysis/sut-batch.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#define DIGEST_SIZE sizeof ((SutHash *) NULL)->sha256

typedef struct
{
  const GPtrArray *tensors;
  const guint *firsts;
  SutHash *hashes;
  SutJob *job;
} Hashing;

static gboolean
update (const void *data, gint64 size, gpointer checksum, GError **error)
{
  g_checksum_update (checksum, data, size);
  return TRUE;
}

static gboolean
hash_elements (SutTensor *tensor, char *digest, SutJob *job, GError **error)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);

  if (!sut_tensor_stream (tensor, update, checksum, job, error))
    return FALSE;
  g_strlcpy (digest, g_checksum_get_string (checksum), DIGEST_SIZE);
  return TRUE;
}

static gboolean
hash_source (SutSource *source, char *digest, SutJob *job, GError **error)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autofree guint8 *block = g_malloc (MIN (source->size, SUT_BLOCK_SIZE));

  for (gint64 offset = 0; offset < source->size; offset += SUT_BLOCK_SIZE)
    {
      gint64 size = MIN (source->size - offset, SUT_BLOCK_SIZE);

      if (!sut_source_read (source, offset, block, size, error) || !sut_job_advance (job, size, error))
        return FALSE;
      g_checksum_update (checksum, block, size);
    }
  g_strlcpy (digest, g_checksum_get_string (checksum), DIGEST_SIZE);
  return TRUE;
}

static gboolean
hash_encoded (SutTensor *tensor, SutHash *hash, SutJob *job, GError **error)
{
  g_autoptr (SutTensor) decoded = sut_tensor_cast (tensor, SUT_DTYPE_FLOAT32);

  return (tensor->source == NULL || hash_source (tensor->source, hash->sha256, job, error))
         && hash_elements (decoded, hash->sha256_f32, job, error);
}

static gboolean
hash_one (gint64 index, int worker, gpointer data, GError **error)
{
  const Hashing *hashing = data;
  SutTensor *tensor = hashing->tensors->pdata[index];
  SutHash *hash = &hashing->hashes[index];

  *hash = (SutHash){ 0 };
  if (hashing->firsts[index] != index)
    return TRUE;
  if (sut_tensor_is_opaque (tensor))
    return tensor->source == NULL || hash_source (tensor->source, hash->sha256, hashing->job, error);
  return (tensor->encoding != NULL ? hash_encoded (tensor, hash, hashing->job, error)
                                   : hash_elements (tensor, hash->sha256, hashing->job, error))
         && sut_tensor_verify (tensor, hashing->job, error);
}

static gint64
measure_work (SutTensor *tensor)
{
  if (sut_tensor_is_opaque (tensor))
    return tensor->source != NULL ? tensor->source->size : 0;
  return sut_tensor_get_size (tensor)
         + (tensor->encoding != NULL ? tensor->count * (gint64) sizeof (float) : 0);
}

gboolean
sut_hash_compute_all (const GPtrArray *tensors, SutHash *hashes, SutJob *job, GError **error)
{
  g_autofree guint *firsts = sut_batch_find_firsts (tensors);
  Hashing hashing = { tensors, firsts, hashes, job };

  for (guint i = 0; i < tensors->len; i++)
    if (firsts[i] == i)
      sut_job_expect (job, measure_work (tensors->pdata[i]));
  if (!sut_workers_run (tensors->len, hash_one, &hashing, job, error))
    return FALSE;

  for (guint i = 0; i < tensors->len; i++)
    hashes[i] = hashes[firsts[i]];
  return TRUE;
}

char *
sut_hash_index (SutCheckpoint *checkpoint)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      g_autofree char *shape = entry->tensor ? sut_tensor_dup_shape_text (entry->tensor) : NULL;
      g_autofree char *line =
          shape ? g_strconcat (entry->path->key, "\t", sut_tensor_get_type_name (entry->tensor), "\t", shape,
                               "\n", NULL)
                : NULL;

      if (line)
        g_checksum_update (checksum, (const guchar *) line, -1);
    }
  return g_strdup (g_checksum_get_string (checksum));
}
