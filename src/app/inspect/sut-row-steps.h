/* The steps that start from a row of the outline. */

#pragma once

#include "app/sut-document.h"
#include "core/analysis/sut-outline.h"

typedef struct
{
  SutModel *model;
  SutOutline *outline;
  guint node;
  gboolean is_setting; /* it comes from sut-settings.h */
} SutRow;

/* Fills @menu with the steps that fit @row. Each item activates `inspect.step` with a step's name. */
void sut_row_steps_fill_menu (const SutRow *row, GMenu *menu);
/* Adds the step called @name for @row of A: `drop`, `keep` and `select` at once; any other through the form
 * of @widget's window, since it needs more than a key. */
void sut_row_step_start (const SutRow *row, GtkWidget *widget, SutDocument *document, const char *name);
