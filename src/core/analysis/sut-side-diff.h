/* What differs between two models besides their weights. */
#pragma once

#include "core/analysis/sut-diff.h"
#include "core/model/sut-model.h"

typedef enum
{
  SUT_PART_CONFIG,
  SUT_PART_METADATA,
  SUT_PART_TOKENIZER,
  SUT_N_PARTS,
} SutPart;

/* Read these fields freely. Escape the texts before showing them. */
typedef struct
{
  SutPart part;
  char *name;           /* a setting, such as "config.json: vocab_size", or an aspect of the vocabulary */
  SutDiffStatus status; /* SUT_DIFF_CHANGED, SUT_DIFF_ONLY_A or SUT_DIFF_ONLY_B */
  char *a, *b;          /* nullable: what each side has, on one line and cut short */
  gboolean is_minor;    /* the model works the same: bookkeeping, or a file that one side does not have */
} SutSideChange;

/* Reads the side files; one that cannot be parsed is compared by its bytes. Blocks.
 * Returns: (transfer full): of SutSideChange, by part. */
GPtrArray *sut_side_diff (SutModel *a, SutModel *b, GError **error);

/* Whether both have a tokenizer, and its files are not the same. Blocks. */
gboolean sut_side_diff_has_two_vocabularies (SutModel *a, SutModel *b);

/* For JSON: "config", "metadata" or "tokenizer". */
const char *sut_part_name (SutPart part);
/* The same for people, translated. */
const char *sut_part_title (SutPart part);
/* Its name for people, translated. Returns: (transfer none) */
const char *sut_side_change_get_title (const SutSideChange *self);
