/* Save and Save As: the options, and the account of what they would write, before anything is written. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_SAVE_DIALOG (sut_save_dialog_get_type ())
G_DECLARE_FINAL_TYPE (SutSaveDialog, sut_save_dialog, SUT, SAVE_DIALOG, AdwWindow)

/* @path is the destination to suggest, or NULL to save in place. The dialog closes as the save starts, and
 * @done is called with @parent when that ends. */
void sut_save_dialog_show (GtkWindow *parent, SutDocument *document, const char *path,
                           void (*done) (gpointer parent, const GError *error));
