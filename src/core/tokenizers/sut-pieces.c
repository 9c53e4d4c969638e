#include "core/tokenizers/sut-pieces.h"

#include "core/io/sut-json-writer.h"
#include "core/io/sut-text.h"

#include <string.h>

#define MIN_SLOTS 16
#define BATCH_SIZE 32
#define MAX_SENTINEL_DIGITS 5

typedef struct
{
  guint32 hash;
  guint32 id; /* plus one, and 0 in a free slot */
} Slot;

struct _SutPieces
{
  SutPiece *by_id;
  gint64 count, room;
  /* By text, with linear probing, and at most half full. Filling a GHashTable took most of the time that a
   * large vocabulary needs to open. */
  Slot *slots;
  gsize n_slots;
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
  SutPieces *self = g_atomic_rc_box_new0 (SutPieces);

  self->texts = g_string_chunk_new (1 << 16);
  sut_pieces_reserve (self, MIN_SLOTS / 2);
  return self;
}

SutPieces *
sut_pieces_ref (SutPieces *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_pieces (gpointer data)
{
  SutPieces *self = data;

  g_free (self->by_id);
  g_free (self->slots);
  g_string_chunk_free (self->texts);
}

void
sut_pieces_unref (SutPieces *self)
{
  g_atomic_rc_box_release_full (self, clear_pieces);
}

static void
resize_slots (SutPieces *self, gsize n_slots)
{
  Slot *slots = g_new0 (Slot, n_slots);

  for (gsize i = 0; i < self->n_slots; i++)
    if (self->slots[i].id != 0)
      {
        gsize at = self->slots[i].hash & (n_slots - 1);

        while (slots[at].id != 0)
          at = (at + 1) & (n_slots - 1);
        slots[at] = self->slots[i];
      }
  g_free (self->slots);
  self->slots = slots;
  self->n_slots = n_slots;
}

void
sut_pieces_reserve (SutPieces *self, gint64 count)
{
  gsize n_slots = MIN_SLOTS;

  if (count <= self->room)
    return;
  while (n_slots / 2 < (gsize) count)
    n_slots *= 2;
  self->room = (gint64) n_slots / 2;
  self->by_id = g_renew (SutPiece, self->by_id, self->room);
  resize_slots (self, n_slots);
}

static guint32
hash_text (const char *text, gsize length)
{
  const guint64 odd = G_GUINT64_CONSTANT (0x9E3779B97F4A7C15);
  guint64 hash = length, word = 0;

  for (; length >= sizeof word; text += sizeof word, length -= sizeof word)
    {
      memcpy (&word, text, sizeof word);
      hash = (hash ^ word) * odd;
      hash ^= hash >> 32;
    }
  for (word = 0; length > 0; length--)
    word = word << 8 | (guchar) *text++;
  hash = (hash ^ word) * odd;
  return (guint32) (((hash ^ hash >> 32) * odd) >> 32);
}

/* Returns: the slot that has @text, which holds no NUL, or the free one that would. */
static Slot *
find_slot (const SutPieces *self, const char *text, gsize length, guint32 hash)
{
  for (gsize at = hash;; at++)
    {
      Slot *slot = &self->slots[at & (self->n_slots - 1)];
      const char *stored;

      if (slot->id == 0)
        return slot;
      if (slot->hash != hash)
        continue;
      stored = self->by_id[slot->id - 1].text;
      if (strncmp (stored, text, length) == 0 && stored[length] == 0)
        return slot;
    }
}

/* Returns: (transfer full) (nullable): @text with its NULs spelt out, if it has any. */
static GString *
spell_nuls (const char *text, gsize length)
{
  GString *spelt = memchr (text, 0, length) != NULL ? g_string_new (NULL) : NULL;

  for (gsize i = 0; spelt != NULL && i < length; i++)
    if (text[i] == 0)
      g_string_append (spelt, SUT_SPELT_NUL);
    else
      g_string_append_c (spelt, text[i]);
  return spelt;
}

gboolean
sut_pieces_put (SutPieces *self, gint64 id, const SutPiece *piece, gssize length)
{
  g_autoptr (GString) spelt = length > 0 ? spell_nuls (piece->text, length) : NULL;
  SutPiece copy = *piece;
  gsize size = length >= 0 ? (gsize) length : strlen (piece->text);
  gboolean is_new;
  guint32 hash;
  Slot *slot;

  if (spelt != NULL)
    size = spelt->len;
  copy.text =
      g_string_chunk_insert_len (self->texts, spelt != NULL ? spelt->str : piece->text, (gssize) size);
  sut_pieces_reserve (self, id + 1);
  for (; self->count <= id; self->count++)
    self->by_id[self->count] = (SutPiece){ NULL };

  hash = hash_text (copy.text, size);
  slot = find_slot (self, copy.text, size, hash);
  is_new = slot->id == 0;
  *slot = (Slot){ hash, id + 1 };
  self->by_id[id] = copy;
  return is_new;
}

gboolean
sut_pieces_append (SutPieces *self, const SutPiece *piece, gssize length)
{
  return sut_pieces_put (self, self->count, piece, length);
}

void
sut_pieces_stage (SutPieces *self, const SutPiece *piece, gsize length)
{
  sut_pieces_reserve (self, self->count + 1);
  self->by_id[self->count] = *piece;
  self->by_id[self->count++].text = g_string_chunk_insert_len (self->texts, piece->text, (gssize) length);
}

/* Nearly every slot is a cache miss, so a batch of them is asked for at once. */
gboolean
sut_pieces_index_staged (SutPieces *self)
{
  for (gint64 first = 0; first < self->count; first += BATCH_SIZE)
    {
      gint64 count = MIN (BATCH_SIZE, self->count - first);
      gsize lengths[BATCH_SIZE];
      guint32 hashes[BATCH_SIZE];

      for (gint64 i = 0; i < count; i++)
        {
          lengths[i] = strlen (self->by_id[first + i].text);
          hashes[i] = hash_text (self->by_id[first + i].text, lengths[i]);
          __builtin_prefetch (&self->slots[hashes[i] & (self->n_slots - 1)], 1);
        }
      for (gint64 i = 0; i < count; i++)
        {
          Slot *slot = find_slot (self, self->by_id[first + i].text, lengths[i], hashes[i]);

          if (slot->id != 0)
            return FALSE;
          *slot = (Slot){ hashes[i], first + i + 1 };
        }
    }
  return TRUE;
}

void
sut_pieces_set_flags (SutPieces *self, gint64 id, SutPieceFlags flags)
{
  self->by_id[id].flags = flags;
}

void
sut_pieces_set_type (SutPieces *self, gint64 id, SutPieceType type)
{
  self->by_id[id].type = type;
}

gint64
sut_pieces_count (const SutPieces *self)
{
  return self->count;
}

const SutPiece *
sut_pieces_get (const SutPieces *self, gint64 id)
{
  return id >= 0 && id < self->count && self->by_id[id].text != NULL ? &self->by_id[id] : NULL;
}

static gint64
find_id (const SutPieces *self, const char *text, gsize length)
{
  return (gint64) find_slot (self, text, length, hash_text (text, length))->id - 1;
}

gint64
sut_pieces_find (const SutPieces *self, const char *text)
{
  return find_id (self, text, strlen (text));
}

gint64
sut_pieces_find_bytes (const SutPieces *self, const char *text, gsize length)
{
  g_autoptr (GString) spelt = spell_nuls (text, length);

  return spelt != NULL ? find_id (self, spelt->str, spelt->len) : find_id (self, text, length);
}

/* A look-up misses the cache three times: at the slot, the piece and its text. Each is asked for a batch
 * ahead of its use. */
static void
find_batch (const SutPieces *self, const SutPiece *wanted, gint64 count, gint64 *ids)
{
  gsize lengths[BATCH_SIZE];
  guint32 hashes[BATCH_SIZE];
  const SutPiece *likely[BATCH_SIZE];

  for (gint64 i = 0; i < count; i++)
    {
      lengths[i] = wanted[i].text != NULL ? strlen (wanted[i].text) : 0;
      hashes[i] = wanted[i].text != NULL ? hash_text (wanted[i].text, lengths[i]) : 0;
      __builtin_prefetch (&self->slots[hashes[i] & (self->n_slots - 1)]);
    }
  for (gint64 i = 0; i < count; i++)
    {
      gsize at = hashes[i] & (self->n_slots - 1);

      while (self->slots[at].id != 0 && self->slots[at].hash != hashes[i])
        at = (at + 1) & (self->n_slots - 1);
      likely[i] = self->slots[at].id != 0 ? &self->by_id[self->slots[at].id - 1] : &wanted[i];
      __builtin_prefetch (likely[i]);
    }
  for (gint64 i = 0; i < count; i++)
    __builtin_prefetch (likely[i]->text);
  for (gint64 i = 0; i < count; i++)
    ids[i] = wanted[i].text != NULL ? (gint64) find_slot (self, wanted[i].text, lengths[i], hashes[i])->id - 1
                                    : SUT_NO_ID;
}

gint64 *
sut_pieces_find_all (const SutPieces *self, const SutPieces *wanted)
{
  gint64 *ids = g_new (gint64, wanted->count);

  for (gint64 first = 0; first < wanted->count; first += BATCH_SIZE)
    find_batch (self, wanted->by_id + first, MIN (BATCH_SIZE, wanted->count - first), ids + first);
  return ids;
}

gint64
sut_pieces_find_type (const SutPieces *self, SutPieceType type)
{
  for (gint64 id = 0; id < self->count; id++)
    if (self->by_id[id].type == type)
      return id;
  return SUT_NO_ID;
}

int
sut_piece_get_byte (const SutPiece *self)
{
  const char *text = self->text;

  if (!g_str_has_prefix (text, "<0x") || !g_ascii_isxdigit (text[3]) || !g_ascii_isxdigit (text[4])
      || !g_str_equal (text + 5, ">"))
    return -1;
  return g_ascii_xdigit_value (text[3]) * 16 + g_ascii_xdigit_value (text[4]);
}

int
sut_piece_get_sentinel (const SutPiece *self)
{
  const char *text = self->text;
  gsize digits;

  if (text[0] == SUT_METASPACE[0] && text[1] == SUT_METASPACE[1] && text[2] == SUT_METASPACE[2])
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

  g_string_replace (text, SUT_SPELT_NUL, "\\x00", 0);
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
