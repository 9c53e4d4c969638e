/* The steps that start from a row of the outline. */
#pragma once

#include "app/sut-document.h"
#include "core/analysis/sut-outline.h"

/* Adds the step called @name for @node of A: `drop`, `keep` and `select` at once; any other through the
 * form of @widget's window, since it needs more than a key. */
void sut_row_step_start (GtkWidget *widget, SutDocument *document, const char *name,
                         const SutOutlineNode *node);
/* Whether that step makes sense for @node, which is NULL if nothing is selected. */
gboolean sut_row_step_applies (const char *name, const SutOutlineNode *node);
