/* Arrays are written as zarr 2. A stored chunk means the same there whatever it came from, a zarr 3 shard
 * or an OCDBT value included, so an unchanged array is never decoded. */
#include "core/formats/zarr/sut-zarr-private.h"

#include "core/io/sut-workers.h"
#include "core/tensor/sut-views.h"
#include "core/tensor/sut-walk.h"

#define CHUNK_SIZE (16 * SUT_MIB)
#define WHOLE_ARRAY (-1)

static void
output_clear (gpointer output)
{
  g_free (((SutZarrOutput *) output)->folder);
}

GArray *
sut_zarr_outputs_new (void)
{
  GArray *outputs = g_array_new (FALSE, FALSE, sizeof (SutZarrOutput));

  g_array_set_clear_func (outputs, output_clear);
  return outputs;
}

static gboolean
has_every_chunk (SutZarr *array)
{
  g_autoptr (GString) label = g_string_new (NULL);
  SutEncoded encoded;

  for (gint64 i = 0; i < array->n_chunks; i++)
    if (!_sut_zarr_locate (array, i, &encoded, label, NULL) || encoded.source == NULL)
      return FALSE;
  return TRUE;
}

/* Returns: (nullable): @tensor, if its chunks can be copied. Gaps need the original's fill value. */
static SutZarr *
get_copyable (SutTensor *tensor, gboolean keep_gaps)
{
  SutZarr *array = _sut_zarr_from_tensor (tensor);

  return array != NULL && ((keep_gaps && array->zarray != NULL) || has_every_chunk (array)) ? array : NULL;
}

gboolean
sut_zarr_is_linkable (SutTensor *tensor)
{
  SutZarr *array = _sut_zarr_from_tensor (tensor);
  GHashTableIter iter;
  SutSource *source;

  if (array == NULL || array->storage.sharded)
    return FALSE;
  for (g_hash_table_iter_init (&iter, array->files);
       g_hash_table_iter_next (&iter, NULL, (gpointer *) &source);)
    if (source != array->zarray && (source->file == NULL || source->size != sut_file_get_size (source->file)))
      return FALSE;
  return TRUE;
}

/* Chunks that follow one another in C order: whole along the last axes, cut evenly along one, and single
 * along those before it. */
static void
choose_chunks (SutZarrLayout *layout)
{
  gint64 room = CHUNK_SIZE / sut_dtype_size (layout->dtype);

  for (int axis = layout->rank; axis-- > 0;)
    {
      gint64 n_parts = (layout->shape[axis] + room - 1) / room;

      layout->chunk[axis] = (layout->shape[axis] + n_parts - 1) / n_parts;
      room = MAX (room / layout->shape[axis], 1);
    }
}

static void
get_layout (SutTensor *tensor, SutZarr *copied, SutZarrLayout *layout)
{
  /* The level only advises later writers, so it is T5X's own. */
  *layout =
      (SutZarrLayout){ .dtype = tensor->dtype, .rank = tensor->rank, .codec = SUT_CODEC_GZIP, .level = 1 };
  for (int axis = 0; axis < tensor->rank; axis++)
    {
      layout->shape[axis] = tensor->shape[axis];
      layout->chunk[axis] = copied != NULL ? copied->chunk[axis] : 0;
    }
  if (copied == NULL)
    choose_chunks (layout);
  else
    {
      layout->codec = copied->codec;
      layout->level = copied->level;
    }
}

void
sut_zarr_get_written_layout (SutTensor *tensor, gboolean keep_gaps, SutZarrLayout *layout)
{
  get_layout (tensor, get_copyable (tensor, keep_gaps), layout);
}

typedef struct
{
  const SutTarget *target;
  const char *folder;
  SutZarrLayout layout;
  gint64 grid[SUT_MAX_RANK];
  gint64 chunk_size;
  /* While encoding: */
  gint64 next_index;
  gint64 missing; /* bytes of the open chunk that are yet to come, less its padding */
  SutGzipWriter gzip;
} Writer;

static char *
dup_chunk_name (Writer *self, gint64 index, gint64 *place)
{
  static const SutZarrStorage dotted = { .separator = '.' };
  GString *name = g_string_append_c (g_string_new (self->folder), '/');

  _sut_zarr_unravel (index, self->layout.rank, self->grid, place);
  _sut_zarr_append_file_name (name, &dotted, self->layout.rank, place);
  return g_string_free (name, FALSE);
}

static gboolean
copy_chunks (Writer *self, SutZarr *array, GError **error)
{
  g_autoptr (GString) label = g_string_new (NULL);
  gint64 place[SUT_MAX_RANK], copied = 0;

  for (gint64 i = 0; i < array->n_chunks; i++)
    {
      g_autofree char *name = dup_chunk_name (self, i, place);
      SutEncoded chunk;

      if (!_sut_zarr_locate (array, i, &chunk, label, error)
          || (chunk.source != NULL
              && !sut_store_copy_range (chunk.source, chunk.offset, chunk.size, self->target, name, error)))
        return FALSE;
      copied += chunk.source != NULL ? chunk.size : 0;
    }
  return sut_job_advance (self->target->job, MAX (sut_tensor_get_size (&array->base) - copied, 0), error);
}

static gboolean
begin_chunk (Writer *self, GError **error)
{
  const SutZarrLayout *layout = &self->layout;
  gint64 place[SUT_MAX_RANK];
  g_autofree char *name = dup_chunk_name (self, self->next_index++, place);
  SutSink *sink = sut_output_create (self->target->output, name, error);

  self->missing = sut_dtype_size (layout->dtype);
  for (int axis = 0; axis < layout->rank; axis++)
    self->missing *= MIN (layout->chunk[axis], layout->shape[axis] - place[axis] * layout->chunk[axis]);
  return sink != NULL && sut_gzip_writer_begin (&self->gzip, sink, self->chunk_size, error);
}

static gboolean
end_chunk (Writer *self, GError **error)
{
  static const guint8 zeros[4096];

  while (self->gzip.left > 0)
    if (!sut_gzip_writer_add (&self->gzip, zeros, MIN (self->gzip.left, (gint64) sizeof zeros), error))
      return FALSE;
  return sut_sink_close (self->gzip.sink, error);
}

static gboolean
encode (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Writer *self = user_data;

  for (gint64 done = 0, step; done < size; done += step)
    {
      if (self->missing == 0 && !begin_chunk (self, error))
        return FALSE;
      step = MIN (size - done, self->missing);
      self->missing -= step;
      if (!sut_gzip_writer_add (&self->gzip, (const guint8 *) data + done, step, error)
          || (self->missing == 0 && !end_chunk (self, error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
write_description (Writer *self, SutZarr *copied, GError **error)
{
  g_autofree char *name = g_build_filename (self->folder, ".zarray", NULL);

  if (copied != NULL && copied->zarray != NULL)
    return sut_store_copy_range (copied->zarray, 0, copied->zarray->size,
                                 &(SutTarget){ .output = self->target->output }, name, error);

  g_autofree char *text = _sut_zarr_dup_zarray (&self->layout);

  return sut_output_add_bytes (self->target->output, name, text, strlen (text), error);
}

/* What one worker writes: an array, or one chunk of it. */
typedef struct
{
  const SutZarrOutput *output;
  gint64 chunk; /* or WHOLE_ARRAY */
} Share;

typedef struct
{
  const GArray *shares;
  gboolean keep_gaps;
  const SutTarget *target;
} Batch;

/* Returns: the number of chunks. */
static gint64
writer_init (Writer *self, const SutZarrOutput *output, SutZarr *copied, const SutTarget *target)
{
  gint64 n_chunks = 1;

  *self = (Writer){ target, output->folder, .chunk_size = sut_dtype_size (output->tensor->dtype) };
  get_layout (output->tensor, copied, &self->layout);
  for (int axis = 0; axis < self->layout.rank; axis++)
    {
      gint64 length = self->layout.chunk[axis];

      self->grid[axis] = (self->layout.shape[axis] + length - 1) / length;
      self->chunk_size *= length;
      n_chunks *= self->grid[axis];
    }
  return n_chunks;
}

static gboolean
encode_chunk (Writer *self, SutTensor *tensor, gint64 index, GError **error)
{
  g_autoptr (SutTensor) part = sut_tensor_ref (tensor);
  gint64 place[SUT_MAX_RANK];

  _sut_zarr_unravel (index, tensor->rank, self->grid, place);
  for (int axis = 0; axis < tensor->rank; axis++)
    if (self->grid[axis] > 1)
      {
        g_autoptr (SutTensor) whole = part;
        gint64 length = self->layout.chunk[axis], start = place[axis] * length;

        part = sut_tensor_slice (whole, axis, start, MIN (length, tensor->shape[axis] - start), 1);
      }
  self->next_index = index;
  return sut_tensor_stream (part, encode, self, self->target->job, error);
}

static gboolean
write_share (gint64 index, int worker, gpointer data, GError **error)
{
  const Batch *batch = data;
  const Share *share = &g_array_index (batch->shares, Share, index);
  SutTensor *tensor = share->output->tensor;
  SutZarr *copied = get_copyable (tensor, batch->keep_gaps);
  Writer writer;

  writer_init (&writer, share->output, copied, batch->target);
  if (share->chunk <= 0 && !write_description (&writer, copied, error))
    return FALSE;
  if (share->chunk != WHOLE_ARRAY)
    return encode_chunk (&writer, tensor, share->chunk, error);
  return copied != NULL ? copy_chunks (&writer, copied, error)
                        : sut_tensor_stream (tensor, encode, &writer, batch->target->job, error);
}

static gboolean
is_derived_from_array (SutTensor *tensor)
{
  for (guint i = 0; tensor->inputs != NULL && i < tensor->inputs->len; i++)
    if (_sut_zarr_from_tensor (tensor->inputs->pdata[i]) != NULL
        || is_derived_from_array (tensor->inputs->pdata[i]))
      return TRUE;
  return FALSE;
}

/* An edited table is most of the work, so its chunks are shared out. Other formats' tensors are not, because
 * their checksums and decompressors want one reader that goes in order. */
static void
add_shares (GArray *shares, const SutZarrOutput *output)
{
  SutTensor *tensor = output->tensor;
  Writer writer;

  if (!is_derived_from_array (tensor)
      || sut_tensor_get_band (tensor) * sut_dtype_size (tensor->dtype) > CHUNK_SIZE)
    {
      g_array_append_val (shares, ((Share){ output, WHOLE_ARRAY }));
      return;
    }
  for (gint64 chunk = 0, count = writer_init (&writer, output, NULL, NULL); chunk < count; chunk++)
    g_array_append_val (shares, ((Share){ output, chunk }));
}

gboolean
sut_zarr_write (const GArray *outputs, gboolean keep_gaps, const SutTarget *target, GError **error)
{
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (Share));
  Batch batch = { shares, keep_gaps, target };

  for (guint i = 0; i < outputs->len; i++)
    add_shares (shares, &g_array_index (outputs, SutZarrOutput, i));
  return sut_workers_run (shares->len, write_share, &batch, target->job, error);
}
