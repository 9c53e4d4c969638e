/* Everything that the Vocabulary view shows, worked out on a thread: a draft of a step, tried for real, or
 * else the latest step that changed the vocabulary, or else the vocabulary alone. Immutable once made. */
#pragma once

#include "app/vocabulary/sut-piece-sheet.h"
#include "core/analysis/sut-trim.h"
#include "core/steps/sut-history.h"

/* Read these fields freely. Any pointer but @model may be NULL. */
typedef struct
{
  SutModel *model;    /* before the step */
  SutPieceSheet *old; /* NULL if the model's vocabulary cannot be read */
  SutPieceSheet *new;
  SutAlignment *alignment; /* set if @new is */
  GError *error;           /* why @old is NULL, or why the draft fails */

  SutStep *draft; /* as it was handed in */
  SutStep *step;  /* the draft, checked, or the step in force */
  gboolean is_applied;
  SutNotes *notes; /* of @step */
  GArray *axes;    /* of SutVocabAxis: the tensors of @model that were found or added, skipped ones too */

  SutTrim *trim;         /* for a draft with a corpus; then the sizes are set too */
  gint64 size, row_size; /* bytes of the whole model, and of one row in all its tensors */
} SutComparison;

/* Returns: (transfer none) (nullable): the latest step in force that changed the vocabulary.
 * @index: (out) (optional) */
SutStep *sut_comparison_find_applied (SutHistory *history, guint *index);

/* Blocks. @draft: (nullable). Returns: (transfer full): never NULL. */
SutComparison *sut_comparison_new (SutHistory *history, SutStep *draft, SutJob *job);
SutComparison *sut_comparison_ref (SutComparison *self);
void sut_comparison_unref (SutComparison *self);

/* Returns: (transfer none): the side that the model has now, on which a further step works. */
SutPieceSheet *sut_comparison_get_current (SutComparison *self);
