/* Weights split over several files, in any format: behind a Hugging Face index (`*.index.json`), or numbered.
 */
#pragma once

#include "core/formats/sut-format.h"
#include "core/io/sut-json.h"

/* The structure of a sharded checkpoint. Its file is the index, or else the first shard; each entry's origin
 * has its own shard's. */
typedef struct
{
  SutStructure parent;
  SutJsonDoc *index; /* nullable: its “metadata” member alone */
  GPtrArray *names;  /* relative to the index, in order */
  GPtrArray *shards; /* of SutCheckpoint, likewise */
} SutShards;

gboolean sut_shards_probe (const SutProbe *probe);
/* Returns: (transfer full): all shards as one table. */
SutCheckpoint *sut_shards_open (const SutProbe *probe, SutJob *job, GError **error);
/* The same for @shards (of SutCheckpoint) that have no index. The metadata is that of the first. */
SutCheckpoint *sut_shards_join (const GPtrArray *shards, GError **error);
/* Returns: (transfer none) (nullable): the shards that @checkpoint was read from. */
SutShards *sut_checkpoint_get_shards (SutCheckpoint *checkpoint);

/* Splits @checkpoint into parts of at most @shard_size bytes, where its tensors allow; with 0, as it was
 * split when it was read. Tied keys stay together, and a part that steps emptied is left out.
 * Returns: (transfer full): of SutCheckpoint. */
GPtrArray *sut_shards_split (SutCheckpoint *checkpoint, gint64 shard_size);
/* Returns: (transfer full): the index of @parts, which are called @names, keeping the metadata of the index
 * that @checkpoint was read from. */
GBytes *sut_shards_make_index (SutCheckpoint *checkpoint, const GPtrArray *parts, const GPtrArray *names);

/* Both return: (transfer full). `model-00002-of-00003.safetensors` for `model.safetensors`, 1 and 3; and
 * back. A name without such numbers stays. */
char *sut_shards_make_name (const char *name, guint index, guint count);
char *sut_shards_strip_name (const char *name);
