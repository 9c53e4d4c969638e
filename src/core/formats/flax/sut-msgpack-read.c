/* msgpack-c wants a whole value in memory, and Flax's root value is the whole model. So the headers of
 * containers and of arrays' bytes are followed here, through a small window, and msgpack-c reads the rest. */
#include "config.h"

#include "core/formats/flax/sut-msgpack.h"

#include "core/io/sut-tally.h"
#include "core/tensor/sut-strided.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <msgpack.h>

#define WINDOW_SIZE (2 * SUT_KIB)
#define LONGEST_HEADER 9

typedef enum
{
  TOKEN_NUMBER, /* also nil and the booleans */
  TOKEN_STRING,
  TOKEN_BYTES,
  TOKEN_EXT,
  TOKEN_LIST,
  TOKEN_MAP,
} TokenType;

typedef struct
{
  TokenType type;
  gint64 header; /* its bytes; all of a number */
  gint64 length; /* the bytes or the children that follow */
  int ext_type;
} Token;

typedef struct
{
  SutFile *file;
  gint64 size;
  SutJob *job;
  msgpack_zone zone;
  GByteArray *window;
  gint64 window_start;
  gint64 position;
  gint64 loaded; /* bytes of structure */
  gint64 nodes;
  SutTally tally;
} Reader;

/* @data has LONGEST_HEADER bytes. */
static inline Token
parse_token (const guint8 *data)
{
  /* From 0xc4 on: the type, the width of the length, and the fixed size that follows it. */
  static const struct
  {
    guint8 type, width, fixed;
  } wide[] = {
    { TOKEN_BYTES, 1 },     { TOKEN_BYTES, 2 },     { TOKEN_BYTES, 4 },     { TOKEN_EXT, 1 },
    { TOKEN_EXT, 2 },       { TOKEN_EXT, 4 },       { TOKEN_NUMBER, 0, 4 }, { TOKEN_NUMBER, 0, 8 },
    { TOKEN_NUMBER, 0, 1 }, { TOKEN_NUMBER, 0, 2 }, { TOKEN_NUMBER, 0, 4 }, { TOKEN_NUMBER, 0, 8 },
    { TOKEN_NUMBER, 0, 1 }, { TOKEN_NUMBER, 0, 2 }, { TOKEN_NUMBER, 0, 4 }, { TOKEN_NUMBER, 0, 8 },
    { TOKEN_EXT, 0, 1 },    { TOKEN_EXT, 0, 2 },    { TOKEN_EXT, 0, 4 },    { TOKEN_EXT, 0, 8 },
    { TOKEN_EXT, 0, 16 },   { TOKEN_STRING, 1 },    { TOKEN_STRING, 2 },    { TOKEN_STRING, 4 },
    { TOKEN_LIST, 2 },      { TOKEN_LIST, 4 },      { TOKEN_MAP, 2 },       { TOKEN_MAP, 4 },
  };
  guint8 first = data[0];

  if (first >= 0x80 && first < 0xa0)
    return (Token){ first < 0x90 ? TOKEN_MAP : TOKEN_LIST, 1, first & 0x0f };
  if (first >= 0xa0 && first < 0xc0)
    return (Token){ TOKEN_STRING, 1, first & 0x1f };
  if (first < 0xc4 || first >= 0xe0)
    return (Token){ TOKEN_NUMBER, 1 };

  Token token = { wide[first - 0xc4].type, 1, wide[first - 0xc4].fixed };

  if (token.type == TOKEN_NUMBER)
    return (Token){ TOKEN_NUMBER, 1 + token.length };
  for (int i = 0; i < wide[first - 0xc4].width; i++)
    token.length = token.length << 8 | data[token.header++];
  if (token.type == TOKEN_EXT)
    token.ext_type = data[token.header++];
  return token;
}

/* Whether the @size bytes that a probe sees can begin a key of @length. They may end inside a character. */
static gboolean
starts_a_key (const guint8 *text, gint64 size, gint64 length)
{
  const char *end;

  return g_utf8_validate_len ((const char *) text, MIN (size, length), &end)
         || (length > size
             && g_utf8_get_char_validated (end, (const char *) text + size - end) == (gunichar) -2
             && *end != 0);
}

gboolean
sut_msgpack_probe (const guint8 *head, gsize size)
{
  guint8 data[SUT_PROBE_SIZE + 2 * LONGEST_HEADER] = { 0 };
  const guint8 *cursor = memcpy (data, head, MIN (size, SUT_PROBE_SIZE));
  Token token = parse_token (cursor);

  if (token.type == TOKEN_MAP && token.length == 0)
    return size == 1;
  for (int depth = 0; depth < 8 && token.type == TOKEN_LIST && token.length > 0; depth++)
    token = parse_token (cursor += token.header);
  cursor += token.header;
  if (token.type == TOKEN_EXT)
    return (token.ext_type == SUT_MSGPACK_EXT_ARRAY || token.ext_type == SUT_MSGPACK_EXT_SCALAR)
           && *cursor == 0x93;
  if (token.type != TOKEN_MAP || token.length == 0)
    return FALSE;

  token = parse_token (cursor);
  cursor += token.header;
  return token.type == TOKEN_STRING && starts_a_key (cursor, data + SUT_PROBE_SIZE - cursor, token.length);
}

gboolean
sut_msgpack_probe_path (const char *path)
{
  g_autoptr (SutFile) file = sut_file_open (path, NULL);
  guint8 head[SUT_PROBE_SIZE];
  gint64 size = file != NULL ? MIN (sut_file_get_size (file), SUT_PROBE_SIZE) : 0;

  return size > 0 && sut_file_read (file, 0, head, size, NULL) && sut_msgpack_probe (head, size);
}

static gboolean
fail_damaged (Reader *self, const char *reason, GError **error)
{
  g_autofree char *position = g_strdup_printf ("%" G_GINT64_FORMAT, self->position);

  /* Translators: the last %s is a whole sentence that gives the cause. */
  return sut_fail (error, SUT_ERROR_DAMAGED,
                   _ ("%s is not valid Flax msgpack near byte %s. %s Copy or download it again."),
                   sut_file_get_path (self->file), position, reason);
}

static gboolean
check_limit (Reader *self, SutLimit limit, gint64 amount, GError **error)
{
  return sut_check_limit (limit, amount, self->tally.name, error);
}

static gboolean
check_left (Reader *self, gint64 size, GError **error)
{
  return size <= self->size - self->position
         || sut_fail (error, SUT_ERROR_TRUNCATED, _ ("%s ends too early. Copy or download it again."),
                      sut_file_get_path (self->file));
}

/* Returns: the next @size bytes, which are zeros past the end of the file. */
static const guint8 *
peek (Reader *self, gint64 size, GError **error)
{
  if (self->position < self->window_start || self->position + size > self->window_start + self->window->len)
    {
      gint64 wanted = MAX (size, WINDOW_SIZE);
      gint64 present = MIN (wanted, self->size - self->position);

      g_byte_array_set_size (self->window, wanted);
      memset (self->window->data + present, 0, wanted - present);
      self->window_start = self->position;
      if (!sut_job_check (self->job, error)
          || !sut_file_read (self->file, self->position, self->window->data, present, error))
        return NULL;
    }
  return self->window->data + (self->position - self->window_start);
}

/* Reads the next header, without moving on. Every child takes a byte at least, so counts are bounded too. */
static inline gboolean
peek_token (Reader *self, Token *token, GError **error)
{
  const guint8 *data = peek (self, LONGEST_HEADER, error);

  if (data == NULL)
    return FALSE;
  *token = parse_token (data);
  return check_left (self, token->header + token->length, error);
}

static gboolean
is_container (const Token *token)
{
  return token->type == TOKEN_LIST || token->type == TOKEN_MAP;
}

/* Steps over a key, and adds its length to @key_length. @is_listed is cleared for the parts of a T5X spec,
 * which become one tensor. */
static gboolean
survey_key (Reader *self, gint64 *key_length, gboolean *is_listed, GError **error)
{
  const guint8 *data;
  Token token;

  if (!peek_token (self, &token, error))
    return FALSE;
  if (token.type != TOKEN_STRING && token.type != TOKEN_NUMBER)
    return fail_damaged (self, _ ("A key is not text."), error);
  self->position += token.header;
  self->loaded += token.length;
  if (!check_limit (self, SUT_LIMIT_KEY_LENGTH, token.length, error)
      || (data = peek (self, token.length, error)) == NULL)
    return FALSE;
  if ((token.length == 7 && memcmp (data, "kvstore", 7) == 0)
      || (token.length == 8 && memcmp (data, "metadata", 8) == 0))
    *is_listed = FALSE;
  self->position += token.length;
  *key_length += token.length;
  return TRUE;
}

/* Steps over a value and checks it against the limits. A byte of the file can become hundreds in memory, so
 * this comes before anything is built. */
static gboolean
survey (Reader *self, guint depth, gint64 key_length, gboolean is_listed, GError **error)
{
  Token token;

  if (!peek_token (self, &token, error)
      || (is_listed && !sut_tally_add (&self->tally, depth, key_length, error)))
    return FALSE;
  self->position += token.header;
  if (!is_container (&token))
    {
      self->position += token.length;
      return token.length == 0 || token.type == TOKEN_EXT
             || check_limit (self, SUT_LIMIT_INDEX_SIZE, self->loaded += token.length, error);
    }
  if (!check_limit (self, SUT_LIMIT_ENTRIES, token.length, error)
      || !check_limit (self, SUT_LIMIT_NODES, self->nodes += token.length, error)
      || !check_limit (self, SUT_LIMIT_NESTING, depth + 1 + (token.length > 0), error))
    return FALSE;
  for (gint64 i = 0; i < token.length; i++)
    {
      gint64 length = key_length + (depth > 0);
      gboolean is_child_listed = is_listed;

      if ((token.type == TOKEN_MAP && !survey_key (self, &length, &is_child_listed, error))
          || !survey (self, depth + 1, length, is_child_listed, error))
        return FALSE;
    }
  return TRUE;
}

static SutValue *
value_of (const msgpack_object *object)
{
  char digits[24];

  switch (object->type)
    {
    case MSGPACK_OBJECT_BOOLEAN:
      return sut_value_new_bool (object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
      if (object->via.u64 <= G_MAXINT64)
        return sut_value_new_int (object->via.u64);
      g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, object->via.u64);
      return sut_value_new_text (SUT_VALUE_BIG_INT, digits, -1);
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
      return sut_value_new_int (object->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
      return sut_value_new_float (object->via.f64);
    case MSGPACK_OBJECT_STR:
      return sut_value_new_text (SUT_VALUE_STRING, object->via.str.ptr, object->via.str.size);
    case MSGPACK_OBJECT_BIN:
      return sut_value_new_text (SUT_VALUE_BYTES, object->via.bin.ptr, object->via.bin.size);
    default:
      return sut_value_new (SUT_VALUE_NULL);
    }
}

static SutValue *
read_plain (Reader *self, const Token *token, GError **error)
{
  gint64 size = token->header + token->length;
  const guint8 *data;
  msgpack_object object;
  size_t used = 0;

  if ((data = peek (self, size, error)) == NULL)
    return NULL;
  if (msgpack_unpack ((const char *) data, size, &used, &self->zone, &object) != MSGPACK_UNPACK_SUCCESS)
    {
      fail_damaged (self, _ ("A value has an unknown type."), error);
      return NULL;
    }
  self->position += size;
  return value_of (&object);
}

static SutMsgpack *read_node (Reader *self, GError **error);

static gboolean
read_key (Reader *self, SutLevel *level, GError **error)
{
  g_autoptr (SutValue) key = NULL;
  Token token;

  if (!peek_token (self, &token, error))
    return FALSE;
  if (token.type == TOKEN_NUMBER || (token.type == TOKEN_STRING && token.length <= SUT_MAX_KEY_LENGTH))
    if ((key = read_plain (self, &token, error)) == NULL)
      return FALSE;

  if (key != NULL && key->kind == SUT_VALUE_INT)
    *level = (SutLevel){ SUT_LEVEL_INTEGER, g_strdup_printf ("%" G_GINT64_FORMAT, key->integer) };
  else if (key != NULL && key->kind == SUT_VALUE_STRING && strlen (key->text) == key->length)
    *level = (SutLevel){ SUT_LEVEL_NAME, g_strdup (key->text) };
  else
    return fail_damaged (self, _ ("A key is not text."), error);
  return TRUE;
}

static gboolean
read_children (Reader *self, SutMsgpack *node, const Token *token, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  node->children = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_msgpack_free);
  for (gint64 i = 0; i < token->length; i++)
    {
      SutLevel level = { SUT_LEVEL_INDEX };
      SutMsgpack *child;

      if (token->type == TOKEN_LIST)
        level.name = g_strdup_printf ("%" G_GINT64_FORMAT, i);
      else if (!read_key (self, &level, error))
        return FALSE;
      if ((child = read_node (self, error)) == NULL)
        {
          g_free ((char *) level.name);
          return FALSE;
        }
      child->level = level;
      g_ptr_array_add (node->children, child);
      if (token->type == TOKEN_MAP && !g_hash_table_add (names, (char *) level.name))
        return fail_damaged (self, _ ("A map has the same key twice."), error);
    }
  return TRUE;
}

/* Flax cuts an array above 1 GiB into flat runs. This makes @node the tensor that they are. */
static gboolean
join_chunks (Reader *self, SutMsgpack *node, GError **error)
{
  const SutMsgpack *chunks = sut_msgpack_member (node, "chunks");
  guint n_runs = chunks != NULL && chunks->children != NULL ? chunks->children->len : 0;
  g_autofree SutTensor **runs = g_new0 (SutTensor *, n_runs);
  gint64 shape[SUT_MAX_RANK], count = 0;
  int rank = 0;
  gboolean ok = n_runs > 0 && sut_msgpack_shape (sut_msgpack_member (node, "shape"), &rank, shape)
                && sut_shape_count (rank, shape, &count);

  for (guint i = 0; ok && i < n_runs; i++)
    {
      const SutMsgpack *first = g_ptr_array_index (chunks->children, 0);
      const SutMsgpack *run = g_ptr_array_index (chunks->children, i);
      guint64 place;

      ok = run->tensor != NULL && run->tensor->rank == 1 && run->tensor->encoding == NULL
           && run->tensor->dtype == first->tensor->dtype
           && g_ascii_string_to_unsigned (run->level.name, 10, 0, n_runs - 1, &place, NULL)
           && runs[place] == NULL;
      if (ok)
        {
          runs[place] = run->tensor;
          count -= run->tensor->count;
        }
    }
  if (!ok || count != 0)
    return fail_damaged (self, _ ("The parts of a split array do not add up to its shape."), error);

  g_autoptr (SutTensor) flat = sut_tensor_concat (runs, n_runs, 0);

  node->tensor = sut_tensor_reshape (flat, rank, shape);
  g_clear_pointer (&node->children, g_ptr_array_unref);
  return TRUE;
}

/* Reads a shape, a dtype's name or a pair of numbers. The survey does not look inside an extension, so this
 * takes nothing larger. */
static SutMsgpack *
read_part (Reader *self, GError **error)
{
  gint64 start = self->position, count = 1;
  Token token;

  for (gint64 i = 0; i < count; i++)
    {
      if (!peek_token (self, &token, error))
        return NULL;
      if (i == 0 && is_container (&token))
        {
          if (!check_limit (self, SUT_LIMIT_RANK, token.length, error))
            return NULL;
          count += token.length * (token.type == TOKEN_MAP ? 2 : 1);
        }
      else if (token.type > TOKEN_BYTES || token.length > WINDOW_SIZE)
        {
          fail_damaged (self, _ ("A value has an unknown type."), error);
          return NULL;
        }
      self->position += token.header + (is_container (&token) ? 0 : token.length);
    }
  self->position = start;
  return read_node (self, error);
}

/* The payload is [shape, dtype name, bytes]. */
static gboolean
read_array (Reader *self, SutMsgpack *node, GError **error)
{
  g_autoptr (SutMsgpack) sizes = NULL;
  g_autoptr (SutMsgpack) type = NULL;
  gint64 shape[SUT_MAX_RANK], count;
  SutDtype dtype;
  Token token;
  int rank;

  if (!peek_token (self, &token, error))
    return FALSE;
  if (token.type != TOKEN_LIST || token.length != 3)
    return fail_damaged (self, _ ("An array lacks its shape or its dtype."), error);
  self->position += token.header;
  if ((sizes = read_part (self, error)) == NULL || (type = read_part (self, error)) == NULL
      || !peek_token (self, &token, error))
    return FALSE;
  if (!sut_msgpack_shape (sizes, &rank, shape) || !sut_shape_count (rank, shape, &count)
      || sut_msgpack_string (type) == NULL || token.type != TOKEN_BYTES)
    return fail_damaged (self, _ ("An array lacks its shape or its dtype."), error);

  g_autoptr (SutSource) data =
      sut_source_new_for_file (self->file, self->position + token.header, token.length);

  if (!sut_dtype_from_name (sut_msgpack_string (type), &dtype))
    node->tensor = sut_tensor_new_opaque (sut_msgpack_string (type), rank, shape, data);
  else if (token.length == count * sut_dtype_size (dtype))
    node->tensor = sut_tensor_new_strided (data, 0, dtype, rank, shape, NULL);
  if (node->tensor == NULL)
    return fail_damaged (self, _ ("An array’s bytes do not fit its shape."), error);
  self->position += token.header + token.length;
  return TRUE;
}

static gboolean
read_complex (Reader *self, SutMsgpack *node, GError **error)
{
  g_autoptr (SutMsgpack) pair = read_part (self, error);
  const SutMsgpack *real = sut_msgpack_member (pair, "0"), *imaginary = sut_msgpack_member (pair, "1");

  if (pair == NULL)
    return FALSE;
  if (real == NULL || real->value == NULL || imaginary == NULL || imaginary->value == NULL)
    return fail_damaged (self, _ ("A value has an unknown type."), error);
  node->value = sut_value_new_complex (real->value->real, imaginary->value->real);
  return TRUE;
}

static gboolean
read_ext (Reader *self, SutMsgpack *node, const Token *token, GError **error)
{
  gint64 end = self->position + token->length;

  node->is_scalar = token->ext_type == SUT_MSGPACK_EXT_SCALAR;
  if (token->ext_type == SUT_MSGPACK_EXT_ARRAY || node->is_scalar)
    {
      if (!read_array (self, node, error))
        return FALSE;
    }
  else if (token->ext_type == SUT_MSGPACK_EXT_COMPLEX)
    {
      if (!read_complex (self, node, error))
        return FALSE;
    }
  else
    {
      g_autofree char *text = g_strdup_printf ("ExtType(%d)", token->ext_type);

      node->value = sut_value_new_text (SUT_VALUE_OBJECT, text, -1);
      self->position = end;
    }
  return self->position == end || fail_damaged (self, _ ("A value has the wrong length."), error);
}

static gboolean
read_content (Reader *self, SutMsgpack *node, GError **error)
{
  Token token;

  if (!peek_token (self, &token, error))
    return FALSE;
  if (token.type == TOKEN_NUMBER || token.type == TOKEN_STRING || token.type == TOKEN_BYTES)
    return (node->value = read_plain (self, &token, error)) != NULL;

  self->position += token.header;
  if (token.type == TOKEN_EXT)
    return read_ext (self, node, &token, error);
  if (token.length == 0)
    {
      node->value = sut_value_new (token.type == TOKEN_MAP ? SUT_VALUE_EMPTY_MAP : SUT_VALUE_EMPTY_LIST);
      return TRUE;
    }
  return read_children (self, node, &token, error)
         && (sut_msgpack_member (node, SUT_MSGPACK_CHUNKED_KEY) == NULL || join_chunks (self, node, error));
}

static SutMsgpack *
read_node (Reader *self, GError **error)
{
  g_autoptr (SutMsgpack) node = g_new0 (SutMsgpack, 1);

  node->start = self->position;
  if (!read_content (self, node, error))
    return NULL;
  node->end = self->position;
  return g_steal_pointer (&node);
}

SutMsgpack *
sut_msgpack_read (SutFile *file, SutJob *job, GError **error)
{
  g_autoptr (GByteArray) window = g_byte_array_new ();
  Reader reader = { .file = file,
                    .size = sut_file_get_size (file),
                    .job = job,
                    .window = window,
                    .tally.name = sut_file_get_path (file) };
  g_autoptr (SutMsgpack) root = NULL;

  if (!survey (&reader, 0, 0, TRUE, error))
    return NULL;
  reader.position = 0;
  if (!msgpack_zone_init (&reader.zone, MSGPACK_ZONE_CHUNK_SIZE))
    g_error ("Out of memory");
  root = read_node (&reader, error);
  msgpack_zone_destroy (&reader.zone);

  if (root != NULL && reader.position < reader.size)
    {
      fail_damaged (&reader, _ ("More bytes follow the end of the tree."), error);
      return NULL;
    }
  return g_steal_pointer (&root);
}
