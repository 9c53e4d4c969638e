/* A save plan from the inside. sut-save-place.c decides where the result goes, sut-save-plan.c what it is
 * made of, sut-save-replace.c what becomes of the files that are there, sut-save.c writes it, and
 * sut-save-verify.c reads it back. */
#pragma once

#include "core/model/sut-save.h"

/* One file of the result; for a format that is a folder, that folder. Exactly one content is set. */
typedef struct
{
  char *name;
  SutCheckpoint *weights; /* as the format's adapt() returned it */
  SutFile *file;
  GBytes *bytes;
  gboolean is_side_file;
  gboolean is_recipe;
} SutSaveItem;

typedef struct
{
  SutSavePlan public;
  SutModel *model;
  SutSaveOptions options; /* without its path and recipe */
  gboolean in_place;
  guint64 folder_identity; /* of the folder whose files the plan saw */
  gboolean with_side_files;
  /* In a folder: where weights and configuration go, and where the tokenizer does. "" is the folder itself.
   */
  char *weights_folder;
  char *tokenizer_folder;
  char *step_name; /* nullable: the result is a run folder, and the weights are this step of it */

  GArray *items;        /* of SutSaveItem */
  GHashTable *stale;    /* the names in a replaced folder that go away with it */
  GHashTable *reserved; /* see SutTarget */
} SutSaveWork;

/* Sets the path, the format, and what kind of thing the result is. */
gboolean _sut_save_choose_place (SutSaveWork *work, const SutSaveOptions *options, GError **error);
/* Corrects that choice where the weights are, or become, a step of a run. */
gboolean _sut_save_place_step (SutSaveWork *work, gboolean needs_side_files, GError **error);
/* Whether the weights alone are a folder. */
gboolean _sut_save_format_makes_folder (SutSaveWork *work);
/* Completes @stale with the arrays of the checkpoint folder that is replaced, and @reserved. */
void _sut_save_find_stale_arrays (SutSaveWork *work);
SutOutputFlags _sut_save_get_flags (const SutSaveWork *work);
/* A SutStaleFunc over a SutSaveWork. */
gboolean _sut_save_is_stale (const char *name, gpointer data);
/* Returns: a number that changes when the folder at @path is replaced, or gains or loses a visible file. */
guint64 _sut_save_identify_folder (const char *path);
/* Compares what @output holds as @item with what it should. Advances @job by the item's size. */
gboolean _sut_save_verify_item (SutSaveWork *work, const SutSaveItem *item, SutOutput *output, SutJob *job,
                                GError **error);
gboolean _sut_save_holds_working_folder (const SutSavePlan *plan);

/* Adds @name in @folder to the plan. Takes over the item's content. */
void _sut_save_add_item (SutSaveWork *work, const char *folder, const char *name, SutSaveItem item);
gboolean _sut_save_is_planned (SutSaveWork *work, const char *name);
/* Returns: where in the result the side file @name belongs. */
const char *_sut_save_get_folder_for (SutSaveWork *work, const char *name);
/* Fills @stale, and adds the items that keep other files from being lost. */
void _sut_save_plan_replacing (SutSaveWork *work);
