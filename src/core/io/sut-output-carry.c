/* Keeping what else a replaced folder holds. */
#include "config.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>

#include "core/io/sut-disk.h"
#include "core/io/sut-output-private.h"
#include "core/io/sut-sink-private.h"

static gboolean
carry_item (SutCarry *carry, const char *name, const char *from, const char *to, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (to);
  g_autofree char *target = NULL;
  g_autoptr (SutFile) file = NULL;

  if (carry->installed)
    return (g_mkdir_with_parents (parent, 0777) == 0 && sut_disk_rename (from, to, 0) == 0)
           || _sut_fail_writing (to, errno, error);
  if (!_sut_output_make_folder (carry->output, parent, error))
    return FALSE;
  if (sut_disk_link (from, to) == 0)
    return TRUE;
  target = g_file_read_link (from, NULL);
  if (target)
    return sut_disk_symlink (target, to) == 0 || _sut_fail_writing (from, errno, error);
  file = sut_file_open (from, error);
  return file && _sut_output_copy_contents (carry->output, name, file, NULL, error);
}

gboolean
_sut_carry_over (SutCarry *carry, const char *name, GError **error)
{
  g_autofree char *from = g_build_filename (carry->from, name, NULL);
  g_autofree char *to = g_build_filename (carry->to, name, NULL);
  g_auto (GStrv) children = NULL;
  struct stat status, written;
  gboolean is_written = lstat (to, &written) == 0;

  if (lstat (from, &status) != 0)
    return errno == ENOENT || _sut_fail_writing (from, errno, error);
  if (S_ISDIR (status.st_mode) && status.st_dev != carry->device)
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("%s is a mount point, so the folder that holds it cannot be replaced. Save elsewhere."), from);
  if (*name && carry->is_stale && carry->is_stale (name, carry->data))
    return TRUE;
  if (is_written && S_ISDIR (status.st_mode) != S_ISDIR (written.st_mode) && !S_ISLNK (status.st_mode))
    return sut_fail (
        error, SUT_ERROR_EXISTS,
        _ ("%s is in the way of a part of the result with the same name. Move it, or save elsewhere."), from);
  if (!S_ISDIR (status.st_mode))
    return is_written || carry_item (carry, name, from, to, error);

  children = sut_file_list_folder (from, error);
  if (!children)
    return FALSE;
  /* Made only if it is empty or something in it stays, so that no husk of stale files remains. */
  if (!children[0] && !carry->installed && !_sut_output_make_folder (carry->output, to, error))
    return FALSE;
  for (guint i = 0; children[i]; i++)
    {
      g_autofree char *child = g_build_filename (name, children[i], NULL);

      if (!_sut_carry_over (carry, child, error))
        return FALSE;
    }
  chmod (to, (status.st_mode & 07777) | S_IRWXU);
  return TRUE;
}
