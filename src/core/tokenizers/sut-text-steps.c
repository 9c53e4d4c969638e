#include "config.h"

#include "core/tokenizers/sut-text-steps.h"

#include <glib/gi18n-lib.h>

const char *
sut_text_step_get_type (const SutJson *step)
{
  const char *type = sut_json_string (sut_json_member (step, "type"));

  return type != NULL ? type : "";
}

gboolean
sut_text_step_get_flag (const SutJson *step, const char *key, gboolean fallback)
{
  return sut_json_bool (sut_json_member (step, key), fallback);
}

static void
add_steps (GPtrArray *steps, const SutJson *node, const char *key)
{
  const SutJson *sequence = sut_json_member (node, key);

  for (guint i = 0; i < sut_json_count (sequence); i++)
    add_steps (steps, sut_json_child (sequence, i), key);
  if (sequence == NULL && node != NULL && node->type != SUT_JSON_NULL)
    g_ptr_array_add (steps, (gpointer) node);
}

GPtrArray *
sut_text_steps_list (const SutJson *node, const char *key, const char *name, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();

  add_steps (steps, node, key);
  if (steps->len > SUT_MAX_TEXT_STEPS)
    return sut_fail_null (error, SUT_ERROR_LIMIT,
                          _ ("%s prepares text in more than %d steps, which no real tokenizer does."), name,
                          SUT_MAX_TEXT_STEPS);
  return g_steal_pointer (&steps);
}

gboolean
sut_text_step_fail_unknown (const SutJson *step, const char *name, GError **error)
{
  return sut_fail (
      error, SUT_ERROR_UNSUPPORTED,
      _ ("%s has a step “%s” that Suture does not know in this form, so it cannot encode text with "
         "it. Name another of the tokenizer's files, or give ids instead of text."),
      name, sut_text_step_get_type (step));
}

gboolean
sut_text_step_fail_too_long (GError **error)
{
  return sut_fail (error, SUT_ERROR_LIMIT,
                   _ ("A text is over 64 MiB long once the tokenizer has prepared it. Use shorter lines."));
}

/* Not compiled to machine code: GRegex does that on first use, unlocked, and maps a stack for every search.
 */
GRegex *
sut_text_step_compile (const SutJson *step, const char *name, GError **error)
{
  const SutJson *pattern = sut_json_member (step, "pattern");
  const char *literal = sut_json_string (sut_json_member (pattern, "String"));
  g_autofree char *source = literal != NULL ? g_regex_escape_string (literal, -1)
                                            : g_strdup (sut_json_string (sut_json_member (pattern, "Regex")));
  GRegex *regex =
      source != NULL ? g_regex_new (source, G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL) : NULL;

  if (regex == NULL)
    sut_text_step_fail_unknown (step, name, error);
  return regex;
}

/* A pattern from a file can match backwards (\K), or inside a character (\C). */
static gboolean
is_sound_match (const char *text, gsize length, gsize done, int start, int end)
{
  return start >= (int) done && end >= start && ((gsize) start == length || (text[start] & 0xC0) != 0x80)
         && ((gsize) end == length || (text[end] & 0xC0) != 0x80);
}

gboolean
sut_text_step_search (GRegex *pattern, const char *text, gsize length, SutSpanFunc func, gpointer data,
                      GError **error)
{
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GError) failure = NULL;
  gboolean found = g_regex_match_full (pattern, text, (gssize) length, 0, 0, &match, &failure);
  gsize done = 0;
  int start, end;

  for (; found; found = g_match_info_next (match, &failure))
    {
      if (!g_match_info_fetch_pos (match, 0, &start, &end)
          || !is_sound_match (text, length, done, start, end))
        break;
      if ((gsize) start > done)
        func (done, start, FALSE, data);
      func (start, end, TRUE, data);
      done = end;
    }
  if (found || failure != NULL)
    return sut_fail (
        error, SUT_ERROR_LIMIT,
        _ ("The tokenizer's pattern “%s” cannot be followed through this text. Use shorter lines, or "
           "another of the tokenizer's files."),
        g_regex_get_pattern (pattern));
  if (done < length)
    func (done, length, FALSE, data);
  return TRUE;
}
