/* tokenizer.json's pre-tokenizers. Each step marks spans of a word as matches, its behavior makes words of
 * the spans, and those go straight on to the next step. A new step is a function and a row in `kinds`. */
#include "core/tokenizers/sut-characters.h"
#include "core/tokenizers/sut-text-steps.h"

#include <string.h>

/* What becomes of a match. */
typedef enum
{
  REMOVED,
  ISOLATED,
  MERGED_WITH_PREVIOUS,
  MERGED_WITH_NEXT,
  CONTIGUOUS,
} Behavior;

typedef struct _Cutting Cutting;

typedef struct
{
  void (*cut) (Cutting *cutting, gsize length);
  Behavior behavior;
  gboolean (*matches) (gunichar c); /* for cut_characters(); NULL to match @character */
  gunichar character;
  gboolean inverts;
  GRegex *pattern;
  gboolean splits;               /* Metaspace and ByteLevel need not */
  gboolean prefixes, only_first; /* they may put a space in front */
} Step;

struct _SutSplitter
{
  GArray *steps;
};

typedef struct
{
  const SutSplitter *splitter;
  SutWordFunc func;
  gpointer data;
  GError *error;
} Run;

/* One step at work on one word. */
struct _Cutting
{
  Run *run;
  const Step *step;
  guint index;
  const char *text;
  gboolean is_first;
  gsize start, end; /* of the word that is being gathered */
  gboolean after_match;
  GString *spelt; /* nullable */
};

static void run_step (Run *run, guint index, const char *text, gsize length, gboolean is_first);

static void
pass_on (Cutting *self)
{
  const char *word = self->text + self->start;
  gsize length = self->end - self->start;

  if (length > 0 && self->spelt != NULL)
    {
      sut_byte_level_spell (g_string_truncate (self->spelt, 0), word, length);
      word = self->spelt->str;
      length = self->spelt->len;
    }
  if (length > 0)
    run_step (self->run, self->index + 1, word, length, self->is_first && self->start == 0);
  self->start = self->end;
}

static gboolean
joins (Behavior behavior, gboolean after_match, gboolean is_match)
{
  if (behavior == CONTIGUOUS)
    return after_match == is_match;
  return after_match != is_match && behavior == (is_match ? MERGED_WITH_PREVIOUS : MERGED_WITH_NEXT);
}

static void
add_span (gsize start, gsize end, gboolean is_match, gpointer data)
{
  Cutting *self = data;

  is_match = is_match != self->step->inverts;
  if (!joins (self->step->behavior, self->after_match, is_match))
    pass_on (self);
  self->end = end;
  self->after_match = is_match;
  if (is_match && self->step->behavior == REMOVED)
    self->start = end;
}

static void
cut_characters (Cutting *self, gsize length)
{
  gsize done = 0;

  for (gsize at = 0, next; at < length; at = next)
    {
      gunichar c = g_utf8_get_char (self->text + at);

      next = g_utf8_next_char (self->text + at) - self->text;
      if (self->step->matches != NULL ? !self->step->matches (c) : c != self->step->character)
        continue;
      if (at > done)
        add_span (done, at, FALSE, self);
      add_span (at, next, TRUE, self);
      done = next;
    }
  if (done < length)
    add_span (done, length, FALSE, self);
}

static void
cut_pattern (Cutting *self, gsize length)
{
  g_autoptr (GError) error = NULL;

  if (!sut_text_step_search (self->step->pattern, self->text, length, add_span, self, &error)
      && self->run->error == NULL)
    self->run->error = g_steal_pointer (&error);
}

static void
cut_metaspace (Cutting *self, gsize length)
{
  g_autoptr (GString) text = g_string_sized_new (2 * length);
  gunichar first = g_utf8_get_char (self->text);

  if (self->step->prefixes && (self->is_first || !self->step->only_first) && first != ' '
      && first != self->step->character)
    g_string_append_unichar (text, self->step->character);
  for (gsize i = 0; i < length; i++)
    if (self->text[i] == ' ')
      g_string_append_unichar (text, self->step->character);
    else
      g_string_append_c (text, self->text[i]);

  self->text = text->str;
  if (self->step->splits)
    cut_characters (self, text->len);
  else
    add_span (0, text->len, FALSE, self);
  pass_on (self);
}

typedef enum
{
  SPACE,
  LETTER,
  NUMBER,
  OTHER,
} Class;

static Class
classify (const char *at)
{
  gunichar c = g_utf8_get_char (at);

  if (g_unichar_isalpha (c))
    return LETTER;
  if (sut_character_is_space (c))
    return SPACE;
  return sut_character_is_number (c) ? NUMBER : OTHER;
}

/* GPT-2's pattern, by hand since it runs over whole corpora:
 *   's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+ */
static const char *
find_gpt2_word_end (const char *word, const char *end)
{
  static const char *const endings[] = { "'s", "'t", "'re", "'ve", "'m", "'ll", "'d" };
  const char *at = word + (word[0] == ' ' && word + 1 < end), *last = at;
  Class class = classify (at);

  for (gsize i = 0; word[0] == '\'' && i < G_N_ELEMENTS (endings); i++)
    if ((gsize) (end - word) >= strlen (endings[i]) && memcmp (word, endings[i], strlen (endings[i])) == 0)
      return word + strlen (endings[i]);

  for (; at < end && classify (at) == class; at = g_utf8_next_char (at))
    last = at;
  return class == SPACE && at < end && last > word ? last : at;
}

static void
cut_byte_level (Cutting *self, gsize length)
{
  g_autoptr (GString) text = g_string_new (self->step->prefixes && self->text[0] != ' ' ? " " : "");
  g_autoptr (GString) spelt = g_string_sized_new (64);

  g_string_append_len (text, self->text, (gssize) length);
  self->text = text->str;
  self->spelt = spelt;
  for (gsize at = 0; at < text->len; at = self->end)
    add_span (at,
              self->step->splits
                  ? (gsize) (find_gpt2_word_end (text->str + at, text->str + text->len) - text->str)
                  : text->len,
              TRUE, self);
  pass_on (self);
}

static void
run_step (Run *run, guint index, const char *text, gsize length, gboolean is_first)
{
  Cutting cutting = { run, NULL, index, text, is_first };

  if (run->error != NULL)
    return;
  if (length > SUT_MAX_TEXT_SIZE)
    sut_text_step_fail_too_long (&run->error);
  else if (index == run->splitter->steps->len)
    run->func (text, length, run->data);
  else
    {
      cutting.step = &g_array_index (run->splitter->steps, Step, index);
      cutting.step->cut (&cutting, length);
      if (cutting.end > cutting.start)
        pass_on (&cutting);
    }
}

gboolean
sut_splitter_apply (const SutSplitter *self, const char *text, gsize length, gboolean is_first,
                    SutWordFunc func, gpointer data, GError **error)
{
  Run run = { self, func, data };

  if (length > 0)
    run_step (&run, 0, text, length, is_first);
  if (run.error == NULL)
    return TRUE;
  g_propagate_error (error, run.error);
  return FALSE;
}

/* Each of these reads a step's options. Returns: FALSE if they make no sense. */

static gboolean
read_behavior (Step *step, const SutJson *node)
{
  static const char *const names[] = { "Removed", "Isolated", "MergedWithPrevious", "MergedWithNext",
                                       "Contiguous" };
  const char *name = sut_json_string (sut_json_member (node, "behavior"));

  step->inverts = sut_text_step_get_flag (node, "invert", FALSE);
  for (gsize i = 0; name != NULL && i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (name, names[i]))
      {
        step->behavior = i;
        return TRUE;
      }
  return name == NULL;
}

static gboolean
read_character (Step *step, const SutJson *node, const char *key)
{
  const char *text = sut_json_string (sut_json_member (node, key));

  step->character = text != NULL ? g_utf8_get_char (text) : 0;
  return step->character != 0;
}

static gboolean
read_delimiter (Step *step, const SutJson *node)
{
  return read_character (step, node, "delimiter");
}

static gboolean
read_digits (Step *step, const SutJson *node)
{
  step->behavior = sut_text_step_get_flag (node, "individual_digits", FALSE) ? ISOLATED : CONTIGUOUS;
  return TRUE;
}

static gboolean
read_metaspace (Step *step, const SutJson *node)
{
  const char *scheme = sut_json_string (sut_json_member (node, "prepend_scheme"));

  step->prefixes =
      sut_text_step_get_flag (node, "add_prefix_space", TRUE) && g_strcmp0 (scheme, "never") != 0;
  step->only_first = g_strcmp0 (scheme, "first") == 0;
  step->splits = sut_text_step_get_flag (node, "split", TRUE);
  return read_character (step, node, "replacement");
}

static gboolean
read_byte_level (Step *step, const SutJson *node)
{
  step->prefixes = sut_text_step_get_flag (node, "add_prefix_space", TRUE);
  step->splits = sut_text_step_get_flag (node, "use_regex", TRUE);
  return TRUE;
}

/* Rows of one type follow each other as steps. */
static const struct
{
  const char *type;
  Step step;
  gboolean (*read) (Step *step, const SutJson *node); /* nullable */
} kinds[] = {
  { "WhitespaceSplit", { cut_characters, REMOVED, sut_character_is_space } },
  { "Whitespace", { cut_characters, REMOVED, sut_character_is_space } },
  { "Whitespace", { cut_characters, CONTIGUOUS, sut_character_is_word } },
  { "BertPreTokenizer", { cut_characters, REMOVED, sut_character_is_space } },
  { "BertPreTokenizer", { cut_characters, ISOLATED, sut_character_is_punctuation } },
  { "Punctuation", { cut_characters, ISOLATED, sut_character_is_punctuation }, read_behavior },
  { "Digits", { cut_characters, CONTIGUOUS, sut_character_is_number }, read_digits },
  { "CharDelimiterSplit", { cut_characters, REMOVED }, read_delimiter },
  { "Split", { cut_pattern, ISOLATED }, read_behavior },
  { "Metaspace", { cut_metaspace, MERGED_WITH_NEXT }, read_metaspace },
  { "ByteLevel", { cut_byte_level, ISOLATED }, read_byte_level },
};

static gboolean
add_steps (GArray *steps, const SutJson *node, const char *name, GError **error)
{
  guint n_before = steps->len;

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      Step step = kinds[i].step;

      if (!g_str_equal (kinds[i].type, sut_text_step_get_type (node))
          || (kinds[i].read != NULL && !kinds[i].read (&step, node)))
        continue;
      if (step.cut == cut_pattern && (step.pattern = sut_text_step_compile (node, name, error)) == NULL)
        return FALSE;
      g_array_append_val (steps, step);
    }
  return steps->len > n_before || sut_text_step_fail_unknown (node, name, error);
}

static void
clear_step (gpointer data)
{
  g_clear_pointer (&((Step *) data)->pattern, g_regex_unref);
}

SutSplitter *
sut_splitter_new (const SutJson *node, const char *name, GError **error)
{
  g_autoptr (GPtrArray) nodes = sut_text_steps_list (node, "pretokenizers", name, error);
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (Step));
  SutSplitter *self;

  if (nodes == NULL)
    return NULL;
  g_array_set_clear_func (steps, clear_step);
  for (guint i = 0; i < nodes->len; i++)
    if (!add_steps (steps, nodes->pdata[i], name, error))
      return NULL;

  self = g_new0 (SutSplitter, 1);
  self->steps = g_steal_pointer (&steps);
  return self;
}

void
sut_splitter_free (SutSplitter *self)
{
  g_array_unref (self->steps);
  g_free (self);
}
