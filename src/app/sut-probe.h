/* Lets tests/bench/window.py measure the window from within. With SUTURE_PROBE=shown the program ends once
 * the tree has been painted. With SUTURE_PROBE=stalls it goes on to compare and to zoom, and prints for each
 * phase the longest time, in milliseconds, that the main thread spent between two waits. */

#pragma once

#include <gtk/gtk.h>

/* Does nothing unless the variable is set. */
void sut_probe_attach (GtkWindow *window);
