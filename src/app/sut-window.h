/* The window: a header, the views of one document, and its steps. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_WINDOW (sut_window_get_type ())
G_DECLARE_FINAL_TYPE (SutWindow, sut_window, SUT, WINDOW, AdwApplicationWindow)

SutWindow *sut_window_new (GtkApplication *application);

/* Both ask first if steps would be lost. @options, @b: (nullable) */
void sut_window_open (SutWindow *self, const char *a, const SutOpenOptions *options, const char *b);
void sut_window_open_sample (SutWindow *self);
void sut_window_open_recipe (SutWindow *self, const char *path);
