/* The form for any step, made from the step table. The form and the step's text follow each other, and the
 * step is tried as it is written, so that the user sees what it would do. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_STEP_DIALOG (sut_step_dialog_get_type ())
G_DECLARE_FINAL_TYPE (SutStepDialog, sut_step_dialog, SUT, STEP_DIALOG, AdwWindow)

/* @text is a step, the start of one, or empty. */
void sut_step_dialog_show_add (GtkWindow *parent, SutDocument *document, const char *text);
/* @index is that of a step in force. */
void sut_step_dialog_show_edit (GtkWindow *parent, SutDocument *document, guint index);
