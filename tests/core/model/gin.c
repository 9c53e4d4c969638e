#include "core/model/sut-gin.h"

typedef struct
{
  const char *name, *before, *after; /* @after is NULL if `Config.size` is not bound */
} Case;

static const Case cases[] = {
  { "plain", "a.Config.size=5_0  # rows\n", "a.Config.size=7  # rows\n" },
  { "block", "Config:\r\n  x = (1,\r\n2)\r\n\r\n  size = 50\r\n",
    "Config:\r\n  x = (1,\r\n2)\r\n\r\n  size = 7\r\n" },
  { "macro", "N = 50\nM = %N\ns/Config.size = %M", "N = 7\nM = %N\ns/Config.size = %M" },
  { "continued", "Config.size = \\\n    50\n", "Config.size = \\\n    7\n" },
  { "last-wins", "Config.size = 1\nConfig.size = 50\n", "Config.size = 1\nConfig.size = 7\n" },
  { "scopes", "a/Config.size = 50\nb/Config.size = 50\n", "a/Config.size = 7\nb/Config.size = 7\n" },
  { "comment", "# Config.size = 50\n" },
  { "string", "x = '''#\nConfig.size = 50\n'''\n" },
  { "other-class", "MyConfig.size = 50\n" },
  { "after-a-block", "Config:\n  x = 1\nsize = 50\n" },
  { "in-brackets", "x [\nConfig.size = 50\ny = 1]\n" },
  { "unclosed", "Config.size = (50\ny = 1\n" },
  { "unfinished", "x = ('\\" },
};

static void
test_set (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (GString) gin = g_string_new (test->before);
  gint64 size = 0;

  sut_gin_get_int (gin, "Config.size", &size);
  g_assert_cmpint (size, ==, test->after != NULL ? 50 : 0);
  g_assert_cmpint (sut_gin_set (gin, "Config.size", "7"), ==, test->after != NULL);
  g_assert_cmpstr (gin->str, ==, test->after != NULL ? test->after : test->before);
}

static void
test_strings (void)
{
  g_autoptr (GString) gin = g_string_new ("a = 'x#y'\nb = 'x' + 'y'\nc = %c\n");
  g_autofree char *plain = sut_gin_dup_string (gin, "a");

  g_assert_cmpstr (plain, ==, "x#y");
  g_assert_null (sut_gin_dup_string (gin, "b"));
  g_assert_null (sut_gin_dup_string (gin, "c"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/gin/strings", test_strings);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/gin/set/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_set);
    }
  return g_test_run ();
}
