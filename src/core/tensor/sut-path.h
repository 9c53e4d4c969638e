/* Where a leaf lies in a checkpoint: a list of typed levels. Its key joins them with `/`, each as stored,
 * so two paths can share a key (`0` and `'0'`; `a/b` and `a`, `b`) and still be told apart. Immutable. */
#pragma once

#include <glib.h>

typedef enum
{
  SUT_LEVEL_NAME,      /* a string key of a map; also a pickled module's whole state-dict name */
  SUT_LEVEL_INTEGER,   /* an integer key of a map, in decimal */
  SUT_LEVEL_INDEX,     /* a position in a list or tuple, in decimal */
  SUT_LEVEL_ATTRIBUTE, /* a field of an object */
  SUT_LEVEL_OTHER,     /* any other key, as Python prints it; the file's structure has the real one */
} SutLevelKind;

typedef struct
{
  SutLevelKind kind;
  const char *name;
} SutLevel;

typedef struct
{
  const char *key;
  guint depth; /* 0: the file's root is the leaf, and the key is "" */
  SutLevel levels[];
} SutPath;

/* Each returns: (transfer full). Names are copied. */
SutPath *sut_path_new (const SutLevel *levels, guint depth);
/* One SUT_LEVEL_NAME, whatever it holds. */
SutPath *sut_path_new_flat (const char *name);
/* A SUT_LEVEL_NAME for each part of @key between `/`. */
SutPath *sut_path_new_nested (const char *key);

SutPath *sut_path_ref (SutPath *self);
void sut_path_unref (SutPath *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutPath, sut_path_unref)

gboolean sut_level_equal (const SutLevel *a, const SutLevel *b);
/* For hash tables of paths. */
guint sut_path_hash (gconstpointer path);
gboolean sut_path_equal (gconstpointer a, gconstpointer b);
