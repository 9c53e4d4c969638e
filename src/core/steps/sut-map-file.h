/* What a file for `link --map` lists, be it a table or JSON. docs/map-keys.md shows the forms. */
#pragma once

#include "core/io/sut-notes.h"
#include "core/model/sut-links.h"

#define SUT_NO_POSITION (-1)

/* One key of the model on its way to one of the template. */
typedef struct
{
  char *from, *to;
  char *route;     /* as sut_route_parse() reads it */
  GStrv parts;     /* nullable: @to and further keys, whose shapes split the tensor along the route's axis */
  gint64 position; /* among the rows that are joined or stacked; or SUT_NO_POSITION */
  guint line;      /* in a table; else 0 */
} SutMapRow;

/* The keys of @links (nullable) tell a table's headings from its first link. @notes (nullable) gets what is
 * passed over or guessed. Returns: (transfer full): of SutMapRow; not empty. */
GPtrArray *sut_map_file_load (const char *path, SutLinks *links, SutNotes *notes, GError **error);

/* Returns: (transfer full): "@text (line 3)", or @text alone if @line is 0. */
char *sut_map_dup_place (const char *text, guint line);
/* Says where @error arose: in the file @path and, unless that is 0, on @line. Returns: FALSE. */
gboolean sut_map_file_blame (const char *path, guint line, GError **error);
