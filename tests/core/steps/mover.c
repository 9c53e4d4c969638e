/* Paths are written as levels with spaces between them, each after a letter for its kind. */
#include "core/formats/sut-format.h"
#include "core/steps/sut-mover.h"

#include <string.h>

#define KINDS "nixao"

static const SutFormat flat = { .id = "flat" };
static const SutFormat nested = { .id = "nested", .nests = TRUE };

static void
add_leaf (SutCheckpoint *checkpoint, const char *spelling)
{
  g_auto (GStrv) parts = g_strsplit (spelling, " ", -1);
  SutLevel levels[8];
  guint depth = 0;

  for (; parts[depth]; depth++)
    levels[depth] = (SutLevel){ (SutLevelKind) (strchr (KINDS, *parts[depth]) - KINDS), parts[depth] + 2 };
  sut_checkpoint_add_stored (checkpoint, sut_path_new (levels, depth), NULL, sut_value_new_int (0), NULL);
}

static char *
spell (const SutPath *path)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < path->depth; i++)
    g_string_append_printf (text, "%s%c:%s", i ? " " : "", KINDS[path->levels[i].kind], path->levels[i].name);
  return g_string_free (text, FALSE);
}

/* Moves the leaf @moved of a table that also holds @other. Returns: (transfer full): its new path. */
static char *
move (const SutFormat *format, const char *other, const char *moved, const char *key, GError **error)
{
  g_autoptr (SutStructure) structure = sut_structure_alloc (sizeof (SutStructure), format, NULL, NULL);
  g_autoptr (SutCheckpoint) before = sut_checkpoint_new (structure);
  g_autoptr (SutCheckpoint) after = NULL;
  g_autoptr (SutMover) mover = NULL;

  add_leaf (before, other);
  add_leaf (before, moved);
  mover = sut_mover_new (before);
  g_assert_true (
      sut_mover_add (mover, sut_checkpoint_get (before, 0), sut_checkpoint_get (before, 0)->path->key, NULL));
  if (!sut_mover_add (mover, sut_checkpoint_get (before, 1), key, error))
    return NULL;
  after = sut_mover_finish (mover, error);
  if (!after)
    return NULL;
  g_assert_true (sut_checkpoint_get (after, 1)->origin == sut_checkpoint_get (before, 1));
  return spell (sut_checkpoint_get (after, 1)->path);
}

static void
test_levels (void)
{
  static const struct
  {
    const SutFormat *format;
    const char *other, *moved, *key, *expected;
  } cases[] = {
    { &flat, "n:z", "n:a.b", "c/d.e", "n:c/d.e" },
    { &flat, "n:z", "n:a.b", "c/a.b", "n:c/a.b" },
    { &flat, "n:z", "n:model n:a.b", "net/c.d", "n:net n:c.d" },
    { &flat, "n:z", "n:model n:a.b", "model/c/d", "n:model n:c/d" },
    { &nested, "n:z", "n:a.b", "c.d", "n:c.d" },
    { &nested, "n:z", "n:a", "params/x/a", "n:params n:x n:a" },
    { &nested, "n:z", "n:cat", "dog</w>", "n:dog</w>" },
    { &nested, "n:z", "n:and/or", "either/or", "n:either/or" },
    { &nested, "n:z", "n:state i:0 n:avg", "moments/0/avg", "n:moments i:0 n:avg" },
    { &nested, "n:z", "n:state i:0 n:avg", "state/7/avg", "n:state i:7 n:avg" },
    { &nested, "n:z", "n:state i:0 n:avg", "state/first/avg", "n:state n:first n:avg" },
    { &nested, "n:state i:3 n:avg", "n:w", "state/3/w", "n:state i:3 n:w" },
    { &nested, "n:z", "n:args a:lr", "args/rate", "n:args a:rate" },
    { &nested, "n:z", "n:args a:lr", "lr", "n:lr" },
    { &nested, "n:z", "n:a x:0 n:b", "0/b", "x:0 n:b" },
    { &nested, "n:0", "i:0", "0", "i:0" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *result = move (cases[i].format, cases[i].other, cases[i].moved, cases[i].key, NULL);

      g_assert_cmpstr (result, ==, cases[i].expected);
    }
}

static void
test_collisions (void)
{
  static const char *const keys[] = { "a/b", "a", "a/b/c" };

  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (move (&nested, "n:a n:b", "n:w", keys[i], &error));
      g_assert_nonnull (error);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mover/levels", test_levels);
  g_test_add_func ("/mover/collisions", test_collisions);
  return g_test_run ();
}
