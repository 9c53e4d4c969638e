#pragma once

#include "core/formats/flax/sut-pytree.h"
#include "core/formats/orbax/sut-orbax.h"
#include "core/formats/zarr/sut-zarr.h"
#include "core/io/sut-json.h"

#define SUT_ORBAX_TREE_METADATA "_METADATA"
#define SUT_ORBAX_STEP_METADATA "_CHECKPOINT_METADATA"
#define SUT_ORBAX_STRINGS "_strings.json"
#define SUT_ORBAX_ARRAY_METADATA "array_metadatas/process_0"
/* Older trees keep some or all leaves in this Flax msgpack file. */
#define SUT_ORBAX_AGGREGATE "checkpoint"

#define SUT_ORBAX_KEY_INDEX 1
#define SUT_ORBAX_KEY_NAME 2

/* An entry's slot is its `value_type`, or NULL. */
typedef struct
{
  SutStructure base;
  GPtrArray *items;          /* the names of the trees' folders; just "" if the checkpoint is one tree */
  GHashTable *custom;        /* of item names to the JSON text of their `custom_metadata` */
  GHashTable *random_keys;   /* of the SutTensor that are random keys to their generator's name */
  GStringChunk *strings;     /* holds those names, and the text of the slots */
  SutJsonDoc *step_metadata; /* nullable */
  SutStore *others;          /* files that belong to no tree */
  gboolean uses_ocdbt;
} SutOrbaxStructure;

/* Adds the leaves of the tree in @folder to @checkpoint, below @item if the structure has several. */
gboolean _sut_orbax_read_tree (SutCheckpoint *checkpoint, const char *folder, const char *item, SutJob *job,
                               GError **error);
/* Whether @folder is a tree. */
gboolean _sut_orbax_is_tree (const char *folder);
/* Whether a tree keeps a file or folder of its own under @name. */
gboolean _sut_orbax_is_reserved (const char *name);
/* Returns: (transfer full): the levels joined with dots, under which an array or a string is stored. */
char *_sut_orbax_dup_name (const SutLevel *levels, guint depth);

SutCheckpoint *_sut_orbax_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error);
gboolean _sut_orbax_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error);

/* Returns: (nullable): @checkpoint's structure, if it is Orbax's. */
static inline SutOrbaxStructure *
_sut_orbax_get_structure (SutCheckpoint *checkpoint)
{
  return checkpoint->structure->format == &sut_format_orbax ? (SutOrbaxStructure *) checkpoint->structure
                                                            : NULL;
}

/* Whether the first level of @checkpoint's keys names an item. */
static inline gboolean
_sut_orbax_keys_name_items (SutCheckpoint *checkpoint)
{
  const SutOrbaxStructure *structure = _sut_orbax_get_structure (checkpoint);

  return structure != NULL && structure->items->len > 1 && !checkpoint->plain;
}
