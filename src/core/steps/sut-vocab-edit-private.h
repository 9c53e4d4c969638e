/* The parts of sut-vocab-edit.c. */
#pragma once

#include "core/io/sut-json-edit.h"
#include "core/steps/sut-vocab-edit.h"

/* Returns: (transfer full): @checkpoint with each of @axes (of SutVocabAxis) rearranged. It reads the old
 * tables once, if new rows need their statistics. */
SutCheckpoint *sut_vocab_edit_tensors (SutCheckpoint *checkpoint, const GArray *axes,
                                       const SutVocabPlan *plan, SutNotes *notes, SutJob *job,
                                       GError **error);

/* These change the side files of @model, which is still being built. @old_rows is the tables' old length. */
gboolean sut_vocab_edit_configuration (SutModel *model, SutAlignment *alignment, gint64 old_rows,
                                       SutNotes *notes, GError **error);
gboolean sut_vocab_edit_tokenizer (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error);

gboolean sut_vocab_edit_gin (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error);

/* Returns: (transfer none): the name that the new SentencePiece model gets in @model. */
const char *sut_vocab_edit_get_file_name (SutModel *model, SutAlignment *alignment);

typedef void (*SutJsonEditFunc) (SutJsonEdit *edit, const SutJson *root, gpointer data);

/* Has @func change the side file @name, if @model has it. One that comes out the same is left alone. */
gboolean sut_vocab_edit_json (SutModel *model, const char *name, SutJsonEditFunc func, gpointer data,
                              GError **error);
