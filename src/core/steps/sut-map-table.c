/* Maps as tables. The hard part is to tell which column is which. */
#include "config.h"

#include "core/io/sut-csv.h"
#include "core/steps/sut-map-file-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_TITLE_ROWS 3
#define NONE G_MAXUINT

typedef enum
{
  FROM,
  TO,
  ROUTE,
  POSITION,
  N_ROLES,
} Role;

/* How plainly a heading names a side. */
typedef enum
{
  UNRELATED,
  HINTED,  /* `old shape`, `model` */
  WORDED,  /* `old key` */
  EXACTLY, /* `old` */
} Clarity;

typedef struct
{
  guint columns[N_ROLES]; /* or NONE */
  char **headings;        /* nullable */
  guint n_headings;
  guint first_row; /* those above are titles */
} Layout;

static const char *const exported[] = { "from", "to", "operations", "position", NULL };

static gboolean
is_key (const SutMapReader *self, const char *cell, Role side)
{
  guint position;

  return self->links
         && sut_key_index_find (side == FROM ? sut_links_get_source_index (self->links)
                                             : sut_links_get_template_index (self->links),
                                cell, &position);
}

static gboolean
has_key (const SutMapReader *self, char **row, Role side)
{
  for (; *row; row++)
    if (**row && is_key (self, *row, side))
      return TRUE;
  return FALSE;
}

/* Whether @cell may be a key that the model lacks, rather than a heading. */
static gboolean
looks_like_key (const char *cell)
{
  return strpbrk (cell, "./") && !strchr (cell, ' ');
}

static Clarity
rate_heading (const char *cell, Role side, gboolean on_top)
{
  static const char *const sides[][11] = {
    [FROM] = { "from", "source", "src", "old", "before", "original", "orig", "input", NULL },
    [TO] = { "to", "target", "dst", "new", "after", "template", "destination", "dest", "tgt", "output",
             NULL },
  };
  static const char *const fillers[] = { "checkpoint", "in",    "key",       "keys", "layer",  "model",
                                         "name",       "names", "of",        "path", "tensor", "the",
                                         "weight",     "param", "parameter", NULL };
  g_auto (GStrv) words = sut_map_split_heading (cell);
  gboolean named = FALSE, plain = TRUE;

  /* Below a title, a letter is more likely a key. */
  if (on_top && g_ascii_strcasecmp (cell, side == FROM ? "a" : "b") == 0)
    return EXACTLY;
  if (looks_like_key (cell))
    return UNRELATED;
  for (char **word = words; *word; word++)
    if (g_strv_contains (sides[side == FROM ? TO : FROM], *word))
      return UNRELATED;
    else if (g_strv_contains (sides[side], *word))
      named = TRUE;
    else
      plain &= g_strv_contains (fillers, *word);
  if (!named)
    return side == FROM && plain && g_strv_contains ((const char *const *) words, "model") ? HINTED
                                                                                           : UNRELATED;
  if (!plain)
    return HINTED;
  return words[1] ? WORDED : EXACTLY;
}

/* Returns: the first column from @start on that has a heading but no role yet, or NONE. */
static guint
find_spare_column (const Layout *layout, guint start)
{
  for (guint i = start; i < layout->n_headings; i++)
    {
      gboolean spare = *layout->headings[i] != '\0';

      for (Role role = FROM; role < N_ROLES; role++)
        spare &= layout->columns[role] != i;
      if (spare)
        return i;
    }
  return NONE;
}

/* Takes row @index of @table as headings, and finds all columns but those of the keys. */
static Layout
begin_layout (const GPtrArray *table, guint index)
{
  char **row = table->pdata[index];
  Layout layout = { { NONE, NONE, NONE, NONE }, row, g_strv_length (row), index + 1 };

  for (guint i = layout.n_headings; i-- > 0;)
    for (Role role = ROUTE; role < N_ROLES; role++)
      if (g_ascii_strcasecmp (row[i], exported[role]) == 0)
        layout.columns[role] = i;
  return layout;
}

/* Returns: whether the words of row @index say which side is where. Only then is @result set. A
 * heading counts from the clarity @least on. */
static gboolean
read_headings (const GPtrArray *table, guint index, gboolean on_top, Clarity least, Layout *result)
{
  Layout layout = begin_layout (table, index);
  Clarity best[] = { [FROM] = UNRELATED, [TO] = UNRELATED };
  guint spare;

  for (guint i = 0; i < layout.n_headings; i++)
    for (Role side = FROM; side <= TO; side++)
      {
        Clarity clarity = rate_heading (layout.headings[i], side, on_top);

        if (clarity >= least && clarity > best[side])
          {
            best[side] = clarity;
            layout.columns[side] = i;
          }
      }
  /* Of two columns, one that is plainly named settles both. */
  spare = find_spare_column (&layout, 0);
  if (MIN (best[FROM], best[TO]) == UNRELATED && MAX (best[FROM], best[TO]) >= WORDED && spare != NONE
      && find_spare_column (&layout, spare + 1) == NONE && !looks_like_key (layout.headings[spare]))
    {
      Role named = best[FROM] == UNRELATED ? TO : FROM;

      if (strlen (layout.headings[layout.columns[named]]) > 1)
        layout.columns[named == FROM ? TO : FROM] = spare;
    }
  if (layout.columns[FROM] == NONE || layout.columns[TO] == NONE)
    return FALSE;
  *result = layout;
  return TRUE;
}

/* Whether row @index has two headings or more that are not understood. They are then read left to right. */
static gboolean
guess_headings (SutMapReader *self, const GPtrArray *table, guint index, Layout *result)
{
  Layout layout = begin_layout (table, index);
  char **row = layout.headings;
  gboolean from_pandas =
      layout.n_headings >= 3 && !*row[0] && g_str_equal (row[1], "0") && g_str_equal (row[2], "1");
  g_autoptr (GString) operations = g_string_new (NULL);
  SutRoute route;

  if (layout.n_headings > ROUTE && *row[ROUTE] && sut_route_parse (&route, row[ROUTE], operations, NULL))
    return FALSE;
  layout.columns[FROM] = find_spare_column (&layout, 0);
  layout.columns[TO] = find_spare_column (&layout, 0);
  if (layout.columns[TO] == NONE || looks_like_key (row[layout.columns[FROM]])
      || looks_like_key (row[layout.columns[TO]])
      || (!from_pandas && (has_key (self, row, FROM) || has_key (self, row, TO))))
    return FALSE;
  /* As without headings, a third column that has none holds operations. */
  if (layout.columns[ROUTE] == NONE && layout.columns[TO] == TO && find_spare_column (&layout, 0) != ROUTE
      && layout.columns[POSITION] != ROUTE)
    layout.columns[ROUTE] = ROUTE;
  *result = layout;
  return TRUE;
}

static gboolean
is_exported_heading (char **row)
{
  guint count = 0;

  while (row[count] && g_strcmp0 (row[count], exported[count]) == 0)
    count++;
  return count > ROUTE && !row[count];
}

static guint
count_filled (char **row)
{
  guint count = 0;

  for (; *row; row++)
    count += **row != '\0';
  return count;
}

static Layout
find_layout (SutMapReader *self, const GPtrArray *table, const GArray *lines)
{
  Layout layout = { { FROM, TO, ROUTE, NONE } };
  guint top = NONE;

  for (guint i = 0, titles = 0; i < table->len && titles <= MAX_TITLE_ROWS; i++)
    {
      char **row = table->pdata[i];
      gboolean has_source = has_key (self, row, FROM), has_target = has_key (self, row, TO);

      if (count_filled (row) < 2)
        continue;
      top = MIN (top, i);
      if (has_source && has_target)
        break;
      /* Keys such as `old_embedding` must not pass for headings. */
      read_headings (table, i, titles++ == 0, layout.headings || has_source || has_target ? EXACTLY : HINTED,
                     &layout);
    }
  /* Sorting an export may have put its headings anywhere. */
  for (guint i = 0; !layout.headings && i < table->len; i++)
    if (is_exported_heading (table->pdata[i]) && read_headings (table, i, TRUE, EXACTLY, &layout))
      layout.first_row = 0;
  if (!layout.headings && top != NONE && guess_headings (self, table, top, &layout))
    sut_notes_add (self->notes, SUT_NOTE_WARNING,
                   _ ("Line %u seems to hold headings that are not understood. The column “%s” was taken as "
                      "the model’s keys and “%s” as the template’s; call them “from” and “to” to be sure."),
                   g_array_index (lines, guint, top), layout.headings[layout.columns[FROM]],
                   layout.headings[layout.columns[TO]]);
  return layout;
}

static const char *
get_cell (char **row, const Layout *layout, Role role)
{
  return layout->columns[role] < g_strv_length (row) ? row[layout->columns[role]] : "";
}

static gboolean
ignore_cells (SutMapReader *self, char **row, const Layout *layout, GError **error)
{
  const char *route = get_cell (row, layout, ROUTE);

  for (guint i = 0; row[i]; i++)
    {
      gboolean is_read = FALSE, is_named = i < layout->n_headings && *layout->headings[i];
      g_autofree char *number = NULL;

      for (Role role = FROM; role < N_ROLES; role++)
        is_read |= layout->columns[role] == i;
      if (is_read || !*row[i])
        continue;
      number = is_named ? NULL : g_strdup_printf (_ ("column %u"), i + 1);
      if (!sut_map_reader_ignore (self, is_named ? layout->headings[i] : number, row[i], route, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
add_link (SutMapReader *self, char **cells, const Layout *layout, guint line, GError **error)
{
  SutMapRow *row = sut_map_reader_add (self, get_cell (cells, layout, FROM), get_cell (cells, layout, TO),
                                       get_cell (cells, layout, ROUTE));
  const char *position = get_cell (cells, layout, POSITION);
  g_autoptr (GString) operations = g_string_new (NULL);
  double number;
  SutRoute route;
  char *end;

  row->line = line;
  if (!sut_route_parse (&route, row->route, operations, NULL))
    {
      if (layout->headings || !is_key (self, row->route, TO))
        return sut_route_parse (&route, row->route, operations, error);
      return sut_fail (error, SUT_ERROR_USAGE,
                       _ ("The key “%s” is in the third column, which is for operations. Put the headings "
                          "“from” and “to” above the columns of keys."),
                       row->route);
    }
  if (*position && (route.axis != SUT_NO_AXIS || route.layering == SUT_LAYERS_STACK))
    {
      /* pandas writes 2.0 in a column that has gaps. */
      number = g_ascii_strtod (position, &end);
      if (*end || !(number >= 0 && number < G_MAXINT32) || number > (int) number)
        return sut_fail (error, SUT_ERROR_USAGE, _ ("A position must be a whole number, not “%s”."),
                         position);
      row->position = (int) number;
    }
  return ignore_cells (self, cells, layout, error);
}

/* Whether @row, which links nothing, has two names in one cell. */
static gboolean
is_unseparated (const SutMapReader *self, char **row)
{
  return count_filled (row) == 1 && *row[0] != '#' && (strpbrk (row[0], ",;|\t ") || strstr (row[0], "->"))
         && !has_key (self, row, FROM) && !has_key (self, row, TO);
}

gboolean
sut_map_read_table (SutMapReader *self, const char *text, GError **error)
{
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GPtrArray) table = sut_csv_parse (text, self->path, lines, error);
  g_autoptr (GPtrArray) skipped = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;
  Layout layout;

  if (!table)
    return FALSE;
  layout = find_layout (self, table, lines);
  for (guint i = layout.first_row; i < table->len; i++)
    {
      char **row = table->pdata[i];
      guint line = g_array_index (lines, guint, i);

      if (is_unseparated (self, row))
        g_ptr_array_add (skipped, sut_map_dup_place (row[0], line));
      else if (row != layout.headings && *get_cell (row, &layout, FROM) && *get_cell (row, &layout, TO)
               && !add_link (self, row, &layout, line, error))
        return sut_map_file_blame (self->path, line, error);
    }
  list = sut_notes_list_names (skipped);
  if (skipped->len > 0)
    sut_notes_add (self->notes, SUT_NOTE_WARNING,
                   ngettext ("%u row is skipped because it lacks the separator that the others have: %s.",
                             "%u rows are skipped because they lack the separator that the others have: %s.",
                             skipped->len),
                   skipped->len, list);
  return TRUE;
}
