/* The table of views. A new view is one folder, and one row in sut-view-table.c.
 *
 * A view is made when it is first needed, with or without a model, and then follows its document's signals.
 * It is mapped only while it is shown. It must fit 520 by 500 pixels, which is what the smallest window
 * leaves beside the steps. It may activate the window's actions: `win.open-b`, `win.open-b-folder`,
 * `win.conform`, `win.show-view` (a view's name) and `win.add-step` (the text of a step, which may be
 * incomplete, to fill the form with). The shortcuts Ctrl+F, Ctrl+plus, Ctrl+minus and Ctrl+0 activate
 * `view.search`, `view.zoom-in`, `view.zoom-out` and `view.zoom-reset` on the view that is shown, if its
 * class installs them. */
#pragma once

#include "app/sut-document.h"

typedef struct
{
  const char *name;
  const char *title; /* marked with N_() */
  const char *icon;
  /* Returns: (transfer floating) */
  GtkWidget *(*create) (SutDocument *document);
} SutViewType;

/* Returns: (transfer none): the table, ended by a row without a name. */
const SutViewType *sut_view_types (void);
