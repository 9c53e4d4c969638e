/* Which symbolic links in a model's folder may be followed. A model from a stranger can hold a link to any
 * private file, which saving would copy into a folder that is then shared. */
#pragma once

#include "core/io/sut-notes.h"

/* Returns: (transfer full) (nullable): where @path really is, if it is a link that leads out of @folder. For
 * a folder in the Hugging Face cache, the whole cache counts as inside. */
char *sut_symlink_find_stray (const char *path, const char *folder);

/* Returns: whether @path is such a link, and then warns in @notes that it is no part of the model. */
gboolean sut_symlink_leave_out (const char *path, const char *folder, SutNotes *notes);
