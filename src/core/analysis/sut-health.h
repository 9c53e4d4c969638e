/* What is wrong with a model: with its values, and between its weights, tokenizer and configuration. */
#pragma once

#include "core/model/sut-model.h"

typedef enum
{
  SUT_FINDING_NAN,
  SUT_FINDING_INFINITY,
  SUT_FINDING_CONSTANT,
  SUT_FINDING_UNTRAINED_ROWS,
  SUT_FINDING_MISSING_LAYER,
  SUT_FINDING_VOCABULARY_SIZE, /* tokens, rows and `vocab_size` disagree */
  SUT_FINDING_TIE,             /* the configuration claims one, and the file contradicts it */
  SUT_FINDING_ID_RANGE,
  SUT_FINDING_TOKENIZER, /* its files disagree, or cannot be read */
  SUT_FINDING_UNCHECKED, /* something could not be looked at */
  SUT_N_FINDING_KINDS,
} SutFindingKind;

/* Read these fields freely. */
typedef struct
{
  SutFindingKind kind;
  gboolean is_mention; /* healthy models have it too: worth knowing, but no fault */
  char *text;          /* whole translated sentences; escape before showing */
  char *key;           /* nullable: the tensor */
  GArray *index;       /* nullable, of gint64, one for each axis of @key: the first element concerned */
  char *file;          /* nullable: the side file's name */
  char *step;          /* nullable: the text of one step that mends it */
} SutFinding;

/* Reads every tensor once, on all cores. Blocks. Announces its own work to @job.
 * Returns: (transfer full): of SutFinding, the faults before the mentions. */
GPtrArray *sut_health_check (SutModel *model, SutJob *job, GError **error);

/* For JSON: "nan", "missing_layer", ... */
const char *sut_finding_kind_name (SutFindingKind kind);
/* For people, translated: "NaN", "Missing layer", ... */
const char *sut_finding_kind_title (SutFindingKind kind);
