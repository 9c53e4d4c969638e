/* tokenizer.json's normalizers. A new one is a function and a row in `kinds`. */
#include "core/tokenizers/sut-characters.h"
#include "core/tokenizers/sut-charsmap.h"
#include "core/tokenizers/sut-text-steps.h"

#include <string.h>

#define DROPPED ((gunichar) -1)

typedef struct _Step Step;
/* Appends what @text becomes to @out. */
typedef void (*ApplyFunc) (const Step *step, const GString *text, GString *out);

struct _Step
{
  ApplyFunc apply;            /* NULL for Replace, the only one that can fail */
  gunichar (*map) (gunichar); /* for apply_map() */
  GNormalizeMode form;        /* for apply_form() */
  const SutJson *node;
  const char *content; /* of Prepend and Replace */
  GRegex *pattern;
  SutCharsmap charsmap;
};

struct _SutNormalizer
{
  GArray *steps;
};

static void
apply_map (const Step *step, const GString *text, GString *out)
{
  for (const char *at = text->str; at < text->str + text->len; at = g_utf8_next_char (at))
    {
      gunichar c = step->map (g_utf8_get_char (at));

      if (c < 0x80)
        g_string_append_c (out, (char) c);
      else if (c != DROPPED)
        g_string_append_unichar (out, c);
    }
}

/* GLib stops at a NUL, which nothing combines with. */
static void
apply_form (const Step *step, const GString *text, GString *out)
{
  for (const char *at = text->str; at <= text->str + text->len; at += strlen (at) + 1)
    {
      g_autofree char *normal = g_str_is_ascii (at) ? NULL : g_utf8_normalize (at, -1, step->form);

      if (at > text->str)
        g_string_append_c (out, 0);
      g_string_append (out, normal != NULL ? normal : at);
    }
}

/* Each character alone, so a final sigma is not special. GLib maps only letters. */
static void
apply_lowercase (const Step *step, const GString *text, GString *out)
{
  for (const char *at = text->str; at < text->str + text->len; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (c < 0x80)
        g_string_append_c (out, g_ascii_tolower ((char) c));
      else if (c == 0x130)
        g_string_append (out, "i\u0307");
      else if (c >= 0x2160 && c <= 0x216F)
        g_string_append_unichar (out, c + 0x10);
      else if (c >= 0x24B6 && c <= 0x24CF)
        g_string_append_unichar (out, c + 26);
      else
        g_string_append_unichar (out, g_unichar_tolower (c));
    }
}

static void
apply_strip (const Step *step, const GString *text, GString *out)
{
  const char *start = text->str, *end = text->str + text->len;

  while (start < end && sut_character_is_space (g_utf8_get_char (start))
         && sut_text_step_get_flag (step->node, "strip_left", TRUE))
    start = g_utf8_next_char (start);
  while (start < end && sut_character_is_space (g_utf8_get_char (g_utf8_prev_char (end)))
         && sut_text_step_get_flag (step->node, "strip_right", TRUE))
    end = g_utf8_prev_char (end);
  g_string_append_len (out, start, end - start);
}

static void
apply_prepend (const Step *step, const GString *text, GString *out)
{
  g_string_append_len (g_string_append (out, step->content), text->str, (gssize) text->len);
}

static void
apply_precompiled (const Step *step, const GString *text, GString *out)
{
  sut_charsmap_apply_precompiled (&step->charsmap, text->str, text->len, out);
}

static void
apply_byte_level (const Step *step, const GString *text, GString *out)
{
  sut_byte_level_spell (out, text->str, text->len);
}

static void
space_ideographs (const Step *step, const GString *text, GString *out)
{
  for (const char *at = text->str; at < text->str + text->len; at = g_utf8_next_char (at))
    {
      gboolean is_ideograph = sut_character_is_ideograph (g_utf8_get_char (at));

      if (is_ideograph)
        g_string_append_c (out, ' ');
      g_string_append_len (out, at, g_utf8_next_char (at) - at);
      if (is_ideograph)
        g_string_append_c (out, ' ');
    }
}

static gunichar
drop_marks (gunichar c)
{
  return g_unichar_ismark (c) ? DROPPED : c;
}

static gunichar
drop_nonspacing_marks (gunichar c)
{
  return g_unichar_type (c) == G_UNICODE_NON_SPACING_MARK ? DROPPED : c;
}

static gunichar
clean_for_bert (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);

  if (c == '\t' || c == '\n' || c == '\r')
    return ' ';
  if (c == 0xFFFD || type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_PRIVATE_USE)
    return DROPPED;
  return sut_character_is_space (c) ? ' ' : c;
}

static gunichar
clean_for_nmt (gunichar c)
{
  if (c == '\t' || c == '\n' || c == '\f' || c == '\r' || c == 0x1680 || (c >= 0x200B && c <= 0x200F)
      || c == 0x2028 || c == 0x2029 || c == 0x2581 || c == 0xFEFF || c == 0xFFFD)
    return ' ';
  return (c > 0 && c < ' ') || c == 0x7F || c == 0x8F || c == 0x9F ? DROPPED : c;
}

static const struct
{
  const char *type;
  Step step;
  const char *content_key; /* nullable */
} kinds[] = {
  { "NFC", { apply_form, .form = G_NORMALIZE_NFC } },
  { "NFD", { apply_form, .form = G_NORMALIZE_NFD } },
  { "NFKC", { apply_form, .form = G_NORMALIZE_NFKC } },
  { "NFKD", { apply_form, .form = G_NORMALIZE_NFKD } },
  { "Lowercase", { apply_lowercase } },
  { "Strip", { apply_strip } },
  { "StripAccents", { apply_map, drop_marks } },
  { "Nmt", { apply_map, clean_for_nmt } },
  { "ByteLevel", { apply_byte_level } },
  { "Precompiled", { apply_precompiled } },
  { "Prepend", { apply_prepend }, "prepend" },
  { "Replace", { NULL }, "content" },
};

static void
add_bert_steps (GArray *steps, const SutJson *node)
{
  gboolean lowercases = sut_text_step_get_flag (node, "lowercase", TRUE);
  gboolean strips_accents = sut_text_step_get_flag (node, "strip_accents", lowercases);
  const struct
  {
    gboolean is_wanted;
    Step step;
  } parts[] = {
    { sut_text_step_get_flag (node, "clean_text", TRUE), { apply_map, clean_for_bert } },
    { sut_text_step_get_flag (node, "handle_chinese_chars", TRUE), { space_ideographs } },
    { strips_accents, { apply_form, .form = G_NORMALIZE_NFD } },
    { strips_accents, { apply_map, drop_nonspacing_marks } },
    { lowercases, { apply_lowercase } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i].is_wanted)
      g_array_append_vals (steps, &parts[i].step, 1);
}

static gboolean
read_charsmap (Step *step, const char *name, GError **error)
{
  const char *base64 = sut_json_string (sut_json_member (step->node, "precompiled_charsmap"));
  gsize size = 0;
  g_autofree guint8 *data = base64 != NULL ? g_base64_decode (base64, &size) : NULL;

  return sut_charsmap_init (&step->charsmap, data, size, name, error);
}

static gboolean
add_step (GArray *steps, const SutJson *node, const char *name, GError **error)
{
  gsize i = 0;
  Step step;

  while (i < G_N_ELEMENTS (kinds) && !g_str_equal (kinds[i].type, sut_text_step_get_type (node)))
    i++;
  if (i == G_N_ELEMENTS (kinds))
    return sut_text_step_fail_unknown (node, name, error);

  step = kinds[i].step;
  step.node = node;
  if (kinds[i].content_key != NULL
      && (step.content = sut_json_string (sut_json_member (node, kinds[i].content_key))) == NULL)
    return sut_text_step_fail_unknown (node, name, error);
  if (step.apply == NULL && (step.pattern = sut_text_step_compile (node, name, error)) == NULL)
    return FALSE;
  if (step.apply == apply_precompiled && !read_charsmap (&step, name, error))
    return FALSE;
  g_array_append_val (steps, step);
  return TRUE;
}

static void
clear_step (gpointer data)
{
  Step *step = data;

  g_clear_pointer (&step->pattern, g_regex_unref);
  sut_charsmap_clear (&step->charsmap);
}

SutNormalizer *
sut_normalizer_new (const SutJson *node, const char *name, GError **error)
{
  g_autoptr (GPtrArray) nodes = sut_text_steps_list (node, "normalizers", name, error);
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (Step));
  SutNormalizer *self;

  if (nodes == NULL)
    return NULL;
  g_array_set_clear_func (steps, clear_step);
  for (guint i = 0; i < nodes->len; i++)
    if (g_str_equal (sut_text_step_get_type (nodes->pdata[i]), "BertNormalizer"))
      add_bert_steps (steps, nodes->pdata[i]);
    else if (!add_step (steps, nodes->pdata[i], name, error))
      return NULL;

  self = g_new0 (SutNormalizer, 1);
  self->steps = g_steal_pointer (&steps);
  return self;
}

void
sut_normalizer_free (SutNormalizer *self)
{
  g_array_unref (self->steps);
  g_free (self);
}

typedef struct
{
  const char *text, *content;
  GString *out;
} Replacing;

static void
replace_span (gsize start, gsize end, gboolean is_match, gpointer data)
{
  Replacing *self = data;

  if (sut_text_step_is_runaway (self->out))
    return;
  if (is_match)
    g_string_append (self->out, self->content);
  else
    g_string_append_len (self->out, self->text + start, (gssize) (end - start));
}

gboolean
sut_normalizer_apply (const SutNormalizer *self, GString *text, GError **error)
{
  for (guint i = 0; i < self->steps->len && text->len > 0; i++)
    {
      const Step *step = &g_array_index (self->steps, Step, i);
      g_autoptr (GString) out = g_string_sized_new (text->len);

      if (step->apply != NULL)
        step->apply (step, text, out);
      else if (!sut_text_step_search (step->pattern, text->str, text->len, replace_span,
                                      &(Replacing){ text->str, step->content, out }, error))
        return FALSE;
      if (sut_text_step_is_runaway (out))
        return sut_text_step_fail_too_long (error);
      g_string_append_len (g_string_truncate (text, 0), out->str, (gssize) out->len);
    }
  return TRUE;
}
