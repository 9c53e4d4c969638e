/* The seam: every system call that changes the disk, so that tests can fail each in turn. Each works like
 * the call that it is named after, and returns -1 with errno on failure. */
#pragma once

#include <glib.h>

/* Creates a file that must not exist. Returns: its descriptor. */
int sut_disk_create (const char *path);
int sut_disk_mkdir (const char *path, guint mode);
/* Writes all of @size. */
int sut_disk_pwrite (int fd, const void *data, gint64 size, gint64 offset);
int sut_disk_truncate (int fd, gint64 size);
/* Shares @from's blocks with @to, where the file system can. */
int sut_disk_reflink (int from, int to);
int sut_disk_close (int fd);
/* Syncs a file or a folder. */
int sut_disk_sync (const char *path);
int sut_disk_link (const char *from, const char *to);
int sut_disk_symlink (const char *target, const char *path);
/* @flags as for renameat2(). */
int sut_disk_rename (const char *from, const char *to, guint flags);
/* Removes a file or a folder with all in it, never following a symlink or entering a mount. */
int sut_disk_remove_tree (const char *path);

/* For tests: called before each of the above, with its name. Returns: an errno to fail it with, or 0. */
typedef int (*SutDiskHook) (const char *call);
void sut_disk_set_hook (SutDiskHook hook);
