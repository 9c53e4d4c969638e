/* Preloaded into the window, this plays a bad disk under the folder $BAD_DISK. A write there waits for as
 * long as the file $BAD_DISK_STALLS exists, and gets its last byte wrong while $BAD_DISK_GARBLES does. */
#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool
is_on_disk (int fd)
{
  const char *folder = getenv ("BAD_DISK");
  char link[64];
  char path[PATH_MAX] = "";

  (void) snprintf (link, sizeof link, "/proc/self/fd/%d", fd);
  return folder != NULL && readlink (link, path, sizeof path - 1) > 0
         && strncmp (path, folder, strlen (folder)) == 0;
}

static bool
is_switched_on (const char *variable)
{
  const char *path = getenv (variable);

  return path != NULL && access (path, F_OK) == 0;
}

ssize_t
pwrite64 (int fd, const void *buf, size_t n, off64_t offset)
{
  ssize_t (*next) (int, const void *, size_t, off64_t) = dlsym (RTLD_NEXT, "pwrite64");
  bool is_bad = is_on_disk (fd);
  ssize_t written;

  while (is_bad && is_switched_on ("BAD_DISK_STALLS"))
    usleep (20000);
  written = next (fd, buf, n, offset);
  if (is_bad && written > 0 && is_switched_on ("BAD_DISK_GARBLES"))
    {
      unsigned char wrong = ((const unsigned char *) buf)[written - 1] ^ 1U;

      next (fd, &wrong, 1, offset + written - 1);
    }
  return written;
}
