#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/io/sut-disk.h"
#include "core/io/sut-output-private.h"
#include "core/io/sut-sandbox.h"
#include "core/io/sut-sink-private.h"
#include "core/io/sut-stage.h"

struct _SutOutput
{
  char *path;
  SutOutputFlags flags;
  SutStage *stage;
  gboolean is_uncached;
  gboolean is_settled;
  dev_t device; /* of the folder that is replaced */

  GMutex lock;         /* guards the three below */
  GHashTable *sinks;   /* those still open */
  GHashTable *folders; /* the paths of those made */
  GPtrArray *unsynced; /* paths of files and folders */
};

static gboolean
is_empty_folder (const char *path)
{
  g_auto (GStrv) names = sut_file_list_folder (path, NULL);

  return names && !names[0];
}

/* A link to a folder stands for the folder. A link to a file is replaced itself, since its target may be a
 * download cache's. */
static char *
resolve_destination (const char *path)
{
  g_autofree char *absolute = sut_file_make_absolute (path, NULL);
  gboolean is_link = g_file_test (absolute, G_FILE_TEST_IS_SYMLINK);
  char *real = is_link && g_file_test (absolute, G_FILE_TEST_IS_DIR) ? realpath (absolute, NULL) : NULL;

  return real ? real : g_steal_pointer (&absolute);
}

gboolean
sut_output_check (const char *path, SutOutputFlags flags, GError **error)
{
  g_autofree char *destination = resolve_destination (path);
  g_autofree char *parent = g_path_get_dirname (destination);
  struct stat status, parent_status;

  if (stat (parent, &parent_status) != 0 || !S_ISDIR (parent_status.st_mode))
    return sut_fail (error, SUT_ERROR_NOT_FOUND,
                     _ ("%s cannot be written: the folder %s does not exist. Create it first."), destination,
                     parent);
  if (sut_sandbox_is_lent_alone (destination))
    return sut_fail (
        error, SUT_ERROR_IO,
        _ ("%s cannot be written: Suture was given it alone, and a save is built beside its "
           "destination. Save under a new name inside a folder that you have chosen, or let Suture "
           "reach your files with “flatpak override --user --filesystem=host %s”."),
        destination, APP_ID);
  if (sut_sandbox_is_volatile (parent))
    return sut_fail (
        error, SUT_ERROR_IO,
        _ ("%s would be lost when Suture ends, since it has no access to the real folder of that "
           "name. Pick the folder in the file chooser, or let Suture reach your files with “flatpak "
           "override --user --filesystem=host %s”."),
        destination, APP_ID);
  if (access (parent, W_OK | X_OK) != 0)
    return _sut_fail_writing (destination, errno, error);
  if (lstat (destination, &status) != 0)
    return errno == ENOENT || _sut_fail_writing (destination, errno, error);

  if (S_ISDIR (status.st_mode) && !(flags & SUT_OUTPUT_FOLDER))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("%s is a folder, and the result is one file. Choose another name."), destination);
  if (!S_ISDIR (status.st_mode) && (flags & SUT_OUTPUT_FOLDER))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("%s is a file, and the result is a folder. Choose another name."), destination);
  if (!S_ISDIR (status.st_mode) && stat (destination, &status) == 0 && !S_ISREG (status.st_mode))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("%s is a folder, a pipe or a device. Name an ordinary file here."), destination);
  if (S_ISDIR (status.st_mode) && status.st_dev != parent_status.st_dev)
    return sut_fail (
        error, SUT_ERROR_USAGE,
        _ ("%s is a mount point, which cannot be replaced in one move. Save to a folder inside it."),
        destination);
  if (!(flags & SUT_OUTPUT_MODEL) && sut_file_is_protected (destination))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("%s belongs to a model that is being read, and would be lost. Choose another name."),
                     destination);
  if (!(flags & SUT_OUTPUT_REPLACE) && !(S_ISDIR (status.st_mode) && is_empty_folder (destination)))
    return sut_fail (error, SUT_ERROR_EXISTS,
                     _ ("%s already exists. Choose another name, or replace it with --force."), destination);
  return TRUE;
}

static gboolean
check_space (const char *destination, gint64 size, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (destination);
  g_autofree char *needed = NULL;
  g_autofree char *left = NULL;
  struct statvfs disk;

  /* Some network file systems report no size at all. */
  if (statvfs (parent, &disk) != 0 || disk.f_blocks == 0 || disk.f_bavail * disk.f_frsize >= (guint64) size)
    return TRUE;
  needed = g_format_size ((guint64) size);
  left = g_format_size (disk.f_bavail * disk.f_frsize);
  return sut_fail (
      error, SUT_ERROR_IO,
      _ ("%s needs %s, and its disk has only %s of free space. Free some space or save elsewhere."),
      destination, needed, left);
}

static gboolean
make_folder_locked (SutOutput *self, const char *path, GError **error)
{
  g_autofree char *parent = NULL;

  if (g_hash_table_contains (self->folders, path))
    return TRUE;
  parent = g_path_get_dirname (path);
  if (!g_str_equal (path, sut_stage_get_new_path (self->stage)) && !make_folder_locked (self, parent, error))
    return FALSE;
  if (sut_disk_mkdir (path, 0777) != 0)
    return _sut_fail_writing (self->path, errno, error);
  g_hash_table_add (self->folders, g_strdup (path));
  g_ptr_array_add (self->unsynced, g_strdup (path));
  return TRUE;
}

gboolean
_sut_output_make_folder (SutOutput *self, const char *path, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return make_folder_locked (self, path, error);
}

SutOutput *
sut_output_begin (const char *path, SutOutputFlags flags, gint64 size, GError **error)
{
  g_autoptr (SutOutput) self = g_new0 (SutOutput, 1);

  g_mutex_init (&self->lock);
  self->path = resolve_destination (path);
  self->flags = flags;
  self->sinks = g_hash_table_new (NULL, NULL);
  self->folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->unsynced = g_ptr_array_new_with_free_func (g_free);

  if (!sut_output_check (self->path, flags, error))
    return NULL;
  self->stage = sut_stage_new (self->path, error);
  /* Again, since the stage's sweep may have put back what a killed save had moved aside. */
  if (!self->stage || !sut_output_check (self->path, flags, error) || !check_space (self->path, size, error))
    return NULL;
  if ((flags & SUT_OUTPUT_FOLDER)
      && !_sut_output_make_folder (self, sut_stage_get_new_path (self->stage), error))
    return NULL;
  return g_steal_pointer (&self);
}

void
sut_output_free (SutOutput *self)
{
  g_list_free_full (g_hash_table_get_keys (self->sinks), (GDestroyNotify) sut_sink_discard);
  g_clear_pointer (&self->stage, sut_stage_free);
  g_hash_table_unref (self->sinks);
  g_hash_table_unref (self->folders);
  g_ptr_array_unref (self->unsynced);
  g_mutex_clear (&self->lock);
  g_free (self->path);
  g_free (self);
}

static char *
dup_final_path (SutOutput *self, const char *name)
{
  return self->flags & SUT_OUTPUT_FOLDER ? g_build_filename (self->path, name, NULL) : g_strdup (self->path);
}

/* Returns: where @name is built, with its parents made. */
static char *
prepare_path (SutOutput *self, const char *name, GError **error)
{
  const char *root = sut_stage_get_new_path (self->stage);
  g_autofree char *path = NULL;
  g_autofree char *parent = NULL;
  g_autofree char *joined = NULL;

  if (!(self->flags & SUT_OUTPUT_FOLDER))
    return g_strdup (root);
  joined = sut_file_resolve_inside (root, name, self->path, error);
  if (!joined)
    return NULL;
  path = g_canonicalize_filename (joined, NULL);
  parent = g_path_get_dirname (path);
  if (!g_str_equal (path, root) && !_sut_output_make_folder (self, parent, error))
    return NULL;
  return g_steal_pointer (&path);
}

static void
forget_sink (SutSink *sink, gpointer owner)
{
  SutOutput *self = owner;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_remove (self->sinks, sink);
}

SutSink *
sut_output_create (SutOutput *self, const char *name, GError **error)
{
  g_autofree char *path = prepare_path (self, name, error);
  g_autofree char *final = dup_final_path (self, name);
  struct stat replaced;
  SutSink *sink;
  int fd;

  if (!path)
    return NULL;
  fd = sut_disk_create (path);
  if (fd < 0)
    {
      _sut_fail_writing (final, errno, error);
      return NULL;
    }
  /* A private file stays private. */
  if (lstat (final, &replaced) == 0 && S_ISREG (replaced.st_mode))
    fchmod (fd, (replaced.st_mode & 0777) | S_IRUSR);

  sink = _sut_sink_new (fd, final, forget_sink, self);
  g_mutex_lock (&self->lock);
  g_hash_table_add (self->sinks, sink);
  g_ptr_array_add (self->unsynced, g_steal_pointer (&path));
  g_mutex_unlock (&self->lock);
  return sink;
}

gboolean
_sut_output_copy_contents (SutOutput *self, const char *name, SutFile *file, SutJob *job, GError **error)
{
  SutSink *sink = sut_output_create (self, name, error);

  return sink && _sut_sink_copy_file (sink, file, job, error) && sut_sink_close (sink, error);
}

gboolean
sut_output_copy (SutOutput *self, const char *name, SutFile *file, SutJob *job, GError **error)
{
  const char *from = sut_file_get_path (file);

  if (self->flags & SUT_OUTPUT_LINK)
    {
      g_autofree char *final = dup_final_path (self, name);
      g_autofree char *path = prepare_path (self, name, error);
      /* A relative symlink holds only in the place where it is. */
      gboolean may_link = g_str_equal (from, final) || !g_file_test (from, G_FILE_TEST_IS_SYMLINK);

      if (!path)
        return FALSE;
      if (may_link && sut_disk_link (from, path) == 0)
        return sut_file_check (file, error) && sut_job_advance (job, sut_file_get_size (file), error);
    }
  return _sut_output_copy_contents (self, name, file, job, error);
}

gboolean
sut_output_add_bytes (SutOutput *self, const char *name, const void *data, gint64 size, GError **error)
{
  SutSink *sink = sut_output_create (self, name, error);

  return sink && sut_sink_write (sink, data, size, error) && sut_sink_close (sink, error);
}

static gboolean
sync_all (SutOutput *self, GError **error)
{
  for (guint i = 0; i < self->unsynced->len; i++)
    if (sut_disk_sync (g_ptr_array_index (self->unsynced, i)) != 0)
      return _sut_fail_writing (self->path, errno, error);
  return TRUE;
}

static void
drop_from_cache (gpointer path, gpointer unused)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC);

  if (fd < 0)
    return;
  posix_fadvise (fd, 0, 0, POSIX_FADV_DONTNEED);
  close (fd);
}

char *
sut_output_read_back (SutOutput *self, const char *name, GError **error)
{
  if (!self->is_uncached)
    {
      if (!sync_all (self, error))
        return NULL;
      g_ptr_array_foreach (self->unsynced, drop_from_cache, NULL);
      self->is_uncached = TRUE;
    }
  return *name ? prepare_path (self, name, error) : g_strdup (sut_stage_get_new_path (self->stage));
}

gboolean
sut_output_settle (SutOutput *self, SutStaleFunc is_stale, gpointer data, GError **error)
{
  struct stat status;

  g_return_val_if_fail (g_hash_table_size (self->sinks) == 0, FALSE);

  if ((self->flags & SUT_OUTPUT_REPLACE) && (self->flags & SUT_OUTPUT_FOLDER)
      && lstat (self->path, &status) == 0)
    {
      SutCarry carry = { self,     self->path, sut_stage_get_new_path (self->stage), status.st_dev, FALSE,
                         is_stale, data };

      self->device = status.st_dev;
      if (!_sut_carry_over (&carry, "", error))
        return FALSE;
    }
  self->is_settled = sync_all (self, error);
  return self->is_settled;
}

gboolean
sut_output_commit (SutOutput *self, SutStaleFunc is_stale, gpointer data, GError **error)
{
  SutCarry carry;

  if ((!self->is_settled && !sut_output_settle (self, is_stale, data, error))
      || !sut_stage_install (self->stage, (self->flags & SUT_OUTPUT_REPLACE) != 0, error))
    return FALSE;

  carry = (SutCarry){ self, sut_stage_get_old_path (self->stage), self->path, self->device, TRUE, is_stale,
                      data };
  if (carry.from && !_sut_carry_over (&carry, "", NULL))
    return sut_fail (
        error, SUT_ERROR_IO,
        _ ("%s was saved, but files that appeared in it meanwhile could not be kept there. They are in %s."),
        self->path, sut_stage_preserve (self->stage));
  return TRUE;
}

gboolean
sut_output_save_bytes (const char *path, SutOutputFlags flags, const void *data, gint64 size, GError **error)
{
  g_autoptr (SutOutput) output = sut_output_begin (path, flags, size, error);

  return output && sut_output_add_bytes (output, "", data, size, error)
         && sut_output_commit (output, NULL, NULL, error);
}
