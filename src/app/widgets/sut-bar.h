/* A horizontal bar that illustrates a number written beside it. Its colours are those of CSS. */
#pragma once

#include <gtk/gtk.h>

#define SUT_TYPE_BAR (sut_bar_get_type ())
G_DECLARE_FINAL_TYPE (SutBar, sut_bar, SUT, BAR, GtkWidget)

GtkWidget *sut_bar_new (void);
/* Anything above 0 shows, however small. */
void sut_bar_set_fraction (SutBar *self, double fraction);
