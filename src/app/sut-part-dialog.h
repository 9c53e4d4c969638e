/* Asks which model is meant, when the folder that was opened holds several. */
#pragma once

#include "app/sut-document.h"

/* Opens the chosen one of @paths in @document, as B if @is_b, else as A. */
void sut_ask_for_part (GtkWindow *parent, const char *const *paths, gboolean is_b, SutDocument *document);
