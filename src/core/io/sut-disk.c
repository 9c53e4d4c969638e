#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/sut-disk.h"

static SutDiskHook test_hook;

void
sut_disk_set_hook (SutDiskHook hook)
{
  test_hook = hook;
}

static gboolean
is_failed (const char *call)
{
  int cause = test_hook ? test_hook (call) : 0;

  if (cause != 0)
    errno = cause;
  return cause != 0;
}

int
sut_disk_create (const char *path)
{
  return is_failed ("create") ? -1 : open (path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

int
sut_disk_mkdir (const char *path, guint mode)
{
  return is_failed ("mkdir") ? -1 : mkdir (path, mode);
}

int
sut_disk_pwrite (int fd, const void *data, gint64 size, gint64 offset)
{
  const guint8 *next = data;

  while (size > 0)
    {
      ssize_t written = is_failed ("pwrite") ? -1 : pwrite (fd, next, (size_t) size, offset);

      if (written < 0 && errno == EINTR)
        continue;
      if (written < 0)
        return -1;
      next += written;
      offset += written;
      size -= written;
    }
  return 0;
}

int
sut_disk_truncate (int fd, gint64 size)
{
  return is_failed ("truncate") ? -1 : ftruncate (fd, size);
}

int
sut_disk_reflink (int from, int to)
{
  return is_failed ("reflink") ? -1 : ioctl (to, FICLONE, from);
}

int
sut_disk_close (int fd)
{
  int result = close (fd);

  return is_failed ("close") ? -1 : result;
}

int
sut_disk_sync (const char *path)
{
  int fd = is_failed ("sync") ? -1 : open (path, O_RDONLY | O_CLOEXEC);
  int cause;

  if (fd < 0)
    return -1;
  /* Some file systems have nothing to sync for a folder, and say so with EINVAL. */
  cause = fsync (fd) == 0 || errno == EINVAL ? 0 : errno;
  close (fd);
  errno = cause;
  return cause == 0 ? 0 : -1;
}

int
sut_disk_link (const char *from, const char *to)
{
  return is_failed ("link") ? -1 : link (from, to);
}

int
sut_disk_symlink (const char *target, const char *path)
{
  return is_failed ("symlink") ? -1 : symlink (target, path);
}

int
sut_disk_rename (const char *from, const char *to, guint flags)
{
  return is_failed (flags == 0 ? "rename" : "renameat2") ? -1
                                                         : renameat2 (AT_FDCWD, from, AT_FDCWD, to, flags);
}

static int
remove_one (const char *path, const struct stat *status, int kind, struct FTW *place)
{
  return is_failed ("remove") ? -1 : remove (path);
}

int
sut_disk_remove_tree (const char *path)
{
  return nftw (path, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
