#include "config.h"

#include "core/io/sut-symlink.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <string.h>

/* Returns: (transfer full) (nullable): the real path of what counts as inside, with a final `/`. */
static char *
dup_bounds (const char *folder)
{
  g_autofree char *real = realpath (folder, NULL);
  char *repository = real ? g_strrstr (real, "/models--") : NULL;
  const char *rest = repository ? strchr (repository + 1, '/') : NULL;

  if (rest && g_str_has_prefix (rest, "/snapshots/"))
    *repository = '\0';
  return real ? g_strconcat (real, g_str_has_suffix (real, "/") ? "" : "/", NULL) : NULL;
}

char *
sut_symlink_find_stray (const char *path, const char *folder)
{
  g_autofree char *target = g_file_test (path, G_FILE_TEST_IS_SYMLINK) ? realpath (path, NULL) : NULL;
  g_autofree char *closed = target ? g_strconcat (target, "/", NULL) : NULL;
  g_autofree char *bounds = target ? dup_bounds (folder) : NULL;

  return bounds && g_str_has_prefix (closed, bounds) ? NULL : g_steal_pointer (&target);
}

gboolean
sut_symlink_leave_out (const char *path, const char *folder, SutNotes *notes)
{
  g_autofree char *target = sut_symlink_find_stray (path, folder);

  if (target)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("%s is a link that leads out of the model's folder, to %s. It is not saved with the "
                      "model: to have that, put a copy in its place."),
                   path, target);
  return target != NULL;
}
