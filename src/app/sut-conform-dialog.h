/* Finishing a mapping: where keys are missing, mismatched or extra, the user says what becomes of them. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_CONFORM_DIALOG (sut_conform_dialog_get_type ())
G_DECLARE_FINAL_TYPE (SutConformDialog, sut_conform_dialog, SUT, CONFORM_DIALOG, AdwWindow)

/* Adds `conform` to @document, whose state has links: at once if every key has its place, else after asking.
 * @reply has no strings, its owner outlives @parent's dialogs, and it is not called if the user declines. */
void sut_conform (GtkWindow *parent, SutDocument *document, const SutReply *reply);
