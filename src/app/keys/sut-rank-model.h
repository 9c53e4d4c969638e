/* A list of ascending numbers, the ranks of the keys that are shown. It makes an item only when asked for
 * one, and the item says nothing: a row looks its rank up by its position. */
#pragma once

#include <gio/gio.h>

#include "app/keys/sut-key-tree.h"

#define SUT_TYPE_RANK_MODEL (sut_rank_model_get_type ())
G_DECLARE_FINAL_TYPE (SutRankModel, sut_rank_model, SUT, RANK_MODEL, GObject)

SutRankModel *sut_rank_model_new (void);
/* @ranks (guint) is copied. Rows that stay keep their selection and place, unless very many others change. */
void sut_rank_model_set (SutRankModel *self, const GArray *ranks);
/* Returns: SUT_NO_RANK past the end. */
guint sut_rank_model_get (SutRankModel *self, guint row);
/* @row: (out) */
gboolean sut_rank_model_find (SutRankModel *self, guint rank, guint *row);
