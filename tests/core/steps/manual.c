/* The reference in docs/steps.md follows from the step table. SUTURE_UPDATE_DOCS=1 writes it anew. */
#include "core/steps/sut-step.h"

#include <string.h>

#define MARKER                                                                                               \
  "<!-- The rest of this page is generated: SUTURE_UPDATE_DOCS=1 meson test -C build steps/manual -->\n"

static void
append_option (GString *page, const SutOption *option)
{
  g_autofree char *usage = sut_option_dup_usage (option);
  g_autoptr (GString) row = g_string_new (NULL);

  g_string_printf (row, "%s", option->help);
  g_string_replace (row, "\\", "\\\\", 0);
  g_string_replace (row, "<", "\\<", 0);
  g_string_prepend (g_string_prepend (g_string_prepend (row, "`\t"), usage), "`");
  if (option->fallback)
    g_string_append_printf (row, " Default: `%s`.", option->fallback);
  g_string_replace (row, "|", "\\|", 0);
  g_string_replace (row, "\t", " | ", 0);
  g_string_append_printf (page, "| %s |\n", row->str);
}

static void
append_reference (GString *page)
{
  for (const SutStepType *const *type = sut_step_types (); *type; type++)
    {
      g_autofree char *usage = sut_step_type_dup_usage (*type);

      g_string_append_printf (page, "\n### %s\n\n%s\n\n    %s\n\n| argument | meaning |\n|---|---|\n",
                              (*type)->name, (*type)->summary, usage);
      for (const SutOption *option = (*type)->options; option->name; option++)
        append_option (page, option);
      g_string_append_printf (page, "\nExample: `%s`\n", (*type)->example);
    }
}

static void
test_reference (void)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "docs", "steps.md", NULL);
  g_autofree char *stored = NULL;
  g_autoptr (GString) page = NULL;

  g_assert_true (g_file_get_contents (path, &stored, NULL, NULL));
  g_assert_nonnull (strstr (stored, MARKER));
  page = g_string_new_len (stored, strstr (stored, MARKER) + strlen (MARKER) - stored);
  append_reference (page);

  if (g_getenv ("SUTURE_UPDATE_DOCS"))
    g_assert_true (g_file_set_contents (path, page->str, -1, NULL));
  else if (!g_str_equal (stored, page->str))
    g_test_fail_printf (
        "docs/steps.md differs from the step table. Run this test with SUTURE_UPDATE_DOCS=1.");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/manual/reference", test_reference);
  return g_test_run ();
}
