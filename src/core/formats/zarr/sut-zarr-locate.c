/* From a chunk's place in the grid to its stored bytes. */
#include "config.h"

#include "core/formats/zarr/sut-zarr-private.h"

#include <glib/gi18n-lib.h>

/* A shard's index has one of these for each of its chunks, in C order. All ones mark an absent chunk. */
typedef struct
{
  guint64 offset, size;
} ShardEntry;

void
_sut_zarr_append_file_name (GString *out, const SutZarrStorage *storage, int rank, const gint64 *place)
{
  if (storage->prefixed || rank == 0)
    g_string_append_c (out, storage->prefixed ? 'c' : '0');
  for (int axis = 0; axis < rank; axis++)
    {
      if (axis > 0 || storage->prefixed)
        g_string_append_c (out, storage->separator);
      g_string_append_printf (out, "%" G_GINT64_FORMAT, place[axis]);
    }
}

static gboolean
fail_shard (const char *label, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is cut short or damaged: the index of its chunks is wrong. Copy or download it "
                      "again."),
                   label);
}

/* Returns: (transfer none) */
static const ShardEntry *
get_shard_index (SutZarr *self, SutSource *shard, gint64 n_entries, const char *label, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autofree guint8 *data = NULL;
  const ShardEntry *known = g_hash_table_lookup (self->shard_indexes, shard);
  gint64 size = n_entries * sizeof (ShardEntry) + (self->storage.index_has_crc ? sizeof (guint32) : 0);

  if (known != NULL)
    return known;
  if (size <= MIN (shard->size, SUT_MAX_INDEX_SIZE))
    {
      data = g_malloc (size);
      if (!sut_source_read (shard, self->storage.index_at_start ? 0 : shard->size - size, data, size, error))
        return NULL;
    }
  if (data == NULL || (self->storage.index_has_crc && !sut_crc32c_check (data, size)))
    {
      fail_shard (label, error);
      return NULL;
    }
  g_hash_table_insert (self->shard_indexes, shard, data);
  return (const ShardEntry *) g_steal_pointer (&data);
}

static gboolean
narrow_to_chunk (SutZarr *self, const gint64 *place, SutEncoded *encoded, GError **error)
{
  gint64 n_entries = 1, position = 0;
  guint64 shard_size = encoded->size;

  for (int axis = 0; axis < self->base.rank; axis++)
    {
      position = position * self->per_file[axis] + place[axis] % self->per_file[axis];
      n_entries *= self->per_file[axis];
    }

  const ShardEntry *entries = get_shard_index (self, encoded->source, n_entries, encoded->label, error);

  if (entries == NULL)
    return FALSE;

  ShardEntry entry = entries[position];

  if (entry.offset == G_MAXUINT64 && entry.size == G_MAXUINT64)
    encoded->source = NULL;
  else if (entry.offset > shard_size || entry.size > shard_size - entry.offset)
    return fail_shard (encoded->label, error);
  encoded->offset = entry.offset;
  encoded->size = entry.size;
  return TRUE;
}

gboolean
_sut_zarr_locate (SutZarr *self, gint64 index, SutEncoded *encoded, GString *label, GError **error)
{
  gint64 place[SUT_MAX_RANK], file_place[SUT_MAX_RANK];
  int rank = self->base.rank;

  _sut_zarr_unravel (index, rank, self->grid, place);
  for (int axis = 0; axis < rank; axis++)
    file_place[axis] = place[axis] / self->per_file[axis];
  g_string_append_c (g_string_assign (label, self->path), '/');
  _sut_zarr_append_file_name (label, &self->storage, rank, file_place);

  SutSource *file = g_hash_table_lookup (self->files, label->str + strlen (self->path) + 1);

  *encoded = (SutEncoded){ self->codec, file, 0, file != NULL ? file->size : 0, label->str };
  if (file != NULL && self->storage.sharded && !narrow_to_chunk (self, place, encoded, error))
    return FALSE;
  if (encoded->source == NULL && self->absent_is_error)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("The chunk %s is missing. Copy or download the checkpoint again."), label->str);
  if (encoded->source != NULL && self->codec == SUT_CODEC_RAW && encoded->size != self->chunk_size)
    return sut_fail (error, encoded->size < self->chunk_size ? SUT_ERROR_TRUNCATED : SUT_ERROR_DAMAGED,
                     _ ("%s does not have the size of a chunk. Copy or download it again."), label->str);
  return TRUE;
}

gint64
_sut_zarr_get_used_size (SutZarr *self, gint64 index)
{
  gint64 place[SUT_MAX_RANK];
  gint64 size = sut_dtype_size (self->base.dtype);

  _sut_zarr_unravel (index, self->base.rank, self->grid, place);
  for (int axis = 0; axis < self->base.rank; axis++)
    size *= MIN (self->chunk[axis], self->base.shape[axis] - place[axis] * self->chunk[axis]);
  return size;
}

/* Returns: the elements that the file @name holds; none if no chunk is ever sought under that name. */
static gint64
count_in_file (SutZarr *self, const char *name)
{
  g_autoptr (GString) proper = g_string_new (NULL);
  const char *next = name;
  gint64 place[SUT_MAX_RANK], count = 1;

  for (int axis = 0; axis < self->base.rank; axis++)
    {
      gint64 length = self->chunk[axis] * self->per_file[axis];

      next += strcspn (next, G_CSET_DIGITS);
      place[axis] = g_ascii_strtoll (next, NULL, 10);
      next += strspn (next, G_CSET_DIGITS);
      if (place[axis] >= (self->base.shape[axis] + length - 1) / length)
        return 0;
      count *= MIN (length, self->base.shape[axis] - place[axis] * length);
    }
  _sut_zarr_append_file_name (proper, &self->storage, self->base.rank, place);
  return g_str_equal (name, proper->str) ? count : 0;
}

gint64
sut_zarr_count_absent (SutTensor *array)
{
  SutZarr *self = _sut_zarr_from_tensor (array);
  gint64 absent = array->count;
  GHashTableIter iter;
  const char *name;

  g_hash_table_iter_init (&iter, self->files);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, NULL))
    absent -= count_in_file (self, name);
  return absent;
}
