#include "config.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/sut-file-log.h"

#include "core/io/sut-symlink.h"

/* Far below the usual limit of 1,024 descriptors; reopening costs microseconds. */
#define POOL_SIZE 64

struct _SutFile
{
  char *path;
  /* The stamp leaves out ctime, which a hard link changes. */
  dev_t device;
  ino_t inode;
  gint64 size;
  struct timespec modified;
  gboolean may_grow;

  /* guarded by pool_lock */
  int fd;
  int users;
  GList link;
  GList protection; /* has data while it is in @protected_files */
};

static GMutex pool_lock;
static GQueue pool = G_QUEUE_INIT; /* files with a descriptor, the latest used first */

static GQueue protected_files = G_QUEUE_INIT;

static gboolean
is_same_file (SutFile *self, const struct stat *status)
{
  return status->st_dev == self->device && status->st_ino == self->inode;
}

static gboolean
matches_stamp (SutFile *self, const struct stat *status)
{
  if (self->may_grow && status->st_size > self->size)
    return is_same_file (self, status);
  return is_same_file (self, status) && status->st_size == self->size
         && status->st_mtim.tv_sec == self->modified.tv_sec
         && status->st_mtim.tv_nsec == self->modified.tv_nsec;
}

static gboolean
fail_changed (SutFile *self, GError **error)
{
  return sut_fail (error, SUT_ERROR_CHANGED,
                   _ ("%s was changed or removed after it was opened. Open it again and repeat the steps."),
                   self->path);
}

static gboolean
fail_reading (const char *path, int cause, GError **error)
{
  if (cause == ENOENT)
    return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("%s was not found. Check the path."), path);
  return sut_fail (error, SUT_ERROR_IO, _ ("%s cannot be read: %s."), path, g_strerror (cause));
}

static int
open_descriptor (const char *path)
{
  /* Without O_NONBLOCK, opening a pipe would hang before it could be refused. */
  return open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void
trim_pool_locked (void)
{
  GList *link = pool.tail;

  while (link && pool.length > POOL_SIZE)
    {
      SutFile *file = link->data;

      link = link->prev;
      if (file->users > 0)
        continue;
      g_queue_unlink (&pool, &file->link);
      close (file->fd);
      file->fd = -1;
    }
}

/* Counts a user if the file has a descriptor, or is given the @spare one. */
static int
use_descriptor (SutFile *self, int spare)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool_lock);

  if (self->fd < 0 && spare < 0)
    return -1;
  if (self->fd < 0)
    self->fd = spare;
  else
    {
      g_queue_unlink (&pool, &self->link);
      if (spare >= 0)
        close (spare);
    }
  g_queue_push_head_link (&pool, &self->link);
  self->users++;
  trim_pool_locked ();
  return self->fd;
}

int
sut_file_acquire (SutFile *self, GError **error)
{
  struct stat status;
  int fd = use_descriptor (self, -1);

  if (fd >= 0)
    return fd;

  fd = open_descriptor (self->path);
  if (fd < 0 && errno != ENOENT)
    {
      fail_reading (self->path, errno, error);
      return -1;
    }
  if (fd >= 0 && fstat (fd, &status) == 0 && matches_stamp (self, &status))
    return use_descriptor (self, fd);
  if (fd >= 0)
    close (fd);
  fail_changed (self, error);
  return -1;
}

void
sut_file_release (SutFile *self)
{
  g_mutex_lock (&pool_lock);
  self->users--;
  g_mutex_unlock (&pool_lock);
}

static SutFile *
file_new (const char *path, const struct stat *status, GError **error)
{
  SutFile *self;

  if (!S_ISREG (status->st_mode))
    return sut_fail_null (error, SUT_ERROR_IO,
                          _ ("%s is a folder, a pipe or a device. Name an ordinary file here."), path);

  self = g_atomic_rc_box_new0 (SutFile);
  *self = (SutFile){
    .path = g_strdup (path),
    .device = status->st_dev,
    .inode = status->st_ino,
    .size = status->st_size,
    .modified = status->st_mtim,
    .fd = -1,
    .link.data = self,
  };
  sut_file_log_add (self);
  return self;
}

SutFile *
sut_file_open (const char *path, GError **error)
{
  g_autofree char *absolute = sut_file_make_absolute (path, NULL);
  int fd = open_descriptor (absolute);
  struct stat status;
  SutFile *self = NULL;

  if (fd < 0 || fstat (fd, &status) != 0)
    fail_reading (absolute, errno, error);
  else
    self = file_new (absolute, &status, error);

  if (self)
    {
      use_descriptor (self, fd);
      sut_file_release (self);
    }
  else if (fd >= 0)
    close (fd);
  return self;
}

SutFile *
sut_file_open_lazily (const char *path, GError **error)
{
  g_autofree char *absolute = sut_file_make_absolute (path, NULL);
  struct stat status;

  if (stat (absolute, &status) == 0)
    return file_new (absolute, &status, error);
  fail_reading (absolute, errno, error);
  return NULL;
}

SutFile *
sut_file_ref (SutFile *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
file_clear (gpointer data)
{
  SutFile *self = data;
  int fd;

  g_mutex_lock (&pool_lock);
  fd = self->fd;
  if (fd >= 0)
    g_queue_unlink (&pool, &self->link);
  if (self->protection.data)
    g_queue_unlink (&protected_files, &self->protection);
  g_mutex_unlock (&pool_lock);
  if (fd >= 0)
    close (fd);
  g_free (self->path);
}

void
sut_file_unref (SutFile *self)
{
  g_atomic_rc_box_release_full (self, file_clear);
}

const char *
sut_file_get_path (SutFile *self)
{
  return self->path;
}

gint64
sut_file_get_size (SutFile *self)
{
  return self->size;
}

static gboolean
check_range (SutFile *self, gint64 offset, gint64 size, GError **error)
{
  if (offset >= 0 && size >= 0 && offset <= self->size && size <= self->size - offset)
    return TRUE;
  return sut_fail (error, SUT_ERROR_TRUNCATED,
                   _ ("%s is truncated: it refers to data past its end. Download or copy it again."),
                   self->path);
}

static gboolean
read_fully (SutFile *self, int fd, gint64 offset, guint8 *buffer, gint64 size, GError **error)
{
  struct stat status;

  while (size > 0)
    {
      ssize_t got = pread (fd, buffer, (size_t) size, offset);

      if (got < 0 && errno == EINTR)
        continue;
      if (got < 0)
        return fail_reading (self->path, errno, error);
      if (got == 0)
        return fail_changed (self, error);
      buffer += got;
      offset += got;
      size -= got;
    }
  /* pread does not notice an overwrite. */
  return (fstat (fd, &status) == 0 && matches_stamp (self, &status)) || fail_changed (self, error);
}

gboolean
sut_file_read (SutFile *self, gint64 offset, void *buffer, gint64 size, GError **error)
{
  gboolean done;
  int fd;

  if (!check_range (self, offset, size, error))
    return FALSE;
  fd = sut_file_acquire (self, error);
  if (fd < 0)
    return FALSE;
  done = read_fully (self, fd, offset, buffer, size, error);
  sut_file_release (self);
  return done;
}

GBytes *
sut_file_read_bytes (SutFile *self, gint64 offset, gint64 size, GError **error)
{
  g_autofree char *data = NULL;

  if (!check_range (self, offset, size, error))
    return NULL;
  data = g_try_malloc ((gsize) size + 1);
  if (!data)
    {
      fail_reading (self->path, ENOMEM, error);
      return NULL;
    }
  data[size] = '\0';
  if (!sut_file_read (self, offset, data, size, error))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&data), (gsize) size);
}

GBytes *
sut_file_read_all (SutFile *self, gint64 limit, GError **error)
{
  if (self->size > limit)
    {
      g_autofree char *most = g_format_size_full ((guint64) limit, G_FORMAT_SIZE_IEC_UNITS);

      return sut_fail_null (
          error, SUT_ERROR_LIMIT,
          _ ("%s is larger than the limit of %s for such a file. Check that it is the right file."),
          self->path, most);
    }
  return sut_file_read_bytes (self, 0, self->size, error);
}

GBytes *
sut_file_load (const char *path, gint64 limit, GError **error)
{
  g_autoptr (SutFile) file = sut_file_open (path, error);

  return file ? sut_file_read_all (file, limit, error) : NULL;
}

gboolean
sut_file_check (SutFile *self, GError **error)
{
  struct stat status;

  return (stat (self->path, &status) == 0 && matches_stamp (self, &status)) || fail_changed (self, error);
}

void
sut_file_allow_growth (SutFile *self)
{
  self->may_grow = TRUE;
}

gboolean
sut_file_may_grow (SutFile *self)
{
  return self->may_grow;
}

void
sut_file_protect (SutFile *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool_lock);

  if (self->protection.data)
    return;
  self->protection.data = self;
  g_queue_push_head_link (&protected_files, &self->protection);
}

gboolean
sut_file_is_protected (const char *path)
{
  g_autoptr (GMutexLocker) locker = NULL;
  struct stat status;

  if (stat (path, &status) != 0)
    return FALSE;
  locker = g_mutex_locker_new (&pool_lock);
  /* The whole stamp counts, since the inode of a deleted file is given out again. */
  for (GList *link = protected_files.head; link; link = link->next)
    if (matches_stamp (link->data, &status))
      return TRUE;
  return FALSE;
}

gboolean
sut_file_is_at (SutFile *self, const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 && is_same_file (self, &status);
}

/* A link to a file is the file, as in the Hugging Face cache. One to a folder would open the way to any. */
static gboolean
passes_out (const char *folder, char **parts)
{
  g_autoptr (GString) path = g_string_new (folder);

  for (; *parts && path->len < PATH_MAX; parts++)
    {
      g_autofree char *target =
          **parts
              ? sut_symlink_find_stray (g_string_append (g_string_append_c (path, '/'), *parts)->str, folder)
              : NULL;

      if (target && g_file_test (target, G_FILE_TEST_IS_DIR))
        return TRUE;
    }
  return FALSE;
}

char *
sut_file_resolve_inside (const char *folder, const char *name, const char *named_in, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (name, "/", -1);

  if (!*name || g_path_is_absolute (name) || g_strv_contains ((const char *const *) parts, "..")
      || passes_out (folder, parts))
    return sut_fail_null (
        error, SUT_ERROR_DAMAGED,
        _ ("%s names “%s”, which is not inside its folder. Only files inside a checkpoint are "
           "read: move the file there and correct the name."),
        named_in, name);
  return g_build_filename (folder, name, NULL);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

GStrv
sut_file_list_folder (const char *folder, GError **error)
{
  DIR *dir = opendir (folder);
  const struct dirent *child;
  GPtrArray *names;
  int cause;

  if (!dir)
    {
      fail_reading (folder, errno, error);
      return NULL;
    }
  names = g_ptr_array_new_with_free_func (g_free);
  for (errno = 0; (child = readdir (dir)); errno = 0)
    if (!g_str_equal (child->d_name, ".") && !g_str_equal (child->d_name, ".."))
      g_ptr_array_add (names, g_strdup (child->d_name));
  cause = errno;
  closedir (dir);
  if (cause != 0)
    {
      g_ptr_array_unref (names);
      fail_reading (folder, cause, error);
      return NULL;
    }
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

char *
sut_file_make_absolute (const char *path, const char *folder)
{
  g_autofree char *working = folder || g_path_is_absolute (path) ? NULL : g_get_current_dir ();
  g_autofree char *whole = g_path_is_absolute (path)
                               ? g_strconcat (path, "/", NULL)
                               : g_strconcat (folder ? folder : working, "/", path, "/", NULL);
  const char *last_parent = g_strrstr (whole, "/../");

  if (last_parent)
    {
      const char *rest = last_parent + strlen ("/../");
      g_autofree char *head = g_strndup (whole, (gsize) (rest - whole));
      g_autofree char *real = realpath (head, NULL);

      if (real)
        return g_canonicalize_filename (rest + strspn (rest, "/"), real);
    }
  return g_canonicalize_filename (whole, NULL);
}
