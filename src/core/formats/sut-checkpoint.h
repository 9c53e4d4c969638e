/* A checkpoint is an ordered table of (path, leaf). Beside it lies the structure of the file that it came
 * from, which never changes; a writer lays the table over that, so what no step touched is written back as
 * it was. Nothing here changes once built, so any thread may read it, and states share their entries. */
#pragma once

#include "core/formats/sut-value.h"
#include "core/io/sut-notes.h"
#include "core/tensor/sut-path.h"
#include "core/tensor/sut-tensor.h"

typedef struct _SutFormat SutFormat;
typedef struct _SutCheckpoint SutCheckpoint;
typedef struct _SutEntry SutEntry;

/* What a format keeps of a file besides its leaves (a pickle graph, a msgpack tree). Formats subclass it.
 * It must not hold entries, which hold it. */
typedef struct _SutStructure SutStructure;
struct _SutStructure
{
  const SutFormat *format;
  SutFile *file; /* nullable: the file that was read; for a folder, its index */
  void (*finalize) (SutStructure *self);
  /* Its elements that take no room on disk, which sut-limits.h bounds for all shards together. */
  gint64 n_repeated, n_absent;
};

/* A zeroed struct of @struct_size that starts with a SutStructure. @file, @finalize: (nullable) */
gpointer sut_structure_alloc (gsize struct_size, const SutFormat *format, SutFile *file,
                              void (*finalize) (SutStructure *self));
void sut_structure_unref (SutStructure *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutStructure, sut_structure_unref)

struct _SutEntry
{
  SutPath *path;
  SutTensor *tensor; /* exactly one of these two is set */
  SutValue *value;

  /* The entry as its file had it: itself if no step has touched it, NULL if a step made it. It may be of
   * another file than the checkpoint's. */
  SutEntry *origin;
  /* Only on an entry that is its own origin: its file's structure, and the format's handle into that. */
  SutStructure *structure;
  gpointer slot;
};

/* A leaf that a step makes. Takes references. Returns: (transfer full) */
SutEntry *sut_entry_new (SutPath *path, SutTensor *tensor, SutValue *value);
/* @self under another @path, or with another @tensor, or both (NULL keeps each), and with the same origin.
 * Returns: (transfer full) */
SutEntry *sut_entry_derive (SutEntry *self, SutPath *path, SutTensor *tensor);
SutEntry *sut_entry_ref (SutEntry *self);
void sut_entry_unref (SutEntry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutEntry, sut_entry_unref)

/* Whether it still holds the leaf that its file had, under whatever path. */
gboolean sut_entry_has_original_leaf (const SutEntry *self);

/* Read these fields freely. Only whoever is still building the checkpoint changes them. */
struct _SutCheckpoint
{
  const SutFormat *format;
  SutStructure *structure;
  GPtrArray *entries;    /* of SutEntry, in the file's order; no two have equal paths */
  GPtrArray *metadata;   /* of SutEntry with values: what lies outside the tree (`__metadata__`) */
  SutNotes *notes;       /* what opening had to say */
  SutCheckpoint *opened; /* the table as it was read; NULL if this is it */
  gboolean plain;        /* the root is a new plain map, not the structure's root (after `select`) */
};

/* For a format: an empty table over @structure. Returns: (transfer full) */
SutCheckpoint *sut_checkpoint_new (SutStructure *structure);
/* For a format: appends a leaf as the file has it. Takes over @path and whichever of @tensor and @value is
 * set; tied keys pass references to one tensor. */
void sut_checkpoint_add_stored (SutCheckpoint *self, SutPath *path, SutTensor *tensor, SutValue *value,
                                gpointer slot);
/* The same for metadata. */
void sut_checkpoint_add_stored_metadata (SutCheckpoint *self, const char *name, SutValue *value,
                                         gpointer slot);

/* For a step: like @base in all but its table, which is empty. Returns: (transfer full) */
SutCheckpoint *sut_checkpoint_derive (SutCheckpoint *base);
/* Appends @entry, taking a reference. */
void sut_checkpoint_add (SutCheckpoint *self, SutEntry *entry);
/* Puts @value, taking a reference, in place of the metadata called @name, or after the rest. */
void sut_checkpoint_set_metadata (SutCheckpoint *self, const char *name, SutValue *value);
/* Returns: (transfer none) (nullable) */
SutEntry *sut_checkpoint_lookup_metadata (SutCheckpoint *self, const char *name);
/* @base with each tensor that is a key of @replacements exchanged for its value, under every key that holds
 * it, so that ties stay ties. Returns: (transfer full) */
SutCheckpoint *sut_checkpoint_replace_tensors (SutCheckpoint *base, GHashTable *replacements);

SutCheckpoint *sut_checkpoint_ref (SutCheckpoint *self);
void sut_checkpoint_unref (SutCheckpoint *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutCheckpoint, sut_checkpoint_unref)

static inline SutEntry *
sut_checkpoint_get (const SutCheckpoint *self, guint index)
{
  return g_ptr_array_index (self->entries, index);
}

/* The functions below are for finished checkpoints: they index the table on first use. */

/* Returns: (transfer none) (nullable): the first entry with exactly this key. */
SutEntry *sut_checkpoint_lookup (SutCheckpoint *self, const char *key);
/* Returns: (transfer none): the groups of two or more entries that hold one tensor, each a GPtrArray of
 * SutEntry, all in table order. */
const GPtrArray *sut_checkpoint_get_ties (SutCheckpoint *self);
/* Returns: (transfer none) (nullable): the group that holds @tensor. */
const GPtrArray *sut_checkpoint_get_tie (SutCheckpoint *self, SutTensor *tensor);

/* Returns: (transfer none): the table as it was read. */
SutCheckpoint *sut_checkpoint_get_opened (SutCheckpoint *self);
/* Whether table and metadata are just what was read. */
gboolean sut_checkpoint_is_untouched (SutCheckpoint *self);
gboolean sut_checkpoint_is_metadata_untouched (SutCheckpoint *self);

typedef struct
{
  gint64 tensors;    /* keys that hold one */
  gint64 parameters; /* a tied tensor counts once, here and in @size */
  gint64 size;
} SutTotals;

SutTotals sut_checkpoint_get_totals (SutCheckpoint *self);
