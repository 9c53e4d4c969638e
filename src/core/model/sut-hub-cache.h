/* The folder in which the Hugging Face libraries keep their downloads. Suture only reads it. */
#pragma once

#include "core/io/sut-job.h"

/* Starts the name of each model's folder there: `models--ORG--NAME`. */
#define SUT_HUB_CACHE_PREFIX "models--"

typedef struct
{
  char *name;    /* ORG/NAME, or ORG/NAME@REVISION where there are several and none is `main` */
  char *address; /* the same after `hf:` */
  char *path;    /* of the snapshot */
  gint64 size;   /* of the snapshot's files */
} SutCachedModel;

/* Returns: (transfer full): where the libraries would look. It need not exist. */
char *sut_hub_cache_dup_folder (void);
/* @repository is a `models--ORG--NAME` folder, and @revision NULL for `main` or the only one there is.
 * Returns: (transfer full) (nullable) */
char *sut_hub_cache_find_snapshot (const char *repository, const char *revision);
/* Returns: (transfer full): ORG/NAME for `models--ORG--NAME`. */
char *sut_hub_cache_dup_name (const char *repository_name);
/* Leaves out downloads that hold no weights. Returns: (transfer full): of SutCachedModel, by name; empty if
 * there is no cache. */
GPtrArray *sut_hub_cache_list (SutJob *job, GError **error);
