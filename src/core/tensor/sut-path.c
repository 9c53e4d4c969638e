#include "core/tensor/sut-path.h"
#include "core/io/sut-counted.h"

SutPath *
sut_path_new (const SutLevel *levels, guint depth)
{
  gsize head = sizeof (SutPath) + depth * sizeof (SutLevel);
  gsize length = 0;
  SutPath *self;
  char *key, *names;

  for (guint i = 0; i < depth; i++)
    length += strlen (levels[i].name) + 1;

  /* One block holds the levels, the key, and all names but the last, which is the key's end. */
  self = sut_counted_alloc0 (head + (depth > 1 ? 2 * length : length + 1));
  key = (char *) self + head;
  names = key + length;
  self->key = key;
  self->depth = depth;
  for (guint i = 0; i < depth; i++)
    {
      gboolean is_last = i + 1 == depth;

      self->levels[i] = (SutLevel){ levels[i].kind, is_last ? key : names };
      key = g_stpcpy (key, levels[i].name);
      if (is_last)
        break;
      *key++ = '/';
      names = g_stpcpy (names, levels[i].name) + 1;
    }
  return self;
}

SutPath *
sut_path_new_flat (const char *name)
{
  return sut_path_new (&(SutLevel){ SUT_LEVEL_NAME, name }, 1);
}

SutPath *
sut_path_new_nested (const char *key)
{
  g_auto (GStrv) names = g_strsplit (key, "/", -1);
  guint depth = g_strv_length (names);
  g_autofree SutLevel *levels = g_new (SutLevel, depth);

  for (guint i = 0; i < depth; i++)
    levels[i] = (SutLevel){ SUT_LEVEL_NAME, names[i] };
  return depth > 0 ? sut_path_new (levels, depth) : sut_path_new_flat ("");
}

SutPath *
sut_path_ref (SutPath *self)
{
  return sut_counted_acquire (self);
}

void
sut_path_unref (SutPath *self)
{
  sut_counted_release (self, NULL);
}

gboolean
sut_level_equal (const SutLevel *a, const SutLevel *b)
{
  return a->kind == b->kind && g_str_equal (a->name, b->name);
}

guint
sut_path_hash (gconstpointer path)
{
  return g_str_hash (((const SutPath *) path)->key);
}

gboolean
sut_path_equal (gconstpointer a, gconstpointer b)
{
  const SutPath *x = a, *y = b;

  if (x->depth != y->depth)
    return FALSE;
  for (guint i = 0; i < x->depth; i++)
    if (!sut_level_equal (&x->levels[i], &y->levels[i]))
      return FALSE;
  return TRUE;
}
