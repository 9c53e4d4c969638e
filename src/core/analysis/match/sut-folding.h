/* Which numbers in a model's names count layers. The 3 of `layers.3` does; the 1 of `fc1` is part of a name.
 */
#pragma once

#include <glib.h>

#define SUT_MAX_NUMBERS 8

/* Stands in a folded name for a layer's number. */
#define SUT_LAYER_MARK '\001'

typedef struct
{
  guint count;
  guint32 values[SUT_MAX_NUMBERS];
} SutNumbers;

int sut_numbers_compare (const SutNumbers *self, const SutNumbers *other);

typedef struct _SutFolding SutFolding;

/* Learns from the @names (strings) of all modules, whose separators are dots. Returns: (transfer full) */
SutFolding *sut_folding_new (const GPtrArray *names);
void sut_folding_free (SutFolding *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutFolding, sut_folding_free)

/* @name is one of those. If @self is NULL, every number counts layers.
 * Returns: (transfer full): it with a mark for each of its @layers (out). */
char *sut_folding_fold (SutFolding *self, const char *name, SutNumbers *layers);
/* Returns: (transfer full): @name with `#` for each of its @numbers (out). */
char *sut_name_dup_family (const char *name, SutNumbers *numbers);
/* Returns: all that @name counts with: the 2 and the b of `block2b` too. */
SutNumbers sut_name_read_numbers (const char *name);
/* Returns: the length of the last whole levels that the first @a and @b bytes of two names share. */
gsize sut_names_measure_ending (const char *first, gsize a, const char *second, gsize b);
