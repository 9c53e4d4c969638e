/* How Compare's tree shows a node's status and the size of its change. */
#pragma once

#include "app/compare/sut-diff-tree.h"

#include <gtk/gtk.h>

GtkWidget *sut_status_cell_new (void);
void sut_status_cell_update (GtkWidget *cell, const SutDiffTree *comparison, guint node);

GtkWidget *sut_change_cell_new (void);
void sut_change_cell_update (GtkWidget *cell, const SutDiffTree *comparison, guint node);

/* Returns: (transfer none): the style class that gives @status its colour. */
const char *sut_status_get_style (SutDiffStatus status);
