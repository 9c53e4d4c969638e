#include "core/model/sut-gin.h"

#include "core/io/sut-tally.h"
#include "core/io/sut-text.h"

#include <string.h>

#define MAX_MACRO_DEPTH 16
/* Every binding of a block repeats its name. */
#define MAX_BLOCK_NAME 200

typedef struct
{
  char *name;       /* with its block's name in front */
  gsize start, end; /* of the value */
} Binding;

/* One statement, which runs on inside brackets and after a backslash. */
typedef struct
{
  const char *start, *end; /* without white space and comments; NULL if there is nothing else */
  const char *equals;      /* nullable: the first `=` outside brackets */
  const char *value;       /* nullable: what follows it */
} Statement;

GString *
sut_gin_load (SutSideFile *file, GError **error)
{
  g_autoptr (GBytes) bytes = sut_side_file_read (file, error);
  const char *label = sut_side_file_get_label (file);
  g_autoptr (GBytes) text =
      bytes != NULL && sut_check_limit (SUT_LIMIT_GIN_SIZE, g_bytes_get_size (bytes), label, error)
          ? sut_text_decode (bytes, label, error)
          : NULL;

  return text != NULL ? g_string_new_len (g_bytes_get_data (text, NULL), (gssize) g_bytes_get_size (text))
                      : NULL;
}

static const char *
skip_string (const char *at)
{
  gsize quotes = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
  const char *end = at + quotes;

  while (*end != 0 && strncmp (end, at, quotes) != 0)
    end += end[0] == '\\' && end[1] != 0 ? 2 : 1;
  return *end != 0 ? end + quotes : end;
}

/* Returns: where the next one starts. */
static const char *
read_statement (const char *at, Statement *statement)
{
  int depth = 0;

  *statement = (Statement){ 0 };
  while (*at != 0 && (*at != '\n' || depth > 0))
    if (*at == '#')
      at += strcspn (at, "\n");
    else if (*at == '\\')
      {
        at += strcspn (at, "\n");
        at += *at != 0;
      }
    else if (g_ascii_isspace (*at))
      at++;
    else
      {
        statement->start = statement->start != NULL ? statement->start : at;
        if (statement->equals != NULL && statement->value == NULL)
          statement->value = at;
        if (statement->equals == NULL && *at == '=' && depth == 0)
          statement->equals = at;
        depth += (strchr ("([{", *at) != NULL) - (strchr (")]}", *at) != NULL);
        statement->end = at = *at == '"' || *at == '\'' ? skip_string (at) : at + 1;
      }
  /* Its end is unknown, and replacing it would take other bindings along. */
  if (depth != 0)
    statement->value = NULL;
  return at + (*at != 0);
}

static void
clear_binding (gpointer binding)
{
  g_free (((Binding *) binding)->name);
}

static GArray *
list_bindings (const GString *gin)
{
  GArray *bindings = g_array_new (FALSE, FALSE, sizeof (Binding));
  g_autoptr (GString) block = g_string_new (NULL);

  g_array_set_clear_func (bindings, clear_binding);
  for (const char *line = gin->str, *next; *line != 0; line = next)
    {
      Statement statement;

      next = read_statement (line, &statement);
      if (statement.start == line)
        g_string_truncate (block, 0);
      if (statement.start == line && statement.equals == NULL && statement.end[-1] == ':'
          && statement.end - line <= MAX_BLOCK_NAME)
        g_string_printf (block, "%.*s.", (int) (statement.end - 1 - line), line);
      if (statement.value != NULL)
        {
          Binding binding = {
            g_strchomp (g_strdup_printf ("%s%.*s", block->str, (int) (statement.equals - statement.start),
                                         statement.start)),
            statement.value - gin->str,
            statement.end - gin->str,
          };

          g_array_append_val (bindings, binding);
        }
    }
  return bindings;
}

static gboolean
has_name (const Binding *binding, const char *name)
{
  gsize rest = strlen (binding->name) - strlen (name);

  return g_str_has_suffix (binding->name, name)
         && (rest == 0 || strchr ("./", binding->name[rest - 1]) != NULL);
}

static const Binding *
find_last (const GArray *bindings, const char *name)
{
  for (guint i = bindings->len; i-- > 0;)
    if (has_name (&g_array_index (bindings, Binding, i), name))
      return &g_array_index (bindings, Binding, i);
  return NULL;
}

static char *
dup_text (const GString *gin, const Binding *binding)
{
  return binding != NULL ? g_strndup (gin->str + binding->start, binding->end - binding->start) : NULL;
}

/* Returns: (nullable): the binding that holds @binding's value. */
static const Binding *
follow_macros (const GString *gin, const GArray *bindings, const Binding *binding)
{
  for (int depth = 0; binding != NULL && gin->str[binding->start] == '%' && depth < MAX_MACRO_DEPTH; depth++)
    {
      g_autofree char *macro = dup_text (gin, binding);
      const Binding *definition = find_last (bindings, macro + 1);

      if (definition == NULL)
        break;
      binding = definition;
    }
  return binding;
}

static char *
dup_value (const GString *gin, const char *name)
{
  g_autoptr (GArray) bindings = list_bindings (gin);

  return dup_text (gin, follow_macros (gin, bindings, find_last (bindings, name)));
}

char *
sut_gin_dup_name (const GString *gin, const char *name)
{
  g_autoptr (GArray) bindings = list_bindings (gin);
  const Binding *binding = find_last (bindings, name);

  return binding != NULL ? g_strdup (binding->name) : NULL;
}

char *
sut_gin_dup_string (const GString *gin, const char *name)
{
  g_autofree char *value = dup_value (gin, name);
  gsize length = value != NULL ? strlen (value) : 0;

  if (length < 2 || strchr ("\"'", value[0]) == NULL || strchr (value + 1, value[0]) != value + length - 1
      || strchr (value, '\\') != NULL)
    return NULL;
  return g_strndup (value + 1, length - 2);
}

gboolean
sut_gin_get_int (const GString *gin, const char *name, gint64 *value)
{
  g_autofree char *text = dup_value (gin, name);
  g_autoptr (GString) digits = g_string_new (text);

  g_string_replace (digits, "_", "", 0);
  return g_ascii_string_to_signed (digits->str, 10, G_MININT64, G_MAXINT64, value, NULL);
}

gboolean
sut_gin_set (GString *gin, const char *name, const char *value)
{
  g_autoptr (GArray) bindings = list_bindings (gin);
  g_autoptr (GHashTable) changed = g_hash_table_new (NULL, NULL);
  g_autofree char *old = dup_value (gin, name);

  for (guint i = 0; i < bindings->len; i++)
    if (has_name (&g_array_index (bindings, Binding, i), name))
      {
        const Binding *holder = follow_macros (gin, bindings, &g_array_index (bindings, Binding, i));
        g_autofree char *text = dup_text (gin, holder);

        if (g_strcmp0 (text, old) == 0)
          g_hash_table_add (changed, (gpointer) holder);
      }

  /* From the end, so that the places of the others stay true. */
  for (guint i = bindings->len; i-- > 0;)
    {
      const Binding *binding = &g_array_index (bindings, Binding, i);

      if (g_hash_table_contains (changed, binding))
        g_string_insert (
            g_string_erase (gin, (gssize) binding->start, (gssize) (binding->end - binding->start)),
            (gssize) binding->start, value);
    }
  return old != NULL;
}
