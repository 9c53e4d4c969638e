/* Showing the steps that a crash has left. */
#pragma once

#include <adwaita.h>

#include "app/recovery/sut-unsaved.h"

/* Returns: (transfer none): a question, yet to be presented, with the responses "restore", "discard" and
 * "later". */
AdwMessageDialog *sut_restore_dialog_new (GtkWindow *parent, const SutUnsaved *unsaved);
/* Returns: (transfer full): "3 steps · 25 December, 14:02", and whether the model has changed. */
char *sut_unsaved_dup_summary (const SutUnsaved *unsaved);
