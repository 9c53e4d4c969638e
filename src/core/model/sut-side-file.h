/* A file that belongs to a model besides its weights: configuration, tokenizer, README. Immutable. */
#pragma once

#include "core/io/sut-file.h"
#include "core/io/sut-json.h"

/* Exactly one of @file and @bytes is set. */
typedef struct
{
  char *name;    /* relative to the model's folder */
  SutFile *file; /* read only when needed */
  GBytes *bytes; /* what a step made of it */
} SutSideFile;

/* Each takes a reference. Returns: (transfer full) */
SutSideFile *sut_side_file_new (const char *name, SutFile *file);
SutSideFile *sut_side_file_new_for_bytes (const char *name, GBytes *bytes);
SutSideFile *sut_side_file_ref (SutSideFile *self);
void sut_side_file_unref (SutSideFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutSideFile, sut_side_file_unref)

gint64 sut_side_file_get_size (SutSideFile *self);
/* What to call it in a message: its path, if it has one. */
const char *sut_side_file_get_label (SutSideFile *self);
/* Both may read the disk. Returns: (transfer full) */
GBytes *sut_side_file_read (SutSideFile *self, GError **error);
SutJsonDoc *sut_side_file_read_json (SutSideFile *self, GError **error);
