#include "core/io/sut-csv.h"

/* The reader takes the commonest separator, so a cell full of another must not outvote the commas. */
static void
test_separators_in_cells (void)
{
  static const char *const cells[] = { "a,b,c,d", "a;b;c;d", "a\tb\tc\td", "a|b|c|d" };

  for (gsize i = 0; i < G_N_ELEMENTS (cells); i++)
    {
      const char *const row[] = { cells[i], "other", NULL };
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (GPtrArray) rows = NULL;

      sut_csv_append_row (text, row);
      rows = sut_csv_parse (text->str, "table.csv", NULL, NULL);
      g_assert_cmpuint (rows->len, ==, 1);
      g_assert_true (g_strv_equal (g_ptr_array_index (rows, 0), row));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/csv/separators-in-cells", test_separators_in_cells);
  return g_test_run ();
}
