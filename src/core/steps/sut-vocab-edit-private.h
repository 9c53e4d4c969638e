/* The parts of sut-vocab-edit.c. */
#pragma once

#include "core/io/sut-json-edit.h"
#include "core/steps/sut-vocab-edit.h"

/* Of the finite values in the old tokens' slices of a tensor. */
typedef struct
{
  gint64 width;     /* elements of a slice */
  double *mean;     /* a slice */
  double deviation; /* around that mean */
  const char *key;  /* for the random numbers */
} SutSpread;

/* Reads the tensor once. Returns: (transfer full) */
SutSpread *sut_spread_measure (const SutVocabAxis *found, const SutVocabPlan *plan, SutJob *job,
                               GError **error);
/* @self: (nullable) */
void sut_spread_free (SutSpread *self);
gboolean sut_spread_equal (const SutSpread *self, const SutSpread *other);

/* Returns: (transfer full): @checkpoint with each of @axes (of SutVocabAxis) rearranged. It reads the old
 * tables once, if new rows need their statistics. */
SutCheckpoint *sut_vocab_edit_tensors (SutCheckpoint *checkpoint, const GArray *axes,
                                       const SutVocabPlan *plan, SutNotes *notes, SutJob *job,
                                       GError **error);

/* These change the side files of @model, which is still being built. */
gboolean sut_vocab_edit_configuration (SutModel *model, SutAlignment *alignment, SutNotes *notes,
                                       GError **error);
gboolean sut_vocab_edit_tokenizer (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error);
/* For the new tokenizer that @model has by now. With @generic, its class becomes the one that reads a
 * tokenizer.json as it is. */
gboolean sut_vocab_edit_settings (SutModel *model, SutAlignment *alignment, gboolean generic, GError **error);
gboolean sut_vocab_edit_chat_templates (SutModel *model, const char *old_text, const char *new_text,
                                        SutNotes *notes, GError **error);
gboolean sut_vocab_edit_gin (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error);

/* Returns: (transfer none): the name that the new SentencePiece model gets in @model. */
const char *sut_vocab_edit_get_file_name (SutModel *model, SutAlignment *alignment);

/* Gives @model the side file @name, in place of any that it has. */
void sut_vocab_edit_set_file (SutModel *model, const char *name, GBytes *bytes);
/* Makes the side file @name an empty JSON object, unless @model has it. */
void sut_vocab_edit_ensure_json (SutModel *model, const char *name);

typedef void (*SutJsonEditFunc) (SutJsonEdit *edit, const SutJson *root, gpointer data);

/* Has @func change the side file @name, if @model has it. One that comes out the same is left alone. */
gboolean sut_vocab_edit_json (SutModel *model, const char *name, SutJsonEditFunc func, gpointer data,
                              GError **error);
