/* All-or-nothing output. Everything is built beside the destination and takes its place in one rename.
 * Until sut_output_commit() succeeds the destination is untouched; freeing the output removes the rest.
 * Every byte that Suture writes passes through here. */
#pragma once

#include "core/io/sut-source.h"

typedef struct _SutOutput SutOutput;
/* One file being written. It belongs to its output, and to one thread at a time. */
typedef struct _SutSink SutSink;

typedef enum
{
  SUT_OUTPUT_FILE = 0,
  SUT_OUTPUT_FOLDER = 1 << 0,
  SUT_OUTPUT_REPLACE = 1 << 1, /* else an existing destination is SUT_ERROR_EXISTS (an empty folder is not) */
  SUT_OUTPUT_LINK = 1 << 2,    /* copies may be hard links, since their originals are being replaced */
  SUT_OUTPUT_MODEL = 1 << 3,   /* a model may take the place of an input; a picture or a table may not */
} SutOutputFlags;

/* Says whether @name, relative to a folder that is being replaced, goes away with it. */
typedef gboolean (*SutStaleFunc) (const char *name, gpointer data);

/* The checks of sut_output_begin(), with nothing written. */
gboolean sut_output_check (const char *path, SutOutputFlags flags, GError **error);
/* @size: the bytes expected, checked against the free space; 0 if unknown. Returns: (transfer full) */
SutOutput *sut_output_begin (const char *path, SutOutputFlags flags, gint64 size, GError **error);
void sut_output_free (SutOutput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutOutput, sut_output_free)

/* Starts the file @name, relative to the folder, making its parents. An output that is one file ignores
 * @name. Any thread may call it. Returns: (transfer none): valid until sut_sink_close(). */
SutSink *sut_output_create (SutOutput *self, const char *name, GError **error);
/* Adds @file unchanged: by link where allowed, else by reflink, else by copy. Advances @job by its size. */
gboolean sut_output_copy (SutOutput *self, const char *name, SutFile *file, SutJob *job, GError **error);
gboolean sut_output_add_bytes (SutOutput *self, const char *name, const void *data, gint64 size,
                               GError **error);

/* Syncs what was written and drops it from the cache, so that reading it tests the disk.
 * Returns: (transfer full): where @name lies until the commit. */
char *sut_output_read_back (SutOutput *self, const char *name, GError **error);

/* The slow part of a commit, for a caller that has last checks to make after it: syncs everything, and
 * carries over what a replaced folder holds, unless it was written anew or @is_stale (nullable) says so. */
gboolean sut_output_settle (SutOutput *self, SutStaleFunc is_stale, gpointer data, GError **error);
/* Settles the output, unless that was done, and puts it in place. */
gboolean sut_output_commit (SutOutput *self, SutStaleFunc is_stale, gpointer data, GError **error);

/* Begins, writes and commits one small file. */
gboolean sut_output_save_bytes (const char *path, SutOutputFlags flags, const void *data, gint64 size,
                                GError **error);

/* Appends, through a buffer, so small writes are cheap. */
gboolean sut_sink_write (SutSink *self, const void *data, gint64 size, GError **error);
/* Appends a range of @source and advances @job by @size. */
gboolean sut_sink_write_source (SutSink *self, SutSource *source, gint64 offset, gint64 size, SutJob *job,
                                GError **error);
/* Moves the end on by @size, for sut_sink_write_at() to fill. */
gboolean sut_sink_skip (SutSink *self, gint64 size, GError **error);
/* Overwrites bytes before the end. */
gboolean sut_sink_write_at (SutSink *self, gint64 offset, const void *data, gint64 size, GError **error);
gint64 sut_sink_get_size (SutSink *self);
/* Finishes and frees the sink. One left open after a failure is freed with its output. */
gboolean sut_sink_close (SutSink *self, GError **error);

/* A nameless file on disk for data that must change order. Returns: (transfer full): a sink to end with
 * sut_sink_finish_scratch(), or with sut_sink_discard() after a failure. */
SutSink *sut_sink_new_scratch (GError **error);
/* Frees @self. Returns: (transfer full): what was written; the space is freed with it. */
SutSource *sut_sink_finish_scratch (SutSink *self, GError **error);
/* Reads back what sut_sink_write_at() put into a skipped range of a scratch file. Any thread may call it,
 * also while another goes on writing. */
gboolean sut_sink_read_scratch (SutSink *self, gint64 offset, void *buffer, gint64 size, GError **error);
void sut_sink_discard (SutSink *self);
