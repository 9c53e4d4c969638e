/* The table of formats. A new format is one file or folder, and one row in sut-format.c. */
#pragma once

#include "core/formats/sut-checkpoint.h"
#include "core/io/sut-output.h"

#define SUT_PROBE_SIZE 1024

typedef struct
{
  const char *path;   /* absolute */
  SutFile *file;      /* NULL if @path is a folder */
  const guint8 *head; /* the file's first bytes, padded with zeros to SUT_PROBE_SIZE */
  gsize head_size;    /* how many of them are real */
} SutProbe;

/* Where a format writes. */
typedef struct
{
  SutOutput *output;
  /* The file to create; for a format that is a folder, the folder, and "" for the output itself. */
  const char *name;
  SutJob *job; /* advance it by the bytes of the tensors written or copied */
  /* Nullable: the names in the output that the save itself writes or leaves out. A format that carries the
   * other files of its folder along leaves these out. */
  GHashTable *reserved;
} SutTarget;

struct _SutFormat
{
  const char *id;              /* for --format and JSON */
  const char *title;           /* for people */
  const char *const *suffixes; /* choose the format of an output; never that of an input */
  /* Nullable: what a Hugging Face folder calls these weights (`model.safetensors`). Such a format can be
   * sharded behind an index, which sut-shards.c does for it. */
  const char *weights_name;
  gboolean nests;      /* a new key splits at `/` */
  gboolean is_folder;  /* a checkpoint of this format is a folder */
  gboolean holds_ties; /* tied keys are stored once */

  /* Decides by content. It cannot fail: a damaged file of this format is still of this format. This and
   * open() are NULL for a format that is only written. */
  gboolean (*probe) (const SutProbe *probe);
  /* Reads and checks the index, and no tensor data. */
  SutCheckpoint *(*open) (const SutProbe *probe, SutJob *job, GError **error);

  /* Returns (transfer full) @checkpoint, which may be of any format, as this one can hold it, and tells
   * @notes of all that is left out or changed; sut-adapt.h does the common part. Fails on whatever write()
   * would refuse, so that a dry run is true. Reads no tensor data. NULL for a read-only format. */
  SutCheckpoint *(*adapt) (SutCheckpoint *checkpoint, SutNotes *notes, GError **error);
  /* Streams what adapt() returned, to the same bytes every time. A structure of another format, on the
   * checkpoint or on an entry's origin, is ignored. */
  gboolean (*write) (SutCheckpoint *checkpoint, const SutTarget *target, GError **error);
  /* For a format that is a folder: whether the file or sub-folder @name is part of the checkpoint at
   * @folder, and so must not stay beside one that replaces it. */
  gboolean (*owns) (const char *folder, const char *name);
  /* Optional, for a format whose shards need no index: returns (transfer full) @shard, marked as number
   * @index of the @count that @whole is written as. Unsplit weights are shard 0 of 1. */
  SutCheckpoint *(*label_shard) (SutCheckpoint *whole, SutCheckpoint *shard, guint index, guint count);
};

/* Returns: (transfer none): the table, ended by NULL. */
const SutFormat *const *sut_formats (void);
const SutFormat *sut_format_find (const char *id, GError **error);
/* Returns: (nullable) */
const SutFormat *sut_format_for_suffix (const char *path);

/* Opens a file, a shard index, or a folder that is one checkpoint. sut_model_open() also finds the weights
 * in a Hugging Face folder. Returns: (transfer full) */
SutCheckpoint *sut_checkpoint_open (const char *path, SutJob *job, GError **error);
/* The same, but never an index, so that indexes cannot name each other. */
SutCheckpoint *sut_checkpoint_open_shard (const char *path, SutJob *job, GError **error);
/* Whether the folder at the absolute @path is one checkpoint. */
gboolean sut_checkpoint_is_folder (const char *path);
