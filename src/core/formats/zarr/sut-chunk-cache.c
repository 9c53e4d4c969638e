/* Decoded chunks, shared by all arrays and threads.
 *
 * A compressed chunk can only be decoded whole, so whatever the order of reading, it must not be decoded
 * over and over. Each chunk counts how much of it is still unread. One that has been read through is
 * dropped when room is needed. One that has not, and one too large for memory, goes to its array's scratch
 * file instead. So a chunk is decoded again only after as many bytes as it holds were read from it, or
 * after its array has lain unused while others were spilled. */
#include "core/formats/zarr/sut-zarr-private.h"

#include "core/io/sut-workers.h"

/* T5X's chunks have up to 64 MiB. The rest of the budget is for their compressed form and for others. */
#define MEMORY_LIMIT (72 * SUT_MIB)
/* Chunks that were read through stay up to here, for whoever comes back to them. */
#define MEMORY_KEPT (8 * SUT_MIB)
#define CHUNK_OVERHEAD 256

/* Past these, the scratch files of arrays that are no longer being read are closed. */
#define SPILL_SIZE_KEPT (2 * SUT_GIB)
#define SPILL_COUNT_KEPT 128

typedef struct
{
  SutSource base; /* has no end: it grows while it is read */
  GMutex lock;    /* for writing */
  SutSink *sink;
} Spill;

/* A chunk in memory. Its claim on the budget ends with the last reader, which may be after it is dropped. */
typedef struct
{
  SutSource base;
  guint8 *data;
} Memory;

typedef struct
{
  gint64 index;
  SutChunkCache *cache;
  gboolean ready;    /* @source and @offset are set */
  gboolean busy;     /* a thread is decoding or spilling it, without the lock */
  SutSource *source; /* memory, a spill, the stored bytes of a raw chunk, or NULL for an absent one */
  gint64 offset;
  gint64 unread;
  GQueue *queue; /* nullable: the one that @link is in; only chunks in memory are in one */
  GList link;
} Chunk;

struct _SutChunkCache
{
  SutZarr *array;
  GHashTable *chunks; /* of Chunk, by index */
  int n_busy;
  Spill *spill; /* nullable */
  gint64 spilled;
  GList link; /* in @spilling while there is a @spill */
};

/* @lock guards every chunk and cache. The queues start with what was used longest ago. */
static GMutex lock;
static GCond idle;
static GQueue read_through, unfinished, spilling;
static gint64 memory_held, total_spilled;

static gboolean
spill_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  return sut_sink_read_scratch (((Spill *) source)->sink, offset, buffer, size, error);
}

static void
spill_finalize (SutSource *source)
{
  sut_sink_discard (((Spill *) source)->sink);
  g_mutex_clear (&((Spill *) source)->lock);
}

static const SutSourceClass spill_class = { .read = spill_read, .finalize = spill_finalize };

static gboolean
spill_append_slot (Spill *self, gint64 size, gint64 *offset, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *offset = sut_sink_get_size (self->sink);
  return sut_sink_skip (self->sink, size, error);
}

typedef struct
{
  Spill *spill;
  gint64 offset;
} SpillCursor;

static gboolean
spill_write (const void *data, gint64 size, gpointer user_data, GError **error)
{
  SpillCursor *cursor = user_data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cursor->spill->lock);

  cursor->offset += size;
  return sut_sink_write_at (cursor->spill->sink, cursor->offset - size, data, size, error);
}

static gint64
get_cost (const Chunk *chunk)
{
  return chunk->cache->array->chunk_size + CHUNK_OVERHEAD;
}

static void
move_to_queue (Chunk *chunk, GQueue *queue)
{
  if (chunk->queue != NULL)
    g_queue_unlink (chunk->queue, &chunk->link);
  chunk->queue = queue;
  if (queue != NULL)
    g_queue_push_tail_link (queue, &chunk->link);
}

static void
forget (Chunk *chunk)
{
  if (chunk->queue != NULL)
    memory_held -= get_cost (chunk);
  move_to_queue (chunk, NULL);
  g_clear_pointer (&chunk->source, sut_source_unref);
  chunk->ready = FALSE;
}

static void
begin_unlocked (Chunk *chunk)
{
  chunk->busy = TRUE;
  chunk->cache->n_busy++;
  g_mutex_unlock (&lock);
}

static void
end_unlocked (Chunk *chunk)
{
  g_mutex_lock (&lock);
  chunk->busy = FALSE;
  chunk->cache->n_busy--;
  g_cond_broadcast (&idle);
}

static void
close_spill (SutChunkCache *self)
{
  GHashTableIter iter;
  Chunk *chunk;

  g_hash_table_iter_init (&iter, self->chunks);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &chunk))
    if (chunk->source != NULL && chunk->source->klass == &spill_class)
      forget (chunk);
  g_queue_unlink (&spilling, &self->link);
  total_spilled -= self->spilled;
  self->spilled = 0;
  sut_source_unref (&g_steal_pointer (&self->spill)->base);
}

static gboolean
open_spill (SutChunkCache *self, GError **error)
{
  /* Each worker may be comparing or joining two arrays. */
  guint in_use = 2 * sut_workers_count ();
  SutSink *sink = sut_sink_new_scratch (error);

  if (sink == NULL)
    return FALSE;
  while (spilling.length > SPILL_COUNT_KEPT || (spilling.length > in_use && total_spilled > SPILL_SIZE_KEPT))
    close_spill (g_queue_peek_head (&spilling));

  self->spill = sut_source_alloc (&spill_class, sizeof (Spill), G_MAXINT64, NULL);
  self->spill->sink = sink;
  g_mutex_init (&self->spill->lock);
  g_queue_push_tail_link (&spilling, &self->link);
  return TRUE;
}

/* Returns: (transfer full): the array's spill, with room for a chunk at @offset. Called without the lock. */
static SutSource *
reserve_slot (SutChunkCache *self, gint64 *offset, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if ((self->spill == NULL && !open_spill (self, error))
      || !spill_append_slot (self->spill, self->array->chunk_size, offset, error))
    return NULL;
  self->spilled += self->array->chunk_size;
  total_spilled += self->array->chunk_size;
  return sut_source_ref (&self->spill->base);
}

/* Returns: (transfer full): a spill with the decoded bytes at @offset. Called without the lock. */
static SutSource *
decode_to_spill (SutChunkCache *self, const SutEncoded *encoded, gint64 *offset, GError **error)
{
  g_autoptr (SutSource) spill = reserve_slot (self, offset, error);
  SpillCursor cursor = { (Spill *) spill, *offset };

  if (spill == NULL
      || !sut_codec_stream_exact (encoded, self->array->chunk_size, spill_write, &cursor, error))
    return NULL;
  return g_steal_pointer (&spill);
}

/* The same for bytes that are decoded already. */
static SutSource *
copy_to_spill (SutChunkCache *self, const guint8 *data, gint64 *offset, GError **error)
{
  g_autoptr (SutSource) spill = reserve_slot (self, offset, error);
  SpillCursor cursor = { (Spill *) spill, *offset };
  gint64 size = self->array->chunk_size;

  /* In blocks, so that a worker that is decoding into the same spill is not held up. */
  for (gint64 done = 0; spill != NULL && done < size; done += SUT_BLOCK_SIZE)
    if (!spill_write (data + done, MIN (size - done, SUT_BLOCK_SIZE), &cursor, error))
      return NULL;
  return g_steal_pointer (&spill);
}

/* Moves @chunk from memory to disk. Others go on reading it meanwhile. */
static gboolean
spill_chunk (Chunk *chunk, GError **error)
{
  const Memory *memory = (Memory *) chunk->source;
  gint64 offset = 0;

  move_to_queue (chunk, NULL);
  begin_unlocked (chunk);
  SutSource *spill = copy_to_spill (chunk->cache, memory->data, &offset, error);
  end_unlocked (chunk);

  memory_held -= get_cost (chunk);
  sut_source_unref (chunk->source);
  chunk->source = spill;
  chunk->offset = offset;
  chunk->ready = spill != NULL;
  return chunk->ready;
}

/* Claims @cost bytes, if they can be had. Called without the lock. */
static gboolean
claim_memory (gint64 cost, gboolean may_spill, gboolean *claimed, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  while (memory_held + cost > MEMORY_KEPT && read_through.length > 0)
    forget (g_queue_peek_head (&read_through));

  while (!(*claimed = memory_held + cost <= MEMORY_LIMIT && sut_budget_claim (cost)))
    {
      if (read_through.length > 0)
        forget (g_queue_peek_head (&read_through));
      else if (!may_spill || cost > MEMORY_LIMIT || unfinished.length == 0)
        return TRUE;
      else if (!spill_chunk (g_queue_peek_head (&unfinished), error))
        return FALSE;
    }
  memory_held += cost;
  return TRUE;
}

static gboolean
memory_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  memcpy (buffer, ((Memory *) source)->data + offset, size);
  return TRUE;
}

static void
memory_finalize (SutSource *source)
{
  g_free (((Memory *) source)->data);
  sut_budget_release (source->size + CHUNK_OVERHEAD);
}

static const SutSourceClass memory_class = { .read = memory_read, .finalize = memory_finalize };

static SutSource *
decode_to_memory (const SutEncoded *encoded, gint64 size, GError **error)
{
  Memory *memory = sut_source_alloc (&memory_class, sizeof *memory, size, NULL);
  g_autoptr (SutSource) source = &memory->base;

  memory->data = g_malloc (size);
  return sut_codec_decode (encoded, memory->data, size, error) ? g_steal_pointer (&source) : NULL;
}

typedef struct
{
  SutSource *source;
  gint64 offset;
  gboolean claimed;
} Fetched;

/* Where a chunk is decoded to. By default that is memory if there is room, else the spill. */
typedef struct
{
  gboolean may_evict; /* other chunks are spilled to make room */
  gboolean to_spill;
  guint8 *buffer; /* nullable: twice a chunk's size, to decode in on the way to the spill */
} Route;

static gboolean
decode_to_buffer (const SutEncoded *encoded, guint8 *buffer, gint64 size)
{
  return buffer != NULL && encoded->size <= size
         && sut_codec_decode_at_once (encoded, buffer + size, buffer, size);
}

/* Called without the lock. */
static gboolean
fetch (const Chunk *chunk, Route route, Fetched *result, GError **error)
{
  SutZarr *array = chunk->cache->array;
  g_autoptr (GString) label = g_string_new (NULL);
  SutEncoded encoded;

  if (!_sut_zarr_locate (array, chunk->index, &encoded, label, error))
    return FALSE;
  if (encoded.source == NULL)
    return TRUE;

  if (encoded.codec == SUT_CODEC_RAW)
    *result = (Fetched){ sut_source_ref (encoded.source), encoded.offset };
  else if (!route.to_spill && !claim_memory (get_cost (chunk), route.may_evict, &result->claimed, error))
    return FALSE;
  else if (result->claimed)
    result->source = decode_to_memory (&encoded, array->chunk_size, error);
  else if (decode_to_buffer (&encoded, route.buffer, array->chunk_size))
    result->source = copy_to_spill (chunk->cache, route.buffer, &result->offset, error);
  else
    result->source = decode_to_spill (chunk->cache, &encoded, &result->offset, error);
  return result->source != NULL;
}

static gboolean
load (Chunk *chunk, Route route, GError **error)
{
  Fetched fetched = { 0 };

  begin_unlocked (chunk);
  gboolean ok = fetch (chunk, route, &fetched, error);
  end_unlocked (chunk);

  chunk->ready = ok;
  chunk->source = fetched.source;
  chunk->offset = fetched.offset;
  chunk->unread = _sut_zarr_get_used_size (chunk->cache->array, chunk->index);
  if (fetched.claimed && ok)
    move_to_queue (chunk, &unfinished);
  else if (fetched.claimed)
    memory_held -= get_cost (chunk);
  return ok;
}

static Chunk *
get_chunk (SutChunkCache *self, gint64 index)
{
  Chunk *chunk = g_hash_table_lookup (self->chunks, &index);

  if (chunk == NULL)
    {
      chunk = g_new (Chunk, 1);
      *chunk = (Chunk){ .index = index, .cache = self, .link.data = chunk };
      g_hash_table_insert (self->chunks, &chunk->index, chunk);
    }
  return chunk;
}

/* Workers that walk a large chunk together would all wait for the one that decodes it. They decode those
 * that come next instead. Damage there is reported to whoever wants that chunk. */
static void
read_ahead (SutChunkCache *self, gint64 index)
{
  gint64 end = MIN (index + sut_workers_count (), self->array->n_chunks);

  for (gint64 next = index + 1; next < end; next++)
    if (!g_hash_table_contains (self->chunks, &next))
      {
        load (get_chunk (self, next), (Route){ 0 }, NULL);
        return;
      }
}

static void
mark_used (Chunk *chunk, gint64 size)
{
  SutChunkCache *cache = chunk->cache;

  chunk->unread = MAX (chunk->unread - size, 0);
  if (chunk->queue != NULL)
    move_to_queue (chunk, chunk->unread > 0 ? &unfinished : &read_through);
  if (cache->spill != NULL)
    {
      g_queue_unlink (&spilling, &cache->link);
      g_queue_push_tail_link (&spilling, &cache->link);
    }
}

gboolean
_sut_chunk_cache_get (SutChunkCache *self, gint64 index, gint64 wanted, SutSource **source, gint64 *offset,
                      GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Chunk *chunk = get_chunk (self, index);

  if (chunk->busy && !chunk->ready)
    read_ahead (self, index);
  while (chunk->busy && !chunk->ready)
    g_cond_wait (&idle, &lock);
  if (!chunk->ready && !load (chunk, (Route){ .may_evict = TRUE }, error))
    return FALSE;

  mark_used (chunk, wanted);
  *source = chunk->source != NULL ? sut_source_ref (chunk->source) : NULL;
  *offset = chunk->offset;
  return TRUE;
}

typedef struct
{
  SutChunkCache *cache;
  /* For as many workers as the budget allows, room for a chunk and its stored form. The others stream. */
  GPtrArray *buffers;
} Unpacking;

static gboolean
unpack_chunk (gint64 index, int worker, gpointer data, GError **error)
{
  const Unpacking *unpacking = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Chunk *chunk = get_chunk (unpacking->cache, index);
  Route route = { .to_spill = TRUE };

  if ((guint) worker < unpacking->buffers->len)
    route.buffer = g_ptr_array_index (unpacking->buffers, worker);
  return chunk->busy || chunk->ready || load (chunk, route, error);
}

void
_sut_chunk_cache_unpack (SutChunkCache *self, SutJob *job)
{
  SutZarr *array = self->array;
  g_autoptr (GPtrArray) buffers = g_ptr_array_new_with_free_func (g_free);
  gint64 footprint = 2 * array->chunk_size;
  gboolean done;

  if (array->codec == SUT_CODEC_RAW || sut_tensor_get_size (&array->base) <= MEMORY_KEPT)
    return;
  g_mutex_lock (&lock);
  while (read_through.length > 0)
    forget (g_queue_peek_head (&read_through));
  g_mutex_unlock (&lock);

  while (buffers->len < (guint) sut_workers_count () && sut_budget_claim (footprint))
    g_ptr_array_add (buffers, g_malloc (footprint));
  done = sut_workers_run (array->n_chunks, unpack_chunk, &(Unpacking){ self, buffers }, job, NULL);
  sut_budget_release (buffers->len * footprint);

  /* The disk may be full, and reading in order needs none of it. */
  g_mutex_lock (&lock);
  if (!done && self->spill != NULL)
    close_spill (self);
  g_mutex_unlock (&lock);
}

static void
chunk_free (gpointer chunk)
{
  forget (chunk);
  g_free (chunk);
}

SutChunkCache *
_sut_chunk_cache_new (SutZarr *array)
{
  SutChunkCache *self = g_new0 (SutChunkCache, 1);

  self->array = array;
  self->chunks = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, chunk_free);
  self->link.data = self;
  return self;
}

void
_sut_chunk_cache_free (SutChunkCache *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  /* A reader of another array may be spilling one of these chunks. */
  while (self->n_busy > 0)
    g_cond_wait (&idle, &lock);
  if (self->spill != NULL)
    close_spill (self);
  g_hash_table_unref (self->chunks);
  g_free (self);
}
