/* What it would mean to drop some rows of one tree on some of the other. Reads no file. */
#pragma once

#include "app/keys/sut-key-sheet.h"
#include "core/steps/sut-drop-fitting.h"
#include "core/steps/sut-drop.h"

typedef struct
{
  GStrv keys[SUT_N_SIDES];      /* of one layer, as a SutDrop takes them */
  GStrv suggested[SUT_N_SIDES]; /* nullable: the keys for the first fitting, which is the matcher's */
  gboolean sub_trees;
  GPtrArray *fittings; /* of SutFitting; none if the shapes cannot be made to fit */
} SutKeyDrop;

/* Neither of @ranks (of guint) is empty. Returns: (transfer full) */
SutKeyDrop *sut_key_drop_new (SutKeySheet *sheet, const GArray *const ranks[SUT_N_SIDES]);
void sut_key_drop_free (SutKeyDrop *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutKeyDrop, sut_key_drop_free)

/* Adds what the matcher suggests for the same keys, which shapes alone may not show. */
void sut_key_drop_add_suggestion (SutKeyDrop *self, SutKeySheet *sheet);
/* Returns: what to link for the @fitting of that number. It borrows from @self. */
SutDrop sut_key_drop_get (const SutKeyDrop *self, guint fitting);
/* Whether the keys fit as they are. */
gboolean sut_key_drop_is_plain (const SutKeyDrop *self);
/* Returns: (transfer full): printable: "a, b → c". */
char *sut_key_drop_describe (const SutKeyDrop *self);
