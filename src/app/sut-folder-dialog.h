#pragma once

#include "app/sut-document.h"

/* The sandbox has lent the file at @path without what lies beside it. Asks for its folder, and opens it from
 * there as A or B. Fits the document's signal "choose-folder", swapped. */
void sut_ask_for_folder (GtkWindow *parent, const char *path, gboolean is_b, SutDocument *document);
