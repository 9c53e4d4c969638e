#include "core/analysis/sut-outline.h"
#include "core/tensor/sut-views.h"

/* Each key holds ten float32 values of its own, but one that starts with `=` is tied to the key before. */
static SutOutline *
outline_of (const char *keys)
{
  g_auto (GStrv) words = g_strsplit (keys, " ", -1);
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_entry_unref);
  g_autoptr (SutTensor) tensor = NULL;

  for (char **word = words; *word != NULL; word++)
    {
      gboolean tied = **word == '=';
      g_autoptr (SutPath) path = sut_path_new_flat (*word + tied);

      if (!tied)
        {
          g_clear_pointer (&tensor, sut_tensor_unref);
          tensor = sut_tensor_new_filled (SUT_DTYPE_FLOAT32, 1, (gint64[]){ 10 }, 0);
        }
      g_ptr_array_add (entries, sut_entry_new (path, tensor, NULL));
    }
  return sut_outline_new (entries);
}

static void
print_children (SutOutline *outline, guint parent, GString *text)
{
  for (guint i = parent + 1; i < sut_outline_get (outline, parent)->end;
       i = sut_outline_get (outline, i)->end)
    {
      g_assert_cmpuint (sut_outline_get (outline, i)->parent, ==, parent);
      g_string_append_printf (text, "%s%s", i == parent + 1 ? "" : " ", sut_outline_get (outline, i)->name);
      if (sut_outline_get (outline, i)->entry == NULL)
        {
          g_string_append_c (text, '(');
          print_children (outline, i, text);
          g_string_append_c (text, ')');
        }
    }
}

typedef struct
{
  const char *name, *keys, *tree;
} Folding;

static const Folding foldings[] = {
  { "/outline/empty", "", "" },
  { "/outline/both-separators", "m/a.w m/a.b m.c", "m(a(b w) c)" },
  { "/outline/chains", "a.b.c.w a.b.c.v x.y.z", "a.b.c(v w) x.y.z" },
  { "/outline/natural-order", "l.10.w l.2.w l.1.w", "l(1.w 2.w 10.w)" },
  { "/outline/padded-numbers", "01.a 1.b 01.c 1.d", "01(a c) 1(b d)" },
  { "/outline/leaf-and-prefix", "w.absmax w w.map w_2", "w w(absmax map) w_2" },
  { "/outline/repeated-key", "a.x a.x", "a(x x)" },
  { "/outline/no-empty-names", "... .. a..b a..c", ".. ... a(.b .c)" },
};

static void
test_folding (gconstpointer data)
{
  const Folding *folding = data;
  g_autoptr (SutOutline) outline = outline_of (folding->keys);
  g_autoptr (GString) text = g_string_new (NULL);

  print_children (outline, SUT_OUTLINE_ROOT, text);
  g_assert_cmpstr (text->str, ==, folding->tree);
  for (guint i = 0; i < sut_outline_get_n_nodes (outline); i++)
    {
      const SutOutlineNode *node = sut_outline_get (outline, i);
      guint found = sut_outline_find (outline, node->key, node->entry == NULL);

      g_assert_cmpuint (found, <=, i);
      g_assert_cmpstr (sut_outline_get (outline, found)->key, ==, node->key);
    }
}

static void
test_ties_count_once (void)
{
  g_autoptr (SutOutline) outline = outline_of ("dec.emb =enc.emb =enc.head dec.w enc.w");
  const SutOutlineNode *root = sut_outline_get (outline, SUT_OUTLINE_ROOT);
  const SutOutlineNode *encoder = sut_outline_get (outline, sut_outline_find (outline, "enc", TRUE));

  g_assert_cmpint (root->totals.tensors, ==, 5);
  g_assert_cmpint (root->totals.parameters, ==, 30);
  g_assert_cmpint (root->totals.size, ==, 120);
  g_assert_cmpint (encoder->totals.tensors, ==, 3);
  g_assert_cmpint (encoder->totals.parameters, ==, 20);
}

static void
test_nearest (void)
{
  g_autoptr (SutOutline) outline = outline_of ("a.b.x a.b.y a.c ab.x");

  g_assert_cmpuint (sut_outline_find (outline, "a.b.z", FALSE), ==, SUT_OUTLINE_NONE);
  g_assert_cmpstr (sut_outline_get (outline, sut_outline_find_nearest (outline, "a.b.z"))->key, ==, "a.b");
  g_assert_cmpuint (sut_outline_find_nearest (outline, "abc"), ==, SUT_OUTLINE_ROOT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (foldings); i++)
    g_test_add_data_func (foldings[i].name, &foldings[i], test_folding);
  g_test_add_func ("/outline/ties-count-once", test_ties_count_once);
  g_test_add_func ("/outline/nearest", test_nearest);
  return g_test_run ();
}
