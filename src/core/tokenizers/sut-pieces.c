#include "core/tokenizers/sut-pieces.h"

#include "core/io/sut-json-writer.h"
#include "core/io/sut-text.h"

#include <string.h>

#define SPELT_NUL "\xc0\x80"
#define MAX_SENTINEL_DIGITS 5

struct _SutPieces
{
  GArray *by_id;
  GHashTable *by_text; /* to the id plus one */
  GStringChunk *texts;
};

static const struct
{
  const char *key;
  SutPieceFlags flag;
} flag_keys[] = {
  { "single_word", SUT_PIECE_SINGLE_WORD }, { "lstrip", SUT_PIECE_LSTRIP },   { "rstrip", SUT_PIECE_RSTRIP },
  { "normalized", SUT_PIECE_NORMALIZED },   { "special", SUT_PIECE_SPECIAL },
};

SutPieces *
sut_pieces_new (void)
{
  SutPieces *self = g_new0 (SutPieces, 1);

  self->by_id = g_array_new (FALSE, TRUE, sizeof (SutPiece));
  self->by_text = g_hash_table_new (g_str_hash, g_str_equal);
  self->texts = g_string_chunk_new (1 << 16);
  return self;
}

void
sut_pieces_free (SutPieces *self)
{
  g_array_unref (self->by_id);
  g_hash_table_unref (self->by_text);
  g_string_chunk_free (self->texts);
  g_free (self);
}

static char *
store_text (SutPieces *self, const char *text, gssize length)
{
  g_autoptr (GString) spelt = NULL;

  if (length < 0 || memchr (text, 0, length) == NULL)
    return g_string_chunk_insert_len (self->texts, text, length);

  spelt = g_string_new (NULL);
  for (gssize i = 0; i < length; i++)
    if (text[i] == 0)
      g_string_append (spelt, SPELT_NUL);
    else
      g_string_append_c (spelt, text[i]);
  return g_string_chunk_insert (self->texts, spelt->str);
}

gboolean
sut_pieces_put (SutPieces *self, gint64 id, const SutPiece *piece, gssize length)
{
  SutPiece copy = *piece;
  char *text = store_text (self, piece->text, length);

  copy.text = text;
  if (id >= self->by_id->len)
    g_array_set_size (self->by_id, id + 1);
  g_array_index (self->by_id, SutPiece, id) = copy;
  return g_hash_table_insert (self->by_text, text, GUINT_TO_POINTER (id + 1));
}

gboolean
sut_pieces_append (SutPieces *self, const SutPiece *piece, gssize length)
{
  return sut_pieces_put (self, self->by_id->len, piece, length);
}

void
sut_pieces_set_flags (SutPieces *self, gint64 id, SutPieceFlags flags)
{
  g_array_index (self->by_id, SutPiece, id).flags = flags;
}

gint64
sut_pieces_count (const SutPieces *self)
{
  return self->by_id->len;
}

const SutPiece *
sut_pieces_get (const SutPieces *self, gint64 id)
{
  const SutPiece *piece =
      id >= 0 && id < self->by_id->len ? &g_array_index (self->by_id, SutPiece, id) : NULL;

  return piece != NULL && piece->text != NULL ? piece : NULL;
}

gint64
sut_pieces_find (const SutPieces *self, const char *text)
{
  return (gint64) GPOINTER_TO_UINT (g_hash_table_lookup (self->by_text, text)) - 1;
}

gint64
sut_pieces_find_type (const SutPieces *self, SutPieceType type)
{
  for (guint id = 0; id < self->by_id->len; id++)
    if (g_array_index (self->by_id, SutPiece, id).type == type)
      return id;
  return SUT_NO_ID;
}

int
sut_piece_get_sentinel (const SutPiece *self)
{
  const char *text = self->text;
  gsize digits;

  if (g_str_has_prefix (text, SUT_METASPACE))
    text += strlen (SUT_METASPACE);
  if (text[0] != '<' || !g_str_has_prefix (text, "<extra_id_"))
    return -1;

  text += strlen ("<extra_id_");
  digits = strspn (text, "0123456789");
  if (digits == 0 || digits > MAX_SENTINEL_DIGITS || !g_str_equal (text + digits, ">"))
    return -1;
  return (int) g_ascii_strtoll (text, NULL, 10);
}

char *
sut_piece_dup_visible_text (const SutPiece *self)
{
  g_autoptr (GString) text = g_string_new (self->text);
  g_autofree char *printable = NULL;
  GString *visible = g_string_new (NULL);

  g_string_replace (text, SPELT_NUL, "\\x00", 0);
  printable = sut_text_printable (text->str);
  for (const char *at = printable; *at != 0; at = g_utf8_next_char (at))
    {
      gunichar character = g_utf8_get_char (at);

      if (character == ' ')
        g_string_append (visible, "␣");
      else if (g_unichar_isspace (character) || g_unichar_type (character) == G_UNICODE_FORMAT)
        g_string_append_printf (visible, "\\u%04x", character);
      else
        g_string_append_unichar (visible, character);
    }
  return g_string_free (visible, FALSE);
}

SutPieceFlags
sut_piece_flags_from_json (const SutJson *token)
{
  SutPieceFlags flags = SUT_PIECE_LISTED;

  for (gsize i = 0; i < G_N_ELEMENTS (flag_keys); i++)
    if (sut_json_bool (sut_json_member (token, flag_keys[i].key), FALSE))
      flags |= flag_keys[i].flag;
  return flags;
}

char *
sut_piece_to_json (const SutPiece *self, gint64 id)
{
  GString *json = g_string_new ("{");

  if (id != SUT_NO_ID)
    g_string_append_printf (json, "\"id\": %" G_GINT64_FORMAT ", ", id);
  g_string_append (json, "\"content\": ");
  sut_json_append_string (json, self->text, -1);
  for (gsize i = 0; i < G_N_ELEMENTS (flag_keys); i++)
    g_string_append_printf (json, ", \"%s\": %s", flag_keys[i].key,
                            self->flags & flag_keys[i].flag ? "true" : "false");
  g_string_append_c (json, '}');
  return g_string_free (json, FALSE);
}
