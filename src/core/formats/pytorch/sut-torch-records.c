#include "core/formats/pytorch/sut-torch-records.h"

#include "core/formats/pytorch/sut-torch-tensor.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

typedef struct
{
  SutArena *arena;
  GHashTable *substitutes;
  GArray *records;
  SutNode *tag, *device;
} Planner;

static SutStorageUse *
get_use (GPtrArray *mentions, guint index)
{
  return ((SutNode *) g_ptr_array_index (mentions, index))->resolved;
}

/* Returns: the persistent id of the new record. */
static SutNode *
add_record (Planner *self, SutRecord record, SutNode *class, gint64 count)
{
  char key[sizeof "4294967295"];

  g_snprintf (key, sizeof key, "%u", self->records->len);
  g_array_append_val (self->records, record);
  return SUT_TUPLE (self->arena, self->tag, class, sut_node_new_string (self->arena, key), self->device,
                    sut_node_new_int (self->arena, count));
}

static SutNode *
new_mention (Planner *self, SutNode *id)
{
  SutNode *node = sut_node_new (self->arena, SUT_NODE_PERSISTENT);

  node->id = id;
  return node;
}

static void
redirect (Planner *self, GPtrArray *mentions, SutNode *id)
{
  for (guint i = 0; i < mentions->len; i++)
    g_hash_table_insert (self->substitutes, g_ptr_array_index (mentions, i), new_mention (self, id));
}

static void
plan_new (Planner *self, GPtrArray *mentions)
{
  SutTensor *tensor = get_use (mentions, 0)->tensor;
  gint64 count = tensor->count;
  SutNode *class = sut_torch_new_storage_class (self->arena, tensor->dtype, &count);

  redirect (self, mentions, add_record (self, (SutRecord){ .tensor = tensor }, class, count));
}

/* Returns: (transfer none): a range of bytes as a little-endian tensor. */
static SutTensor *
view_range (Planner *self, SutStorage *storage, gint64 start, gint64 end)
{
  gint64 size = sut_dtype_size (storage->view_dtype);
  gboolean swaps = storage->big_endian && (end - start) % size == 0;
  gint64 count = (end - start) / (swaps ? size : 1);
  g_autoptr (SutTensor) stored = sut_tensor_new_strided (
      storage->source, start, swaps ? storage->view_dtype : SUT_DTYPE_UINT8, 1, &count, NULL);

  return sut_arena_keep (self->arena, swaps ? sut_tensor_swap_bytes (stored) : sut_tensor_ref (stored),
                         (GDestroyNotify) sut_tensor_unref);
}

static void
plan_whole (Planner *self, GPtrArray *mentions, SutStorage *storage)
{
  SutRecord record = { .storage = storage };

  if (storage->big_endian || storage->source->size != sut_storage_get_size (storage))
    record = (SutRecord){ .tensor = view_range (self, storage, 0, sut_storage_get_size (storage)) };
  redirect (self, mentions, add_record (self, record, storage->class, storage->count));
}

/* Views whose bytes overlap, and which therefore go on sharing a storage. */
typedef struct
{
  guint first, after; /* among the mentions, sorted by start */
  gint64 start, end;
  gboolean alone; /* they are all one view, which is smaller than its span */
} Cluster;

static gboolean
is_same_view (const SutStorageUse *a, const SutStorageUse *b)
{
  const gint64 *a_strides, *b_strides;
  gint64 offset;

  if (a->start != b->start || a->end != b->end || !sut_tensor_same_shape (a->tensor, b->tensor))
    return FALSE;
  return sut_tensor_get_layout (a->tensor, &offset, &a_strides)
         && sut_tensor_get_layout (b->tensor, &offset, &b_strides)
         && (a->tensor->rank == 0 || memcmp (a_strides, b_strides, a->tensor->rank * sizeof (gint64)) == 0);
}

static Cluster
find_cluster (GPtrArray *mentions, guint first)
{
  const SutStorageUse *use = get_use (mentions, first);
  Cluster cluster = { first, first + 1, use->start, use->end };

  cluster.alone = sut_tensor_get_size (use->tensor) < use->end - use->start;
  for (; cluster.after < mentions->len && get_use (mentions, cluster.after)->start < cluster.end;
       cluster.after++)
    {
      cluster.end = MAX (cluster.end, get_use (mentions, cluster.after)->end);
      cluster.alone = cluster.alone && is_same_view (use, get_use (mentions, cluster.after));
    }
  return cluster;
}

static gint64
get_cluster_size (GPtrArray *mentions, const Cluster *cluster)
{
  return cluster->alone ? sut_tensor_get_size (get_use (mentions, cluster->first)->tensor)
                        : cluster->end - cluster->start;
}

static void
plan_cluster (Planner *self, GPtrArray *mentions, SutStorage *storage, const Cluster *cluster)
{
  SutTensor *tensor = cluster->alone ? get_use (mentions, cluster->first)->tensor
                                     : view_range (self, storage, cluster->start, cluster->end);
  SutNode *id = add_record (self, (SutRecord){ .tensor = tensor }, storage->class,
                            get_cluster_size (mentions, cluster) / sut_dtype_size (storage->dtype));

  for (guint i = cluster->first; i < cluster->after; i++)
    {
      const SutStorageUse *use = get_use (mentions, i);
      SutNode *args = sut_node_copy (self->arena, use->args);
      SutNode *mention = new_mention (self, id);

      args->items.nodes[SUT_TORCH_ARG_STORAGE] = mention;
      args->items.nodes[SUT_TORCH_ARG_OFFSET] =
          sut_node_new_int (self->arena, (use->start - cluster->start) / sut_dtype_size (use->tensor->dtype));
      if (cluster->alone)
        args->items.nodes[SUT_TORCH_ARG_STRIDES] = sut_torch_new_strides (self->arena, tensor);
      g_hash_table_insert (self->substitutes, use->args, args);
      g_hash_table_insert (self->substitutes, g_ptr_array_index (mentions, i), mention);
    }
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const SutStorageUse *first = (*(SutNode *const *) a)->resolved;
  const SutStorageUse *second = (*(SutNode *const *) b)->resolved;

  return (first->start > second->start) - (first->start < second->start);
}

/* Sorts @mentions. */
static gboolean
is_worth_trimming (GPtrArray *mentions, const SutStorage *storage)
{
  gint64 needed = 0;

  for (guint i = 0; i < mentions->len; i++)
    {
      const SutStorageUse *use = get_use (mentions, i);

      if (use->tensor == NULL || use->shared || use->tensor->dtype != storage->view_dtype
          || sut_dtype_size (storage->view_dtype) % sut_dtype_size (storage->dtype) != 0)
        return FALSE;
    }
  g_ptr_array_sort (mentions, compare_starts);
  for (Cluster cluster = { 0 }; cluster.after < mentions->len;
       needed += get_cluster_size (mentions, &cluster))
    cluster = find_cluster (mentions, cluster.after);

  /* Views that all survive keep their layout, unless it is mostly waste. */
  return (mentions->len < storage->n_uses ? needed : 2 * needed) < sut_storage_get_size (storage);
}

static void
plan_old (Planner *self, GPtrArray *mentions, gboolean trim)
{
  SutStorage *storage = get_use (mentions, 0)->storage;

  if (!trim || !is_worth_trimming (mentions, storage))
    {
      plan_whole (self, mentions, storage);
      return;
    }
  for (Cluster cluster = { 0 }; cluster.after < mentions->len;
       plan_cluster (self, mentions, storage, &cluster))
    cluster = find_cluster (mentions, cluster.after);
}

GArray *
sut_torch_plan_records (SutArena *arena, SutNode *root, GHashTable *substitutes, gboolean trim)
{
  g_autoptr (GPtrArray) mentions = sut_node_find_persistent (root, substitutes);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) by_content = g_hash_table_new (NULL, NULL);
  Planner self = { arena, substitutes, g_array_new (FALSE, FALSE, sizeof (SutRecord)),
                   sut_node_new_string (arena, "storage"), sut_node_new_string (arena, "cpu") };

  for (guint i = 0; i < mentions->len; i++)
    {
      const SutStorageUse *use = get_use (mentions, i);
      gpointer content = use->storage != NULL ? (gpointer) use->storage : use->tensor;
      GPtrArray *group = g_hash_table_lookup (by_content, content);

      if (group == NULL)
        {
          group = g_ptr_array_sized_new (1);
          g_ptr_array_add (groups, group);
          g_hash_table_insert (by_content, content, group);
        }
      g_ptr_array_add (group, g_ptr_array_index (mentions, i));
    }

  for (guint i = 0; i < groups->len; i++)
    if (get_use (g_ptr_array_index (groups, i), 0)->storage == NULL)
      plan_new (&self, g_ptr_array_index (groups, i));
    else
      plan_old (&self, g_ptr_array_index (groups, i), trim);
  return self.records;
}
