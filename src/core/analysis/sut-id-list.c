#include "config.h"

#include "core/analysis/sut-id-list.h"
#include "core/formats/pytorch/sut-torch-set.h"
#include "core/formats/sut-format.h"
#include "core/io/sut-json.h"
#include "core/io/sut-text.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define HEAD_SIZE 16
#define COLUMN_SEPARATORS ",;\t|"
/* Besides those: what Python prints around a list, a set or a tensor. */
#define SEPARATORS COLUMN_SEPARATORS " \"'[](){}"
#define NO_COLUMN (-1)
/* An index, an id and a count or two. Longer lines are a list that was wrapped. */
#define MAX_COLUMNS 4

typedef struct
{
  const char *path;
  guint8 *keep;
  gint64 count, n_found;
  SutNotes *notes;
} Reader;

static gboolean
add_id (Reader *self, double id, GError **error)
{
  g_autofree char *text = NULL;

  if (id >= 0 && id < (double) self->count && id == floor (id))
    {
      self->keep[(gint64) id] = TRUE;
      self->n_found++;
      return TRUE;
    }
  text = g_strdup_printf ("%.15g", id);
  return sut_fail (error, SUT_ERROR_MISMATCH,
                   _ ("%s holds %s, and the model's ids are the whole numbers from 0 to %lld. Make the list "
                      "with this model's tokenizer."),
                   self->path, text, (long long) self->count - 1);
}

static gboolean
fail_other (Reader *self, const char *key, GError **error)
{
  if (key == NULL || key[0] == 0)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s holds no list of ids. Save them as a list or a tensor of integers."), self->path);
  return sut_fail (
      error, SUT_ERROR_UNSUPPORTED,
      _ ("%s holds more than a list of ids, at “%s”. Save the ids alone, as a list or a tensor."), self->path,
      key);
}

typedef struct
{
  Reader *reader;
  SutDtype dtype;
  gint64 position;
} Stream;

static gboolean
add_elements (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Stream *self = user_data;
  gint64 count = size / sut_dtype_size (self->dtype);
  g_autofree double *values = g_new (double, count);

  sut_convert_to_double (self->dtype, data, values, count);
  for (gint64 i = 0; i < count; i++, self->position++)
    if (self->dtype != SUT_DTYPE_BOOL
            ? !add_id (self->reader, values[i], error)
            : values[i] != 0 && !add_id (self->reader, (double) self->position, error))
      return FALSE;
  return TRUE;
}

static gboolean
add_set (Reader *self, SutEntry *entry, GError **error)
{
  g_autoptr (GArray) ids = sut_torch_set_list_integers (entry);

  for (guint i = 0; ids != NULL && i < ids->len; i++)
    if (!add_id (self, (double) g_array_index (ids, gint64, i), error))
      return FALSE;
  return ids != NULL || fail_other (self, entry->path->key, error);
}

/* A tensor of booleans is a mask. */
static gboolean
add_entry (Reader *self, SutEntry *entry, GError **error)
{
  if (entry->tensor != NULL && !sut_tensor_is_opaque (entry->tensor)
      && (entry->tensor->dtype != SUT_DTYPE_BOOL || entry->tensor->rank == 1))
    return sut_tensor_stream (entry->tensor, add_elements, &(Stream){ self, entry->tensor->dtype }, NULL,
                              error);
  if (entry->value != NULL && entry->value->kind == SUT_VALUE_INT)
    return add_id (self, (double) entry->value->integer, error);
  if (entry->value != NULL && entry->value->kind == SUT_VALUE_EMPTY_LIST)
    return TRUE;
  return add_set (self, entry, error);
}

/* A map is taken if it has one list, or gives each token its id. With numbers for keys, either side could be
 * the ids; with several lists, so could any. */
static gboolean
is_plain_entry (SutEntry *entry, SutEntry *first)
{
  const SutLevel *top = entry->path->levels;

  if (entry->path->depth == 0 || top->kind == SUT_LEVEL_INDEX)
    return TRUE;
  if (top->kind == SUT_LEVEL_INTEGER)
    return FALSE;
  return sut_level_equal (top, first->path->levels)
         || (entry->value != NULL && entry->path->depth == 1 && first->value != NULL
             && first->path->depth == 1);
}

static gboolean
read_checkpoint (Reader *self, SutJob *job, GError **error)
{
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_open (self->path, job, error);

  for (guint i = 0; checkpoint != NULL && i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (!is_plain_entry (entry, sut_checkpoint_get (checkpoint, 0)))
        return fail_other (self, entry->path->key, error);
      if (!add_entry (self, entry, error))
        return FALSE;
    }
  return checkpoint != NULL;
}

static gboolean
parse_number (const char *text, double *value)
{
  char *end;

  *value = g_ascii_strtod (text, &end);
  return end != text && *end == 0 && g_ascii_isdigit (end[-1] == '.' ? text[0] : end[-1])
         && strpbrk (text, "xX") == NULL;
}

/* The same rule for maps as in is_plain_entry(). */
static gboolean
check_json_map (Reader *self, const SutJson *map, GError **error)
{
  gboolean has_words = FALSE;
  double number;

  for (guint i = 0; i < map->length; i++)
    {
      if (map->length > 1 && !sut_json_is (&map->children[i], SUT_JSON_NUMBER))
        return fail_other (self, map->children[i].key, error);
      has_words |= !parse_number (map->children[i].key, &number);
    }
  return has_words || map->length == 0 || fail_other (self, map->children[0].key, error);
}

static gboolean
add_json (Reader *self, const SutJson *node, GError **error)
{
  double id;

  if (sut_json_double (node, &id) || (sut_json_string (node) != NULL && parse_number (node->text, &id)))
    return add_id (self, id, error);
  if (node->type != SUT_JSON_ARRAY && node->type != SUT_JSON_OBJECT)
    return fail_other (self, node->key != NULL ? node->key : node->text, error);
  if (node->type == SUT_JSON_OBJECT && !check_json_map (self, node, error))
    return FALSE;
  for (guint i = 0; i < node->length; i++)
    if (!add_json (self, &node->children[i], error))
      return FALSE;
  return TRUE;
}

typedef struct
{
  Reader *reader;
  guint number;          /* of the line, from 1 */
  int column;            /* that a heading calls the ids */
  char separator;        /* of that heading */
  gboolean has_headings; /* the last line of words has several columns */
  gboolean has_lone;     /* some line has one id */
  char *grouped;         /* nullable: a line such as `1,234` */
  gboolean has_lists;    /* some other line has several */
  guint n_rows;          /* lines with ids */
  guint n_columns;       /* the ids on the last of them */
  gboolean is_list;      /* their number varies, or brackets or a final comma show a list that was wrapped */
} Lines;

static gboolean
fail_word (Lines *self, const char *word, GError **error)
{
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("Line %u of %s has “%s”, which is not plainly an id. Write whole numbers only, without "
                      "separators of thousands, or put the heading “id” over their column."),
                   self->number, self->reader->path, word);
}

/* A line of words before the first id is a title, or the headings of a table. */
static void
take_heading (Lines *self, const char *line)
{
  const char *separator = strpbrk (line, COLUMN_SEPARATORS);
  g_auto (GStrv) names = g_strsplit_set (line, COLUMN_SEPARATORS, -1);

  self->has_headings = separator != NULL && names[1][0] != 0;
  for (int i = 0; separator != NULL && names[i] != NULL; i++)
    if (g_regex_match_simple ("^[\"' ]*((token|piece|old|keep)[-_ ]?)?ids?[\"' ]*$", names[i],
                              G_REGEX_CASELESS, 0))
      {
        self->column = i;
        self->separator = *separator;
      }
  sut_notes_add (self->reader->notes, SUT_NOTE_INFO, _ ("Line %u of %s is taken for a heading."),
                 self->number, self->reader->path);
}

/* Returns: (transfer full): the line's field in the column of the ids. */
static char *
dup_field (Lines *self, const char *line)
{
  GString *field = g_string_new (NULL);
  gboolean is_quoted = FALSE;
  int column = 0;

  for (const char *at = line; *at != 0; at++)
    if (*at == '"' && (is_quoted || at == line || at[-1] == self->separator || at[-1] == '"'))
      is_quoted = !is_quoted;
    else if (*at == self->separator && !is_quoted)
      column++;
    else if (column == self->column)
      g_string_append_c (field, *at);
  return g_string_free (field, FALSE);
}

static gboolean
is_grouped (const char *text, const char *marks)
{
  gsize digits = strspn (text, "0123456789");

  return digits >= 1 && digits <= 3 && text[digits] != 0 && strchr (marks, text[digits]) != NULL
         && strspn (text + digits + 1, "0123456789") == 3
         && strspn (text + digits + 4, "\" ") == strlen (text + digits + 4);
}

static gboolean
read_line (Lines *self, const char *line, GError **error)
{
  static const char *const wrappers[] = { "", "array", "tensor", "np.int64", "np.int32", NULL };
  g_autofree char *text =
      self->column != NO_COLUMN ? dup_field (self, line) : g_strndup (line, strcspn (line, "#"));
  g_auto (GStrv) words = g_strsplit_set (g_strstrip (text), SEPARATORS, -1);
  guint n_ids = 0;

  for (guint i = 0; words[i] != NULL; i++)
    {
      double id;

      if (g_strv_contains (wrappers, words[i]))
        continue;
      if (!parse_number (words[i], &id) && self->reader->n_found == 0 && self->column == NO_COLUMN)
        {
          take_heading (self, line);
          return TRUE;
        }
      if (!parse_number (words[i], &id) || is_grouped (words[i], "."))
        return fail_word (self, words[i], error);
      if (!add_id (self->reader, id, error))
        return FALSE;
      n_ids++;
    }

  if (n_ids > 1 && (self->column != NO_COLUMN || self->has_headings))
    return fail_word (self, text, error);
  if (n_ids > 0)
    {
      /* pandas starts its headings with an empty one. */
      gboolean is_heading = self->n_rows == 0 && text[0] == ',';

      self->is_list |= strpbrk (text, "[({") != NULL || g_str_has_suffix (text, ",")
                       || (self->n_rows > 0 && n_ids != self->n_columns);
      self->n_columns = n_ids + is_heading;
      self->n_rows++;
    }
  self->has_lone |= n_ids == 1;
  if (n_ids > 1 && !is_grouped (text + (text[0] == '"'), ", '"))
    self->has_lists = TRUE;
  else if (n_ids > 1 && self->grouped == NULL)
    self->grouped = g_steal_pointer (&text);
  return TRUE;
}

static gboolean
read_lines (Reader *reader, GError **error)
{
  g_auto (GStrv) lines = sut_text_load_lines (reader->path, error);
  Lines self = { reader, 0, NO_COLUMN };
  g_autofree char *grouped = NULL;
  gboolean is_fine = lines != NULL;

  while (is_fine && lines[self.number] != NULL)
    {
      const char *line = lines[self.number++];

      /* A fence comes along when a list is copied from Markdown. */
      is_fine = g_str_has_prefix (line, "```") || read_line (&self, line, error);
    }

  grouped = self.grouped;
  if (is_fine && grouped != NULL && self.has_lone && !self.has_lists)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("“%s” in %s could be one id or two. Write one id a line, without separators of "
                        "thousands."),
                     grouped, reader->path);
  if (is_fine && !self.is_list && self.n_rows > 1 && self.n_columns > 1 && self.n_columns <= MAX_COLUMNS)
    return sut_fail (
        error, SUT_ERROR_DAMAGED,
        _ ("%s has several columns of numbers. Put the heading “id” over the ids, or write one id a line."),
        reader->path);
  return is_fine;
}

static gboolean
is_binary (const guint8 *head, gsize size)
{
  gboolean is_utf16 = sut_text_find_wide_encoding ((const char *) head, size) != NULL;

  return size > 0 && !is_utf16 && (memchr (head, 0, size) != NULL || head[0] == 0x80);
}

static gboolean
read_any (Reader *self, SutJob *job, GError **error)
{
  g_autoptr (SutFile) file = sut_file_open (self->path, error);
  g_autoptr (SutJsonDoc) doc = NULL;
  guint8 head[HEAD_SIZE];
  gint64 size = file != NULL ? MIN (sut_file_get_size (file), HEAD_SIZE) : 0;

  if (file == NULL || !sut_file_read (file, 0, head, size, error))
    return FALSE;
  if (is_binary (head, size))
    return read_checkpoint (self, job, error);
  if ((doc = sut_json_load (self->path, NULL)) != NULL && sut_json_count (sut_json_doc_get_root (doc)) > 0)
    return add_json (self, sut_json_doc_get_root (doc), error);
  return read_lines (self, error);
}

gboolean
sut_id_list_read (const char *path, guint8 *keep, gint64 count, SutNotes *notes, SutJob *job, GError **error)
{
  Reader self = { path, keep, count, 0, notes };

  if (!read_any (&self, job, error))
    return FALSE;
  if (self.n_found == 0)
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("%s holds no ids. List them as numbers; a file of text is given with --corpus."),
                     path);
  return TRUE;
}
