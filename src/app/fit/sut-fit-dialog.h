/* Fitting A to B: what is missing, mis-shaped or extra, each with its step, above the two trees. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_FIT_DIALOG (sut_fit_dialog_get_type ())
G_DECLARE_FINAL_TYPE (SutFitDialog, sut_fit_dialog, SUT, FIT_DIALOG, AdwWindow)

/* @document has A and B. */
void sut_fit_dialog_show (GtkWindow *parent, SutDocument *document);
