#include "config.h"

#include <errno.h>
#include <glib/gi18n-lib.h>

#include "core/io/sut-json.h"
#include "core/io/sut-limits.h"
#include "core/io/sut-tally.h"
#include "core/io/sut-text.h"

#define BLOCK_NODES 1024

struct _SutJsonDoc
{
  GBytes *text;
  GStringChunk *strings;
  GPtrArray *blocks; /* arrays of nodes */
  SutJson root;
};

typedef struct
{
  SutJsonDoc *doc;
  const char *text;
  guint size;
  guint at;
  GArray *pending; /* of SutJson: the children of the containers that are still open */
  GString *scratch;
  SutJson *spare; /* the unused part of the latest block */
  guint n_spare;
  gboolean too_deep;
} Parser;

static gboolean parse_value (Parser *parser, SutJson *node, int depth);

static char
peek (Parser *parser)
{
  return parser->at < parser->size ? parser->text[parser->at] : '\0';
}

static gboolean
take (Parser *parser, char wanted)
{
  if (peek (parser) != wanted)
    return FALSE;
  parser->at++;
  return TRUE;
}

static gboolean
take_word (Parser *parser, const char *word)
{
  guint length = (guint) strlen (word);

  if (parser->size - parser->at < length || memcmp (parser->text + parser->at, word, length) != 0)
    return FALSE;
  parser->at += length;
  return TRUE;
}

static void
skip_space (Parser *parser)
{
  for (char c = peek (parser); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = peek (parser))
    parser->at++;
}

static gboolean
take_hex (Parser *parser, gunichar *unit)
{
  *unit = 0;
  for (int i = 0; i < 4; i++, parser->at++)
    {
      int digit = g_ascii_xdigit_value (peek (parser));

      if (digit < 0)
        return FALSE;
      *unit = *unit * 16 + (gunichar) digit;
    }
  return TRUE;
}

static gboolean
parse_escape (Parser *parser)
{
  static const char letters[] = "\"\\/bfnrt";
  static const char meanings[] = "\"\\/\b\f\n\r\t";
  const char *letter = peek (parser) ? strchr (letters, peek (parser)) : NULL;
  gunichar unit, low;
  guint after;

  if (letter)
    {
      g_string_append_c (parser->scratch, meanings[letter - letters]);
      parser->at++;
      return TRUE;
    }
  if (!take (parser, 'u') || !take_hex (parser, &unit))
    return FALSE;
  after = parser->at;
  if ((unit & 0xFC00) == 0xD800 && take_word (parser, "\\u") && take_hex (parser, &low)
      && (low & 0xFC00) == 0xDC00)
    unit = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
  else
    parser->at = after;
  g_string_append_unichar (parser->scratch, g_unichar_validate (unit) ? unit : 0xFFFD);
  return TRUE;
}

static gboolean
parse_string (Parser *parser, const char **text, guint *length)
{
  if (!take (parser, '"'))
    return FALSE;
  g_string_truncate (parser->scratch, 0);
  for (;;)
    {
      guint start = parser->at;

      for (char c = peek (parser); (guchar) c >= ' ' && c != '"' && c != '\\'; c = peek (parser))
        parser->at++;
      g_string_append_len (parser->scratch, parser->text + start, parser->at - start);
      if (take (parser, '"'))
        break;
      if (!take (parser, '\\') || !parse_escape (parser))
        return FALSE;
    }
  *length = (guint) parser->scratch->len;
  *text = g_string_chunk_insert_len (parser->doc->strings, parser->scratch->str, *length);
  return TRUE;
}

static gboolean
take_digits (Parser *parser)
{
  guint start = parser->at;

  while (g_ascii_isdigit (peek (parser)))
    parser->at++;
  return parser->at > start;
}

static gboolean
take_number (Parser *parser)
{
  take (parser, '-');
  if (!g_ascii_isdigit (peek (parser)))
    return take_word (parser, "Infinity") || take_word (parser, "NaN");
  if (!take (parser, '0'))
    take_digits (parser);
  if (take (parser, '.') && !take_digits (parser))
    return FALSE;
  if (!take (parser, 'e') && !take (parser, 'E'))
    return TRUE;
  if (!take (parser, '+'))
    take (parser, '-');
  return take_digits (parser);
}

static gboolean
parse_scalar (Parser *parser, SutJson *node)
{
  char first = peek (parser);

  if (first == 'n' && take_word (parser, "null"))
    node->type = SUT_JSON_NULL;
  else if ((first == 't' && take_word (parser, "true")) || (first == 'f' && take_word (parser, "false")))
    node->type = SUT_JSON_BOOL;
  else if (take_number (parser))
    node->type = SUT_JSON_NUMBER;
  else
    return FALSE;
  node->length = parser->at - node->start;
  node->text = g_string_chunk_insert_len (parser->doc->strings, parser->text + node->start, node->length);
  return TRUE;
}

/* Moves the pending nodes from @first on into @node. */
static void
adopt_children (Parser *parser, SutJson *node, guint first)
{
  node->length = parser->pending->len - first;
  if (node->length == 0)
    return;
  if (node->length > parser->n_spare)
    {
      parser->n_spare = MAX (node->length, MIN (BLOCK_NODES, parser->size / 8));
      parser->spare = g_new (SutJson, parser->n_spare);
      g_ptr_array_add (parser->doc->blocks, parser->spare);
    }
  node->children = memcpy (parser->spare, &g_array_index (parser->pending, SutJson, first),
                           node->length * sizeof (SutJson));
  parser->spare += node->length;
  parser->n_spare -= node->length;
  g_array_set_size (parser->pending, first);
}

static gboolean
parse_child (Parser *parser, gboolean has_key, int depth)
{
  SutJson child = { 0 };

  skip_space (parser);
  child.key_start = parser->at;
  if (has_key)
    {
      if (!parse_string (parser, &child.key, &child.key_length))
        return FALSE;
      skip_space (parser);
      if (!take (parser, ':'))
        return FALSE;
    }
  if (!parse_value (parser, &child, depth + 1))
    return FALSE;
  g_array_append_val (parser->pending, child);
  return TRUE;
}

static gboolean
parse_container (Parser *parser, SutJson *node, char closer, int depth)
{
  guint first = parser->pending->len;

  node->type = closer == '}' ? SUT_JSON_OBJECT : SUT_JSON_ARRAY;
  parser->too_deep = depth >= SUT_MAX_NESTING;
  if (parser->too_deep)
    return FALSE;
  skip_space (parser);
  if (take (parser, closer))
    return TRUE;
  do
    if (!parse_child (parser, node->type == SUT_JSON_OBJECT, depth))
      return FALSE;
  while (take (parser, ','));
  adopt_children (parser, node, first);
  return take (parser, closer);
}

static gboolean
parse_value (Parser *parser, SutJson *node, int depth)
{
  gboolean parsed;

  skip_space (parser);
  node->start = parser->at;
  node->type = SUT_JSON_STRING;
  if (take (parser, '{'))
    parsed = parse_container (parser, node, '}', depth);
  else if (take (parser, '['))
    parsed = parse_container (parser, node, ']', depth);
  else if (peek (parser) == '"')
    parsed = parse_string (parser, &node->text, &node->length);
  else
    parsed = parse_scalar (parser, node);
  node->end = parser->at;
  if (parsed)
    skip_space (parser);
  return parsed;
}

static void
report (Parser *parser, const char *name, GError **error)
{
  guint line = 1, column = 1;

  for (guint i = 0; i < parser->at; i++)
    {
      line += parser->text[i] == '\n';
      column = parser->text[i] == '\n' ? 1 : column + ((parser->text[i] & 0xC0) != 0x80);
    }
  if (parser->too_deep)
    sut_fail_limit (error, SUT_LIMIT_NESTING, name);
  else if (parser->at >= parser->size)
    sut_fail (error, SUT_ERROR_TRUNCATED,
              _ ("%s is incomplete: its JSON ends too early. Complete it, or download or copy it again."),
              name);
  else
    sut_fail (error, SUT_ERROR_DAMAGED,
              _ ("%s is not valid JSON at line %u, column %u. Correct it, or download or copy it again."),
              name, line, column);
}

/* A node takes twenty times the room of the shortest value, so they are counted before any is made. Text
 * that is not JSON is left for the parser to report. */
static gboolean
survey (const char *text, gsize size, const char *name, GError **error)
{
  guint items[SUT_MAX_NESTING + 1] = { 0 };
  guint depth = 0, nodes = 0;

  if (size < (gsize) 2 * SUT_MAX_ENTRIES)
    return TRUE;
  for (gsize at = 0; at < size; at++)
    switch (text[at])
      {
      case '"':
        for (at++; at < size && text[at] != '"'; at++)
          at += text[at] == '\\';
        break;
      case '[':
      case '{':
        if (depth == SUT_MAX_NESTING)
          return sut_fail_limit (error, SUT_LIMIT_NESTING, name);
        items[++depth] = 0;
        G_GNUC_FALLTHROUGH;
      case ',':
        if (++items[depth] > SUT_MAX_ENTRIES && depth > 0)
          return sut_fail_limit (error, SUT_LIMIT_ENTRIES, name);
        if (++nodes > SUT_MAX_NODES)
          return sut_fail_limit (error, SUT_LIMIT_NODES, name);
        break;
      case ']':
      case '}':
        depth -= depth > 0;
        break;
      default:
        break;
      }
  return TRUE;
}

SutJsonDoc *
sut_json_parse (GBytes *text, const char *name, GError **error)
{
  g_autoptr (SutJsonDoc) self = NULL;
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (SutJson));
  g_autoptr (GString) scratch = g_string_new (NULL);
  gsize size;
  Parser parser = { .text = g_bytes_get_data (text, &size), .pending = pending, .scratch = scratch };
  const char *valid_end;

  if (!sut_check_limit (SUT_LIMIT_INDEX_SIZE, size, name, error) || !survey (parser.text, size, name, error))
    return NULL;

  self = g_atomic_rc_box_new0 (SutJsonDoc);
  self->text = g_bytes_ref (text);
  self->strings = g_string_chunk_new (CLAMP (size, 64, 65536));
  self->blocks = g_ptr_array_new_with_free_func (g_free);
  parser.doc = self;
  parser.size = (guint) size;

  if (size > 0 && !g_utf8_validate_len (parser.text, size, &valid_end))
    parser.at = (guint) (valid_end - parser.text);
  else if (parse_value (&parser, &self->root, 0) && parser.at == size)
    {
      self->root.key_start = self->root.start;
      return g_steal_pointer (&self);
    }
  report (&parser, name, error);
  return NULL;
}

SutJsonDoc *
sut_json_parse_file_bytes (GBytes *bytes, const char *name, GError **error)
{
  g_autoptr (GBytes) text = sut_text_decode (bytes, name, error);

  return text ? sut_json_parse (text, name, error) : NULL;
}

SutJsonDoc *
sut_json_read (SutFile *file, GError **error)
{
  g_autoptr (GBytes) bytes = sut_file_read_all (file, SUT_MAX_INDEX_SIZE, error);

  return bytes ? sut_json_parse_file_bytes (bytes, sut_file_get_path (file), error) : NULL;
}

SutJsonDoc *
sut_json_load (const char *path, GError **error)
{
  g_autoptr (SutFile) file = sut_file_open (path, error);

  return file ? sut_json_read (file, error) : NULL;
}

SutJsonDoc *
sut_json_doc_ref (SutJsonDoc *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
doc_clear (gpointer data)
{
  SutJsonDoc *self = data;

  g_bytes_unref (self->text);
  g_string_chunk_free (self->strings);
  g_ptr_array_unref (self->blocks);
}

void
sut_json_doc_unref (SutJsonDoc *self)
{
  g_atomic_rc_box_release_full (self, doc_clear);
}

const SutJson *
sut_json_doc_get_root (SutJsonDoc *self)
{
  return self ? &self->root : NULL;
}

GBytes *
sut_json_doc_get_text (SutJsonDoc *self)
{
  return self->text;
}

char *
sut_json_doc_dup_spelling (SutJsonDoc *self, const SutJson *node)
{
  if (!node)
    return NULL;
  return g_strndup ((const char *) g_bytes_get_data (self->text, NULL) + node->start,
                    node->end - node->start);
}

gboolean
sut_json_is (const SutJson *self, SutJsonType type)
{
  return self && self->type == type;
}

const SutJson *
sut_json_member (const SutJson *self, const char *key)
{
  gsize length = strlen (key);

  for (guint i = sut_json_is (self, SUT_JSON_OBJECT) ? self->length : 0; i-- > 0;)
    if (self->children[i].key_length == length && memcmp (self->children[i].key, key, length) == 0)
      return &self->children[i];
  return NULL;
}

guint
sut_json_count (const SutJson *self)
{
  return sut_json_is (self, SUT_JSON_OBJECT) || sut_json_is (self, SUT_JSON_ARRAY) ? self->length : 0;
}

const SutJson *
sut_json_child (const SutJson *self, guint index)
{
  return index < sut_json_count (self) ? &self->children[index] : NULL;
}

const char *
sut_json_string (const SutJson *self)
{
  return sut_json_is (self, SUT_JSON_STRING) ? self->text : NULL;
}

gboolean
sut_json_int (const SutJson *self, gint64 *value)
{
  char *end;
  gint64 parsed;

  if (!sut_json_is (self, SUT_JSON_NUMBER))
    return FALSE;
  errno = 0;
  parsed = g_ascii_strtoll (self->text, &end, 10);
  if (errno != 0 || *end)
    return FALSE;
  *value = parsed;
  return TRUE;
}

gboolean
sut_json_double (const SutJson *self, double *value)
{
  if (!sut_json_is (self, SUT_JSON_NUMBER))
    return FALSE;
  *value = g_ascii_strtod (self->text, NULL);
  return TRUE;
}

gboolean
sut_json_bool (const SutJson *self, gboolean fallback)
{
  return sut_json_is (self, SUT_JSON_BOOL) ? self->text[0] == 't' : fallback;
}
