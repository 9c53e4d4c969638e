#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/sut-disk.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-sink-private.h"
#include "core/io/sut-stage.h"

#define PREFIX ".suture-saving-"

struct _SutStage
{
  char *destination;
  char *path;
  char *new_path;
  char *old_path;
  int lock;
  gboolean preserved;
};

static gboolean
exists (const char *path)
{
  struct stat status;

  return lstat (path, &status) == 0;
}

/* Returns: the lock's descriptor, or -1 if somebody holds it. The lock is a file, as NFS cannot lock a
 * folder. */
static int
take_lock (const char *stage, gboolean must_be_sure)
{
  g_autofree char *path = g_build_filename (stage, "lock", NULL);
  int fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

  /* Where the file system has no locks, a save goes ahead and a sweep keeps its hands off. */
  if (fd >= 0 && flock (fd, LOCK_EX | LOCK_NB) != 0 && (must_be_sure || errno == EWOULDBLOCK))
    {
      close (fd);
      return -1;
    }
  return fd;
}

/* Returns: whether the stage holds nothing that must be kept. */
static gboolean
restore_old (const char *stage)
{
  g_autofree char *old = g_build_filename (stage, "old", NULL);
  g_autofree char *unused = g_build_filename (stage, "new", NULL);
  g_autofree char *journal = g_build_filename (stage, "journal", NULL);
  g_autofree char *folder = g_path_get_dirname (stage);
  g_autofree char *destination = NULL;
  g_autoptr (GBytes) name = NULL;

  if (!exists (old) || !exists (unused))
    return TRUE;
  name = sut_file_load (journal, SUT_KIB, NULL);
  destination = name ? sut_file_resolve_inside (folder, g_bytes_get_data (name, NULL), journal, NULL) : NULL;
  return destination && !exists (destination) && sut_disk_rename (old, destination, 0) == 0;
}

static void
remove_stage (const char *stage, int lock)
{
  gboolean may_go = restore_old (stage);

  /* Closed first, since NFS keeps a folder that holds an open file. */
  if (lock >= 0)
    close (lock);
  if (may_go)
    sut_disk_remove_tree (stage);
}

void
sut_stage_sweep (const char *folder)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *stage =
          g_str_has_prefix (names[i], PREFIX) ? g_build_filename (folder, names[i], NULL) : NULL;
      struct stat status;
      int lock;

      if (!stage || lstat (stage, &status) != 0 || !S_ISDIR (status.st_mode) || status.st_uid != geteuid ())
        continue;
      lock = take_lock (stage, TRUE);
      if (lock >= 0)
        remove_stage (stage, lock);
    }
}

static gboolean
is_locked (const char *stage)
{
  g_autofree char *path = g_build_filename (stage, "lock", NULL);
  int fd = open (path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  gboolean locked = fd >= 0 && flock (fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

  if (fd >= 0)
    close (fd);
  return locked;
}

/* Each save locks its stage before it looks for others, so of two at least one sees the other. */
static gboolean
has_rival (const char *folder, const char *prefix, const char *own)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *stage = g_build_filename (folder, names[i], NULL);

      if (g_str_has_prefix (names[i], prefix) && !g_str_equal (names[i], own) && is_locked (stage))
        return TRUE;
    }
  return FALSE;
}

/* The names of all stages for one destination begin alike. */
static char *
dup_prefix (const char *destination)
{
  g_autofree char *name = g_path_get_basename (destination);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);

  return g_strdup_printf (PREFIX "%.12s-", hash);
}

SutStage *
sut_stage_new (const char *destination, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (destination);
  g_autofree char *prefix = dup_prefix (destination);
  int cause = EWOULDBLOCK;

  sut_stage_sweep (folder);
  sut_stage_sweep (destination);
  /* Another save's sweep can take a stage in the moment before it is locked, and two that start together
   * both step back. */
  for (int attempt = 0; attempt < 8; attempt++)
    {
      g_autofree char *name = g_strdup_printf ("%s%08x%08x", prefix, g_random_int (), g_random_int ());
      g_autofree char *path = g_build_filename (folder, name, NULL);
      SutStage *self;
      int lock;

      if (sut_disk_mkdir (path, 0700) != 0)
        {
          cause = errno;
          break;
        }
      lock = take_lock (path, FALSE);
      cause = lock < 0 ? errno : EWOULDBLOCK;
      if (lock < 0 || has_rival (folder, prefix, name))
        {
          remove_stage (path, lock);
          g_usleep ((gulong) g_random_int_range (1000, 20000));
          continue;
        }

      self = g_new0 (SutStage, 1);
      self->destination = g_strdup (destination);
      self->new_path = g_build_filename (path, "new", NULL);
      self->path = g_steal_pointer (&path);
      self->lock = lock;
      return self;
    }
  if (cause == EWOULDBLOCK)
    return sut_fail_null (error, SUT_ERROR_IO,
                          _ ("Another save to %s is running. Wait until it ends, or choose another name."),
                          destination);
  _sut_fail_writing (destination, cause, error);
  return NULL;
}

void
sut_stage_free (SutStage *self)
{
  if (self->preserved)
    close (self->lock);
  else
    remove_stage (self->path, self->lock);
  g_free (self->destination);
  g_free (self->path);
  g_free (self->new_path);
  g_free (self->old_path);
  g_free (self);
}

const char *
sut_stage_get_new_path (SutStage *self)
{
  return self->new_path;
}

const char *
sut_stage_get_old_path (SutStage *self)
{
  return self->old_path;
}

const char *
sut_stage_preserve (SutStage *self)
{
  g_autofree char *visible = g_strdup_printf ("%s.old-%08x", self->destination, g_random_int ());

  if (sut_disk_rename (self->old_path, visible, 0) == 0)
    {
      g_free (self->old_path);
      self->old_path = g_steal_pointer (&visible);
    }
  else
    self->preserved = TRUE;
  return self->old_path;
}

static gboolean
is_unsupported (int cause)
{
  return cause == EINVAL || cause == ENOSYS || cause == EOPNOTSUPP;
}

static int
write_journal (SutStage *self)
{
  g_autofree char *path = g_build_filename (self->path, "journal", NULL);
  g_autofree char *name = g_path_get_basename (self->destination);
  int fd = sut_disk_create (path);
  int written;

  if (fd < 0)
    return -1;
  written = sut_disk_pwrite (fd, name, (gint64) strlen (name), 0);
  if (sut_disk_close (fd) != 0 || written != 0)
    return -1;
  return sut_disk_sync (path) == 0 ? sut_disk_sync (self->path) : -1;
}

static int
replace_folder (SutStage *self)
{
  g_autofree char *old = g_build_filename (self->path, "old", NULL);

  if (sut_disk_rename (self->new_path, self->destination, RENAME_EXCHANGE) == 0)
    {
      self->old_path = g_strdup (self->new_path);
      return 0;
    }
  /* If the second rename fails, freeing the stage puts the old folder back. */
  if (!is_unsupported (errno) || write_journal (self) != 0 || sut_disk_rename (self->destination, old, 0) != 0
      || sut_disk_rename (self->new_path, self->destination, 0) != 0)
    return -1;
  self->old_path = g_steal_pointer (&old);
  return 0;
}

static int
create_file (SutStage *self)
{
  if (sut_disk_rename (self->new_path, self->destination, RENAME_NOREPLACE) == 0)
    return 0;
  if (!is_unsupported (errno))
    return -1;
  if (!exists (self->destination))
    return sut_disk_rename (self->new_path, self->destination, 0);
  errno = EEXIST;
  return -1;
}

gboolean
sut_stage_install (SutStage *self, gboolean replace, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (self->destination);
  gboolean is_folder = g_file_test (self->new_path, G_FILE_TEST_IS_DIR);
  int result;

  /* A plain rename replaces a file, but of folders only an empty one. */
  if (is_folder && replace && exists (self->destination))
    result = replace_folder (self);
  else if (is_folder || replace)
    result = sut_disk_rename (self->new_path, self->destination, 0);
  else
    result = create_file (self);

  if (result != 0 && (errno == EEXIST || errno == ENOTEMPTY))
    return sut_fail (
        error, SUT_ERROR_EXISTS,
        _ ("%s was created by something else while saving, and was left alone. Choose another name."),
        self->destination);
  if (result != 0)
    return _sut_fail_writing (self->destination, errno, error);

  /* The result is in place and cannot be taken back, so a failure here changes nothing. */
  sut_disk_sync (folder);
  return TRUE;
}
