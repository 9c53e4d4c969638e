/* Which axes of a model's tensors run along its vocabulary, and what their rows are called. Immutable. */
#pragma once

#include "core/model/sut-vocabulary.h"

typedef struct _SutTokenLabels SutTokenLabels;

/* Reads the tokenizer, so it blocks.
 * Returns: (transfer full) (nullable): NULL if @model has no readable tokenizer, or no table for it. */
SutTokenLabels *sut_token_labels_new (SutModel *model);
SutTokenLabels *sut_token_labels_ref (SutTokenLabels *self);
void sut_token_labels_unref (SutTokenLabels *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTokenLabels, sut_token_labels_unref)

/* Returns: (transfer none) */
SutVocabulary *sut_token_labels_get_vocabulary (SutTokenLabels *self);
/* @self: (nullable). Returns: the vocabulary axis of the model's @tensor, or -1. */
int sut_token_labels_find_axis (SutTokenLabels *self, SutTensor *tensor);
/* Returns: (transfer full) (nullable): the token of @row, with white space and controls made visible. */
char *sut_token_labels_dup (SutTokenLabels *self, gint64 row);
