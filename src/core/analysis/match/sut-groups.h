/* Sorts things into named groups, which keep the order in which they were first met. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name;
  GPtrArray *items; /* borrowed */
} SutGroup;

typedef struct
{
  GPtrArray *list; /* of SutGroup */
  GHashTable *by_name;
} SutGroups;

/* Returns: (transfer full) */
SutGroups *sut_groups_new (void);
void sut_groups_free (SutGroups *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutGroups, sut_groups_free)

/* @name: (transfer full) */
void sut_groups_add (SutGroups *self, char *name, gpointer item);
/* Returns: (transfer none) (nullable): the items of the group @name. */
GPtrArray *sut_groups_find (const SutGroups *self, const char *name);

static inline SutGroup *
sut_groups_get (const SutGroups *self, guint index)
{
  return g_ptr_array_index (self->list, index);
}
