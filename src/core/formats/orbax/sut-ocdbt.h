/* OCDBT, tensorstore's key-value store: a manifest, a b-tree, and data files that hold the larger values. */
#pragma once

#include "core/formats/zarr/sut-store.h"

#define SUT_OCDBT_MANIFEST "manifest.ocdbt"

/* Reads the current version of the store in @folder, but none of the values in its data files.
 * Returns: (transfer full): its keys, each with a SutSource. */
GTree *sut_ocdbt_read (const char *folder, SutJob *job, GError **error);
/* Returns: (transfer full): what lies below "@name/" among @keys. */
SutStore *sut_ocdbt_list (GTree *keys, const char *name);
