/* What the readers of tables and of JSON share. */
#pragma once

#include "core/steps/sut-map-file.h"

typedef struct
{
  const char *path;
  SutLinks *links; /* nullable */
  SutNotes *notes; /* nullable */
  GPtrArray *rows;
  GPtrArray *ignored;      /* the names of the columns or members that hold something, and are not read */
  GHashTable *ignored_set; /* the same */
} SutMapReader;

gboolean sut_map_read_table (SutMapReader *self, const char *text, GError **error);
gboolean sut_map_read_json (SutMapReader *self, GBytes *text, GError **error);

/* @route may be NULL. Returns: (transfer none) */
SutMapRow *sut_map_reader_add (SutMapReader *self, const char *from, const char *to, const char *route);
/* Passes over @value, in a column or member @name that is not read. Fails if it asks for an operation and its
 * link has no @route (nullable). */
gboolean sut_map_reader_ignore (SutMapReader *self, const char *name, const char *value, const char *route,
                                GError **error);

/* Returns: (transfer full): the words of `old_key`, `Old key` or `oldKey`, in lower case. */
GStrv sut_map_split_heading (const char *heading);
