/* Named runs of bytes: the files below a folder, or the values of a key-value store. */
#pragma once

#include "core/formats/sut-format.h"

typedef GHashTable SutStore; /* of relative names to SutSource */
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutStore, g_hash_table_unref)

SutStore *sut_store_new (void);

/* Whether @name, relative to @folder, is part of the checkpoint there. */
typedef gboolean (*SutStoreSkipFunc) (const char *folder, const char *name);

/* Stamps the files below @folder, and opens none. A folder that does not exist is empty.
 * @skip: (nullable). Returns: (transfer full) */
SutStore *sut_store_list (const char *folder, SutStoreSkipFunc skip, SutJob *job, GError **error);

/* Takes out, with a warning, the files that are links leading out of @folder, which @self lists. */
void sut_store_drop_strays (SutStore *self, const char *folder, SutNotes *notes);

/* Writes @size bytes of @source as the file @name, through sut_output_copy() where they are a whole file. */
gboolean sut_store_copy_range (SutSource *source, gint64 offset, gint64 size, const SutTarget *target,
                               const char *name, GError **error);
/* Copies all of @self below @target's name. */
gboolean sut_store_copy (SutStore *self, const SutTarget *target, GError **error);

/* Whether @path is the folder of one zarr array, even one that has lost its hidden `.zarray`. */
gboolean sut_store_is_array_folder (const char *path);
/* Returns: whether @folder holds @name as a @test (G_FILE_TEST_IS_DIR, ...). */
gboolean sut_store_folder_has (const char *folder, const char *name, GFileTest test);
