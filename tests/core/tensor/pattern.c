#include "core/tensor/sut-pattern.h"

#include <string.h>

static gboolean
matches (const char *text, const char *key)
{
  g_autoptr (SutPattern) pattern = sut_pattern_new (text, NULL);

  g_assert_nonnull (pattern);
  return sut_pattern_match (pattern, key, NULL);
}

static void
test_match (void)
{
  static const struct
  {
    const char *pattern, *key;
    gboolean expected;
  } cases[] = {
    { "a.b", "a.b", TRUE },
    { "a.b", "a/b", TRUE },
    { "a", "a/b.c", TRUE },
    { "a/", "a.b", TRUE },
    { "a", "ab", FALSE },
    { "b", "a.b", FALSE },
    { "layer.1", "layer.10.weight", FALSE },
    { "*", "", TRUE },
    { "", "", TRUE },
    { "", ".a", FALSE },
    { "*.bias", "a.b.bias", TRUE },
    { "*norm*", "a.layer_norm1.weight", TRUE },
    { "layers_{n}", "layers_12/kernel", TRUE },
    { "layers_{n}", "layers_/kernel", FALSE },
    { "{a}.w", "x.y.w", FALSE },
    { "{a*}.w", "x.y.w", TRUE },
    { "{n}.{n}", "1.1", TRUE },
    { "{n}.{n}", "1.2", FALSE },
    { "a\\*", "ab", FALSE },
    { "a\\*", "a*", TRUE },
    { "a\\.b", "a/b", FALSE },
    { "weight{$}", "weight", TRUE },
    { "weight{$}", "weight.absmax", FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (matches (cases[i].pattern, cases[i].key) != cases[i].expected)
      g_test_fail_printf ("%s on %s", cases[i].pattern, cases[i].key);
}

static void
test_substitute (void)
{
  static const char *const cases[][4] = {
    { "module.{k*}", "{k}", "module.a.b", "a.b" },
    { "module", "", "module.a.b", "a.b" },
    { "module.", "", "module.a.b", "a.b" },
    { "module.", "net", "module.a", "net.a" },
    { "module", "net/", "module.a", "net/a" },
    { "h.{n}.ln", "blocks_{n}/norm", "h.11.ln.bias", "blocks_11/norm.bias" },
    { "*.gamma", "*.weight", "a.b.gamma", "a.b.weight" },
    { "{a*}.{b}", "{b}.{a}", "x.y.z", "z.x.y" },
    { "a", "\\{b\\}{$}", "a", "{b}" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SutPattern) from = sut_pattern_new (cases[i][0], NULL);
      g_autoptr (SutPattern) to = sut_pattern_new (cases[i][1], NULL);
      g_autofree char *result = NULL;
      SutMatch match;

      g_assert_true (sut_pattern_check_substitution (to, from, NULL));
      g_assert_true (sut_pattern_match (from, cases[i][2], &match));
      result = sut_pattern_substitute (to, &match);
      g_assert_cmpstr (result, ==, cases[i][3]);
    }
}

static void
test_malformed (void)
{
  static const char *const cases[] = {
    "a\\", "{", "{}", "{n", "{a.b}", "{$}a", "*********************************"
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (sut_pattern_new (cases[i], &error));
      g_assert_error (error, SUT_ERROR, SUT_ERROR_USAGE);
    }
}

static char *
random_text (const char *alphabet)
{
  GString *text = g_string_new (NULL);

  for (int i = g_test_rand_int_range (0, 7); i > 0; i--)
    g_string_append_c (text, alphabet[g_test_rand_int_range (0, (int) strlen (alphabet))]);
  return g_string_free (text, FALSE);
}

static void
test_escape (void)
{
  for (int i = 0; i < 20000; i++)
    {
      g_autofree char *key = random_text ("a./*{}$\\-");
      g_autofree char *tail = random_text ("./");
      g_autofree char *other = g_strconcat (key, tail, NULL);
      g_autofree char *exact = sut_pattern_escape (key);
      g_autofree char *node = sut_pattern_escape_node (key);

      g_assert_true (matches (exact, key));
      g_assert_true (matches (node, key));
      g_strdelimit (other, "/", '.');
      g_assert_cmpint (matches (exact, other), ==, g_str_equal (key, other));
    }
}

/* In @sketch, `?` is a capture without separators. */
static void
test_against_regex (void)
{
  for (int i = 0; i < 5000; i++)
    {
      g_autofree char *sketch = random_text ("ab.*?");
      g_autofree char *key = random_text ("ab./");
      g_autoptr (GString) pattern = g_string_new (NULL);
      g_autoptr (GString) regex = g_string_new ("^");

      if (!*sketch || g_str_has_suffix (sketch, "."))
        continue;
      for (const char *p = sketch; *p; p++)
        {
          const char *letter = (const char[]){ *p, '\0' };

          if (*p == '?')
            g_string_append_printf (pattern, "{c%d}", (int) (p - sketch));
          else
            g_string_append (pattern, letter);
          g_string_append (regex, *p == '?' ? "[^./]+" : (*p == '*' ? ".*" : (*p == '.' ? "[./]" : letter)));
        }
      g_string_append (regex, "($|[./])");
      if (matches (pattern->str, key) != g_regex_match_simple (regex->str, key, 0, 0))
        g_test_fail_printf ("%s on %s", pattern->str, key);
    }
}

/* Plain backtracking would not end in a lifetime. */
static void
test_many_wildcards (void)
{
  g_autofree char *key = g_strnfill (60000, 'a');

  g_assert_false (matches ("*a*a*a*a*a*a*a*a{b}a{c}a{d}a{e}a*a*a*a*b", key));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/pattern/match", test_match);
  g_test_add_func ("/pattern/substitute", test_substitute);
  g_test_add_func ("/pattern/malformed", test_malformed);
  g_test_add_func ("/pattern/escape", test_escape);
  g_test_add_func ("/pattern/against-regex", test_against_regex);
  g_test_add_func ("/pattern/many-wildcards", test_many_wildcards);
  return g_test_run ();
}
