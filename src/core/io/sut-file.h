/* A read-only file, read by offset through a small pool of descriptors, so that thousands can be open.
 * It is stamped (device, inode, size, time) on opening; reading one that has changed since fails with
 * SUT_ERROR_CHANGED rather than mixing old bytes with new. Any thread may use it. */
#pragma once

#include "core/io/sut-error.h"

typedef struct _SutFile SutFile;

/* Follows symlinks, but keeps @path as given (made absolute), since siblings lie beside the link.
 * Returns: (transfer full) */
SutFile *sut_file_open (const char *path, GError **error);
/* The same, but the file is only stamped now, and opened when it is first read. */
SutFile *sut_file_open_lazily (const char *path, GError **error);
SutFile *sut_file_ref (SutFile *self);
void sut_file_unref (SutFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutFile, sut_file_unref)

const char *sut_file_get_path (SutFile *self);
gint64 sut_file_get_size (SutFile *self);

/* Reads exactly @size bytes; a range past the end is SUT_ERROR_TRUNCATED. */
gboolean sut_file_read (SutFile *self, gint64 offset, void *buffer, gint64 size, GError **error);
/* Returns: (transfer full): the range, followed by a NUL that its size does not count. The range is
 * checked before anything is allocated. */
GBytes *sut_file_read_bytes (SutFile *self, gint64 offset, gint64 size, GError **error);
/* The same for the whole file; one longer than @limit is SUT_ERROR_LIMIT. */
GBytes *sut_file_read_all (SutFile *self, gint64 limit, GError **error);
/* Opens @path and reads it whole, as above. */
GBytes *sut_file_load (const char *path, gint64 limit, GError **error);

/* Fails unless the path still names the file that was opened, unchanged. */
gboolean sut_file_check (SutFile *self, GError **error);
/* For a file that another program may be appending to, such as a training run's log: from now on @self stands
 * for the bytes that it had when it was opened. Call it before another thread has @self. */
void sut_file_allow_growth (SutFile *self);
gboolean sut_file_may_grow (SutFile *self);

/* For as long as @self lives, sut-output.h replaces it only with SUT_OUTPUT_MODEL. */
void sut_file_protect (SutFile *self);
/* Whether @path names a protected file, by whatever link. */
gboolean sut_file_is_protected (const char *path);
/* Whether @path leads to @self, by whatever link. */
gboolean sut_file_is_at (SutFile *self, const char *path);

/* Joins @name, which came out of a file, to @folder. Refuses absolute names and `..`, naming @named_in.
 * Returns: (transfer full) */
char *sut_file_resolve_inside (const char *folder, const char *name, const char *named_in, GError **error);
/* Returns: (transfer full): the names in @folder, in byte order. */
GStrv sut_file_list_folder (const char *folder, GError **error);
/* Returns: (transfer full): @path, counted from @folder or else the working folder, without `.`, `..` or a
 * final `/`. Symlinks stay, except those that a `..` has to pass through. */
char *sut_file_make_absolute (const char *path, const char *folder);

/* Lends the descriptor, for calls that need one, until sut_file_release(). Returns: -1 on failure. */
int sut_file_acquire (SutFile *self, GError **error);
void sut_file_release (SutFile *self);
