/* The tensor: a box is put together from the parts of the chunks that it crosses. */
#include "config.h"

#include "core/formats/zarr/sut-zarr-private.h"

#include "core/io/sut-tally.h"
#include "core/tensor/sut-copy.h"
#include "core/tensor/sut-strided.h"

#include <glib/gi18n-lib.h>

/* The part of a box that lies in one chunk. */
typedef struct
{
  gint64 index;
  SutBox in_chunk;
  gint64 in_box[SUT_MAX_RANK]; /* where it starts */
} Part;

static gint64
offset_of (int rank, const gint64 *shape, const gint64 *place)
{
  gint64 offset = 0;

  for (int axis = 0; axis < rank; axis++)
    offset = offset * shape[axis] + place[axis];
  return offset;
}

/* Returns: the elements that lie together when a box of @size is taken from an array of @shape. */
static gint64
run_length (int rank, const gint64 *shape, const gint64 *size)
{
  gint64 length = 1;

  for (int axis = rank; axis-- > 0;)
    {
      length *= size[axis];
      if (size[axis] != shape[axis])
        break;
    }
  return length;
}

/* Reads @part in C order. */
static gboolean
read_part (SutZarr *self, const Part *part, guint8 *out, GError **error)
{
  int rank = self->base.rank, item = sut_dtype_size (self->base.dtype);
  gint64 count = sut_box_count (&part->in_chunk), offset;
  g_autoptr (SutSource) source = NULL;

  if (!_sut_chunk_cache_get (self->cache, part->index, count * item, &source, &offset, error))
    return FALSE;
  if (source == NULL)
    {
      for (gint64 i = 0; i < count; i++)
        memcpy (out + i * item, self->storage.fill, item);
      return TRUE;
    }
  if (run_length (rank, self->chunk, part->in_chunk.size) == count)
    return sut_source_read (source, offset + offset_of (rank, self->chunk, part->in_chunk.start) * item, out,
                            count * item, error);

  g_autoptr (SutTensor) chunk =
      sut_tensor_new_strided (source, offset, self->base.dtype, rank, self->chunk, NULL);

  return sut_tensor_read (chunk, &part->in_chunk, out, error);
}

static gboolean
place_part (SutZarr *self, const Part *part, const SutBox *box, guint8 *out, GError **error)
{
  int item = sut_dtype_size (self->base.dtype);
  gint64 count = sut_box_count (&part->in_chunk);
  gint64 from[SUT_MAX_RANK], to[SUT_MAX_RANK];
  SutCopyAxis axes[SUT_MAX_RANK];

  out += offset_of (box->rank, box->size, part->in_box) * item;
  if (run_length (box->rank, box->size, part->in_chunk.size) == count)
    return read_part (self, part, out, error);

  g_autofree guint8 *packed = g_malloc (count * item);

  if (!read_part (self, part, packed, error))
    return FALSE;
  sut_shape_get_strides (box->rank, part->in_chunk.size, item, from);
  sut_shape_get_strides (box->rank, box->size, item, to);
  for (int axis = 0; axis < box->rank; axis++)
    axes[axis] = (SutCopyAxis){ part->in_chunk.size[axis], from[axis], to[axis] };
  sut_copy_strided (axes, box->rank, item, packed, out);
  return TRUE;
}

static gboolean
zarr_read (SutTensor *tensor, const SutBox *box, void *out, GError **error)
{
  SutZarr *self = (SutZarr *) tensor;
  gint64 crossed[SUT_MAX_RANK], place[SUT_MAX_RANK], n_parts = 1;
  Part part = { .in_chunk.rank = box->rank };

  for (int axis = 0; axis < box->rank; axis++)
    {
      crossed[axis] = (box->start[axis] + box->size[axis] - 1) / self->chunk[axis]
                      - box->start[axis] / self->chunk[axis] + 1;
      n_parts *= crossed[axis];
    }

  for (gint64 i = 0; i < n_parts; i++)
    {
      _sut_zarr_unravel (i, box->rank, crossed, place);
      for (int axis = 0; axis < box->rank; axis++)
        {
          place[axis] += box->start[axis] / self->chunk[axis];

          gint64 origin = place[axis] * self->chunk[axis];
          gint64 start = MAX (origin, box->start[axis]);
          gint64 end = MIN (origin + self->chunk[axis], box->start[axis] + box->size[axis]);

          part.in_chunk.start[axis] = start - origin;
          part.in_chunk.size[axis] = end - start;
          part.in_box[axis] = start - box->start[axis];
        }
      part.index = offset_of (box->rank, self->grid, place);
      if (!place_part (self, &part, box, out, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
zarr_verify (SutTensor *tensor, SutJob *job, GError **error)
{
  GHashTableIter iter;
  SutSource *source;

  g_hash_table_iter_init (&iter, ((SutZarr *) tensor)->files);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &source))
    if (source->file != NULL && !sut_file_check (source->file, error))
      return FALSE;
  return TRUE;
}

static void
zarr_finalize (SutTensor *tensor)
{
  SutZarr *self = (SutZarr *) tensor;

  _sut_chunk_cache_free (self->cache);
  g_hash_table_unref (self->shard_indexes);
  g_mutex_clear (&self->lock);
  g_hash_table_unref (self->files);
  g_free (self->chunk);
  g_free (self->grid);
  g_free (self->per_file);
  g_free (self->path);
}

static const SutTensorClass zarr_class = { zarr_read, zarr_verify, zarr_finalize };

SutZarr *
_sut_zarr_from_tensor (SutTensor *tensor)
{
  return tensor->klass == &zarr_class ? (SutZarr *) tensor : NULL;
}

void
sut_zarr_unpack (SutTensor *tensor, SutJob *job)
{
  if (tensor->klass == &zarr_class)
    _sut_chunk_cache_unpack (((SutZarr *) tensor)->cache, job);
  for (guint i = 0; tensor->inputs != NULL && i < tensor->inputs->len; i++)
    sut_zarr_unpack (g_ptr_array_index (tensor->inputs, i), job);
}

static gboolean
check_grid (const SutZarrDescription *description, const char *path, GError **error)
{
  const SutZarrLayout *layout = &description->layout;
  gint64 grid[SUT_MAX_RANK], count;
  gboolean ok = sut_shape_count (layout->rank, layout->shape, &count)
                && sut_shape_count (layout->rank, description->file_shape, &count) && count > 0;

  for (int axis = 0; ok && axis < layout->rank; axis++)
    {
      ok = layout->chunk[axis] > 0 && description->file_shape[axis] % layout->chunk[axis] == 0;
      grid[axis] = ok ? (layout->shape[axis] + layout->chunk[axis] - 1) / layout->chunk[axis] : 0;
    }
  if (!ok)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("%s is damaged: its shape or that of its chunks is impossible. Copy or download it "
                        "again."),
                     path);
  return (sut_shape_count (layout->rank, grid, &count) && count <= SUT_MAX_CHUNKS)
         || sut_fail_limit (error, SUT_LIMIT_CHUNKS, path);
}

static SutZarr *
zarr_new (const SutZarrDescription *description, SutStore *files, const char *path)
{
  const SutZarrLayout *layout = &description->layout;
  SutZarr *self = sut_tensor_alloc (&zarr_class, sizeof *self, layout->dtype, layout->rank, layout->shape);

  self->path = g_strdup (path);
  self->files = g_hash_table_ref (files);
  self->storage = description->storage;
  self->codec = layout->codec;
  self->level = layout->level;
  self->chunk = g_memdup2 (layout->chunk, layout->rank * sizeof (gint64));
  self->grid = g_new (gint64, layout->rank);
  self->per_file = g_new (gint64, layout->rank);
  self->chunk_size = sut_dtype_size (layout->dtype);
  for (int axis = 0; axis < layout->rank; axis++)
    {
      self->grid[axis] = (layout->shape[axis] + layout->chunk[axis] - 1) / layout->chunk[axis];
      self->per_file[axis] = description->file_shape[axis] / layout->chunk[axis];
      self->chunk_size *= layout->chunk[axis];
    }
  sut_shape_count (layout->rank, self->grid, &self->n_chunks);
  for (int axis = 0; axis < layout->rank; axis++)
    self->base.grain[axis] = CLAMP (layout->shape[axis], 1, layout->chunk[axis]);

  g_mutex_init (&self->lock);
  self->shard_indexes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->cache = _sut_chunk_cache_new (self);
  return self;
}

static gboolean
describe (SutStore *files, const char *path, const SutZarrLayout *fallback, SutZarrDescription *description,
          GError **error)
{
  int version = g_hash_table_contains (files, ".zarray") ? 2 : 3;
  const char *name = version == 2 ? ".zarray" : "zarr.json";
  SutSource *json = g_hash_table_lookup (files, name);
  g_autofree char *json_path = g_build_filename (path, name, NULL);

  if (json != NULL)
    return _sut_zarr_describe (json, version, json_path, description, error);
  if (g_hash_table_size (files) == 0)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("The array %s is missing. Copy or download the whole checkpoint again."), path);
  if (fallback == NULL)
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("The array %s has no .zarray or zarr.json. Copy the checkpoint again, with its "
                        "hidden files."),
                     path);

  *description = (SutZarrDescription){ .layout = *fallback, .storage.separator = '.' };
  memcpy (description->file_shape, fallback->chunk, sizeof fallback->chunk);
  return TRUE;
}

SutTensor *
sut_zarr_open (SutStore *files, const char *path, const SutZarrOptions *options, GError **error)
{
  SutZarrDescription description = { 0 };

  if (!describe (files, path, options->fallback, &description, error)
      || !check_grid (&description, path, error))
    return NULL;

  gboolean relabelled = options->uint16_is_bfloat16 && description.layout.dtype == SUT_DTYPE_UINT16;

  if (relabelled)
    description.layout.dtype = SUT_DTYPE_BFLOAT16;

  SutZarr *self = zarr_new (&description, files, path);

  self->absent_is_error = options->absent_is_error;
  if (!relabelled && description.storage.separator == '.')
    self->zarray = g_hash_table_lookup (files, ".zarray");

  /* Absent chunks read as the fill value, so a description alone could keep a reader busy for years. */
  if (sut_check_limit (SUT_LIMIT_ABSENT_ELEMENTS, sut_zarr_count_absent (&self->base), path, error))
    return &self->base;
  sut_tensor_unref (&self->base);
  return NULL;
}
