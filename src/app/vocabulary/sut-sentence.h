/* A sentence as one vocabulary splits it. It hides while there is none. */
#pragma once

#include "app/vocabulary/sut-piece-sheet.h"

#include <adwaita.h>

#define SUT_TYPE_SENTENCE (sut_sentence_get_type ())
G_DECLARE_FINAL_TYPE (SutSentence, sut_sentence, SUT, SENTENCE, GtkBox)

/* @sheet: (nullable) */
void sut_sentence_set (SutSentence *self, SutPieceSheet *sheet, const char *text);
