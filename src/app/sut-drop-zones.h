/* Shown over the window while files are dragged onto it: one half opens A, and the other B. The signal
 * "dropped" (const char *a, const char *b) gives one path, or both if two files came at once. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_DROP_ZONES (sut_drop_zones_get_type ())
G_DECLARE_FINAL_TYPE (SutDropZones, sut_drop_zones, SUT, DROP_ZONES, AdwBin)

/* Accepts the files dropped anywhere on @window. Call it once. */
void sut_drop_zones_watch (SutDropZones *self, GtkWidget *window, SutDocument *document);
