#include "config.h"

#include "core/analysis/sut-token-labels.h"

#include "core/model/sut-vocab-axes.h"

struct _SutTokenLabels
{
  SutModel *model; /* keeps @axes valid */
  SutVocabulary *vocabulary;
  GArray *axes; /* of SutVocabAxis */
};

SutTokenLabels *
sut_token_labels_new (SutModel *model)
{
  g_autoptr (SutVocabulary) vocabulary = sut_vocabulary_new_for_model (model, NULL);
  GArray *axes = NULL;
  SutTokenLabels *self;

  if (vocabulary != NULL)
    axes = sut_vocab_axes_find (model->checkpoint, vocabulary->n_rows, NULL, NULL, NULL, NULL);
  if (axes == NULL)
    return NULL;
  self = g_atomic_rc_box_new (SutTokenLabels);
  *self = (SutTokenLabels){ sut_model_ref (model), g_steal_pointer (&vocabulary), axes };
  return self;
}

static void
clear (gpointer data)
{
  SutTokenLabels *self = data;

  g_array_unref (self->axes);
  sut_vocabulary_unref (self->vocabulary);
  sut_model_unref (self->model);
}

SutTokenLabels *
sut_token_labels_ref (SutTokenLabels *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
sut_token_labels_unref (SutTokenLabels *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

SutVocabulary *
sut_token_labels_get_vocabulary (SutTokenLabels *self)
{
  return self->vocabulary;
}

int
sut_token_labels_find_axis (SutTokenLabels *self, SutTensor *tensor)
{
  for (guint i = 0; self != NULL && i < self->axes->len; i++)
    if (g_array_index (self->axes, SutVocabAxis, i).entry->tensor == tensor)
      return g_array_index (self->axes, SutVocabAxis, i).axis;
  return -1;
}

char *
sut_token_labels_dup (SutTokenLabels *self, gint64 row)
{
  const SutPiece *token = sut_pieces_get (self->vocabulary->tokens, row);

  return token != NULL ? sut_piece_dup_visible_text (token) : NULL;
}
