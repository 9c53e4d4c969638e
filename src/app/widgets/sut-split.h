/* Holds a GtkPaned of a list, which it does not resize itself, and its details. They lie side by side where
 * there is room for that, and one above the other where there is not, and keep their proportion as the window
 * is resized. */
#pragma once

#include <adwaita.h>

#define SUT_TYPE_SPLIT (sut_split_get_type ())
G_DECLARE_FINAL_TYPE (SutSplit, sut_split, SUT, SPLIT, AdwBin)

/* Below @least_width the panes are stacked. @setting is the static name of the key that remembers how much
 * the list gets. */
void sut_split_configure (SutSplit *self, int least_width, const char *setting);
