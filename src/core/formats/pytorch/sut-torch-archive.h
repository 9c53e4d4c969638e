/* A PyTorch file as it was read: its pickle, its storages, and the place in the pickle of every key. */
#pragma once

#include "core/formats/pytorch/sut-pickle.h"
#include "core/formats/sut-format.h"
#include "core/io/sut-zip.h"

typedef struct _SutStorage SutStorage;
typedef struct _SutPlace SutPlace;

/* A run of bytes that tensors are views of. */
struct _SutStorage
{
  const char *key;
  SutNode *class;
  SutDtype dtype; /* of its elements; for an untyped or quantised one, an integer of the same size */
  gint64 count;
  SutStorage *whole; /* nullable: in a legacy file, the storage that this is a part of */
  gint64 start;      /* in bytes: inside @whole, else inside a legacy file */

  SutSource *source; /* nullable until sut_torch_archive_open_storage() */
  guint32 crc;       /* of @source; 0 if unknown */
  gboolean big_endian;
  SutDtype view_dtype; /* of the tensors in it */
  guint n_uses;
  gboolean listed; /* a key of the table leads to it */
};

static inline gint64
sut_storage_get_size (const SutStorage *self)
{
  return self->count * sut_dtype_size (self->dtype);
}

/* One mention of a storage: what a persistent node is resolved to. */
typedef struct
{
  SutStorage *storage; /* NULL: a new storage that holds just @tensor */
  SutTensor *tensor;   /* nullable: the one view that is made of it, without conjugation or negation */
  SutNode *args;       /* of the call that makes that view */
  gint64 start, end;   /* the bytes that the view spans */
  gboolean shared;     /* several calls use this mention */
} SutStorageUse;

typedef struct
{
  SutStructure parent;
  SutArena *arena; /* owns everything below */
  SutZip *zip;     /* NULL for a legacy file */
  const char *folder;
  gboolean big_endian;
  gboolean script; /* TorchScript */
  int protocol;
  SutNode *root;
  SutPlace *root_place;
  GHashTable *storages_by_key;
  GPtrArray *storages;
} SutTorchArchive;

extern const SutFormat sut_format_pytorch;

gboolean sut_torch_archive_probe (const SutProbe *probe);
/* Reads the pickle and finds the storages. Returns: (transfer full) */
SutTorchArchive *sut_torch_archive_open (const SutProbe *probe, SutJob *job, GError **error);
/* Returns: (transfer none) (nullable): @structure, if it is such an archive. */
SutTorchArchive *sut_torch_archive_from_structure (SutStructure *structure);

/* Gives @storage its source. @key names a tensor in it, for errors. */
gboolean sut_torch_archive_open_storage (SutTorchArchive *self, SutStorage *storage, const char *key,
                                         GError **error);
