/* The Vocabulary view: A's pieces, beside those that a step gives it. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_VOCABULARY_VIEW (sut_vocabulary_view_get_type ())
G_DECLARE_FINAL_TYPE (SutVocabularyView, sut_vocabulary_view, SUT, VOCABULARY_VIEW, AdwBin)

GtkWidget *sut_vocabulary_view_new (SutDocument *document);
