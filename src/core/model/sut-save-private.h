/* A save plan from the inside. sut-save-place.c decides where the result goes, sut-save-plan.c what it is
 * made of, and sut-save.c writes it. */
#pragma once

#include "core/model/sut-save.h"

/* One file of the result; for a format that is a folder, that folder. Exactly one content is set. */
typedef struct
{
  char *name;
  SutCheckpoint *weights; /* as the format's adapt() returned it */
  SutFile *file;
  GBytes *bytes;
} SutSaveItem;

typedef struct
{
  SutSavePlan public;
  SutModel *model;
  SutSaveOptions options; /* without its path */
  gboolean in_place;
  gboolean with_side_files;
  /* In a folder: where weights and configuration go, and where the tokenizer does. "" is the folder itself.
   */
  char *weights_folder;
  char *tokenizer_folder;

  GArray *items;     /* of SutSaveItem */
  GHashTable *stale; /* the names in a replaced folder that go away with it */
} SutSaveWork;

/* Sets the path, the format, and what kind of thing the result is. */
gboolean _sut_save_choose_place (SutSaveWork *work, const SutSaveOptions *options, GError **error);
SutOutputFlags _sut_save_get_flags (const SutSaveWork *work);
/* A SutStaleFunc over a SutSaveWork. */
gboolean _sut_save_is_stale (const char *name, gpointer work);
