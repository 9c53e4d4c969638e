/* A model is weights, tokenizer and configuration together: a checkpoint and its side files. Immutable
 * once built, so any thread may read it. */
#pragma once

#include "core/formats/sut-format.h"
#include "core/model/sut-file-names.h"
#include "core/model/sut-side-file.h"

typedef struct _SutModel SutModel;

/* Where a model was opened from. Shared by every model derived from it. */
typedef struct
{
  char *path;              /* as it was named, made absolute */
  char *address;           /* for a step to name it by: `hf:ORG/NAME` if it was opened so, else @path */
  char *name;              /* short, for titles: the file, the folder, or ORG/NAME in a download cache */
  char *folder;            /* nullable: where its side files lie */
  char *weights_path;      /* the file, index or folder that the checkpoint was read from */
  gboolean named_folder;   /* @path is a folder */
  const SutFormat *format; /* of the weights as opened; `conform` may give the checkpoint another */
  /* Nullable: for a pipeline's text model, the folder beside @folder that holds its tokenizer. */
  char *tokenizer_folder;
  /* Nullable: the run of which the weights are a step (sut-run.h). It is @folder too. */
  char *run_folder;
} SutLocation;

/* Read these fields freely. Only whoever is still building the model changes them. */
struct _SutModel
{
  SutLocation *location;
  SutCheckpoint *checkpoint;
  GPtrArray *side_files; /* of SutSideFile, by name */
  SutNotes *notes;       /* what opening had to say, the checkpoint's notes included */
  SutModel *opened;      /* the model as it was read; NULL if this is it */
};

typedef struct
{
  const char *tokenizer; /* nullable: a tokenizer file or folder, in place of any that is found */
  const char *config;    /* nullable: a configuration file, likewise */
} SutOpenOptions;

/* Opens a weights file, a shard index, a folder, or `hf:ORG/NAME`. Reads indexes, never tensor data.
 * @options: (nullable). Returns: (transfer full) */
SutModel *sut_model_open (const char *address, const SutOpenOptions *options, SutJob *job, GError **error);

/* For a folder that holds several models, such as a diffusion pipeline, and so does not open.
 * Returns: (transfer full): their paths, perhaps none. */
GStrv sut_model_list_parts (const char *path);

/* For sut_model_open(): a model with a zeroed location and no side files yet. Returns: (transfer full) */
SutModel *sut_model_new (SutCheckpoint *checkpoint);
/* For a step: @base with @checkpoint (NULL keeps it) and a list of side files of its own, which may be
 * changed until the model is handed on. Returns: (transfer full) */
SutModel *sut_model_derive (SutModel *base, SutCheckpoint *checkpoint);
/* Adds @file, taking a reference, in place of any of the same name. */
void sut_model_set_side_file (SutModel *self, SutSideFile *file);
void sut_model_remove_side_file (SutModel *self, const char *name);
/* Makes @self's side files those of @other. */
void sut_model_adopt_side_files (SutModel *self, SutModel *other);

SutModel *sut_model_ref (SutModel *self);
void sut_model_unref (SutModel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutModel, sut_model_unref)

/* Returns: (transfer none) (nullable) */
SutSideFile *sut_model_get_side_file (SutModel *self, const char *name);
/* Returns: (transfer none): the model as it was read. */
SutModel *sut_model_get_opened (SutModel *self);
