/* Saving a model: first a plan, which writes nothing and is the account that the user sees, then the
 * writing, which streams and either finishes whole or leaves everything as it was. */
#pragma once

#include "core/model/sut-model.h"

typedef struct
{
  const char *path;        /* NULL saves in place. A final `/` asks for a folder. */
  const SutFormat *format; /* nullable: else by the path's suffix, else the input's */
  gboolean force;          /* may replace what is at @path */
  gboolean no_side_files;  /* write the weights alone, even if a step changed a side file */
  gint64 shard_size;       /* bytes; 0 keeps the input's layout */
  gboolean verify;         /* read the result back and compare it, before it takes its place */
  /* nullable: makes what a folder gets as SUT_RECIPE_FILE_NAME; see sut-provenance.h */
  GBytes *(*make_recipe) (gpointer data);
  gpointer recipe_data;
} SutSaveOptions;

typedef enum
{
  SUT_FILE_WRITTEN, /* made anew */
  SUT_FILE_COPIED,  /* as it was */
  SUT_FILE_REMOVED, /* the input or the replaced folder has it, and the result does not */
} SutFileAction;

typedef struct
{
  char *name;
  SutFileAction action;
  gint64 size; /* of weights, the tensors' bytes */
} SutPlannedFile;

/* Read these fields freely. */
typedef struct
{
  char *path; /* absolute */
  const SutFormat *format;
  gboolean is_folder;
  gboolean replaces; /* something is at @path now */
  gboolean joins;    /* that is a folder without a model, so that nothing in it is lost */
  gboolean verifies; /* the result is read back */
  SutTotals totals;  /* of what will be written */
  gint64 size;       /* about how many bytes, side files included */
  GArray *files;     /* of SutPlannedFile */
  SutNotes *notes;   /* what the format cannot hold, and what else the user should know */
} SutSavePlan;

/* Fails with SUT_ERROR_EXISTS where only @options->force is lacking. Looks at the destination, so it may
 * block. Returns: (transfer full) */
SutSavePlan *sut_save_plan_new (SutModel *model, const SutSaveOptions *options, GError **error);
void sut_save_plan_free (SutSavePlan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutSavePlan, sut_save_plan_free)

/* Announces its own work to @job. After saving in place the model's files are gone: open it again. */
gboolean sut_save_plan_run (SutSavePlan *self, SutJob *job, GError **error);
