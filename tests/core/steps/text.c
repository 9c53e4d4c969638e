#include "core/io/sut-text.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-pattern.h"

#include <string.h>

static void
test_prints (void)
{
  static const char *const cases[][2] = {
    { "drop a  \"b c\" d\\*  # why", "drop a 'b c' 'd*'" },
    { "drop a#b \"it's\"", "drop 'a#b' $'it\\'s'" },
    { "drop $'\\u200b\\n' '▁é'", "drop $'\\xe2\\x80\\x8b\\n' '▁é'" },
    { "rename --regex -- --a b", "rename --regex -- --a b" },
    { "slice emb -5:", "slice emb -5:" },
    { "cast '*' bf16", "cast '*' bfloat16" },
    { "link --axis=-1 qkv --to q k --to v", "link qkv --to q k v --axis -1" },
    { "link --replace a=b --replace=--c=d --replace e=", "link --replace a=b --replace=--c=d --replace e=" },
    { "template b/../model", "template model" },
    { "template ../elsewhere", "template /data/elsewhere" },
    { "template ../recipes2/x", "template /data/recipes2/x" },
    { "template ./hf:x", "template ./hf:x" },
    { "template hf:org/name", "template hf:org/name" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (SutStep) step = sut_step_parse (cases[i][0], "/data/recipes", &error);
      g_autofree char *text = NULL;

      g_assert_no_error (error);
      text = sut_step_to_text (step, "/data/recipes");
      g_assert_cmpstr (text, ==, cases[i][1]);
    }
}

static void
test_refuses (void)
{
  static const char *const cases[][2] = {
    { "", "empty" },
    { "renmae a b", "Did you mean “rename”?" },
    { "xyzzy", "select, keep" },
    { "rename a", "TO is missing" },
    { "rename a b c", "“c” is one word too many" },
    { "rename a b --regx", "Did you mean --regex?" },
    { "rename a b --regex=1", "takes no value" },
    { "rename '{a}' '{b}'", "{b}" },
    { "rename '(a' b --regex", "(a" },
    { "rename '(a)' '\\2' --regex", "group 2" },
    { "rename '(a)' '\\10' --regex", "group 10" },
    { "rename '(a)' '\\g<2>' --regex", "group 2" },
    { "rename '(?P<n>a)' '\\g<m>' --regex", "group m" },
    { "drop 'a", "never closed" },
    { "drop a\\", "backslash" },
    { "drop $'\\x00'", "escape" },
    { "drop '{'", "brace" },
    { "cast a float12", "bfloat16" },
    { "slice a 1:2:0", "not a slice" },
    { "slice a ...,...", "not a slice" },
    { "link", "--same" },
    { "link a", "--to" },
    { "link --same a --to b", "one of" },
    { "link --replace ab", "OLD=NEW" },
    { "link a --to b --axis 0", "several" },
    { "conform --extra", "needs a value" },
    { "conform --extra maybe", "error, drop, keep" },
    { "conform --extra drop --extra keep", "twice" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (sut_step_parse (cases[i][0], NULL, &error));
      g_assert_error (error, SUT_ERROR, SUT_ERROR_USAGE);
      if (!strstr (error->message, cases[i][1]))
        g_test_fail_printf ("%s: %s", cases[i][0], error->message);
    }
}

static char *
random_key (void)
{
  static const char *const parts[] = { "a",        "--",   "-",  "'",    "\"", "\\",          "#", " ",
                                       "\n",       "\r",   "\t", "\xff", "$",  "*",           "{", "\xe2\x80",
                                       "\xc2\x85", "\033", "é",  "=",    ".",  "\xe2\x80\xa8" };
  GString *key = g_string_new (NULL);

  for (int i = g_test_rand_int_range (0, 6); i > 0; i--)
    g_string_append (key, parts[g_test_rand_int_range (0, G_N_ELEMENTS (parts))]);
  return g_string_free (key, FALSE);
}

static void
test_any_key_round_trips (void)
{
  for (int i = 0; i < 10000; i++)
    {
      g_autofree char *key = random_key ();
      g_autofree char *pattern = sut_pattern_escape_node (key);
      g_autoptr (SutStep) step =
          sut_step_new ((const char *[]){ "link", pattern, "--to", pattern, NULL }, NULL, NULL);
      g_autofree char *text = sut_step_to_text (step, NULL);
      g_autofree char *printable = sut_text_printable (text);
      g_autoptr (SutStep) again = sut_step_parse (text, NULL, NULL);

      g_assert_cmpstr (text, ==, printable);
      g_assert_cmpstr (sut_step_get (again, "from"), ==, pattern);
      g_assert_cmpstr (sut_step_get (again, "to"), ==, pattern);
    }
}

static void
test_examples_parse (void)
{
  for (const SutStepType *const *type = sut_step_types (); *type; type++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (SutStep) step = sut_step_parse ((*type)->example, NULL, &error);

      g_assert_no_error (error);
      g_assert_true (sut_step_get_step_type (step) == *type);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/step/prints", test_prints);
  g_test_add_func ("/step/refuses", test_refuses);
  g_test_add_func ("/step/any-key-round-trips", test_any_key_round_trips);
  g_test_add_func ("/step/examples-parse", test_examples_parse);
  return g_test_run ();
}
