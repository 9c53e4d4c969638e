/* A GListModel of blank items, for a list whose rows look up what to show by their position. When the
 * contents change, GTK keeps the rows that it has and need not make them anew. */
#pragma once

#include <gio/gio.h>

#define SUT_TYPE_SLOTS (sut_slots_get_type ())
G_DECLARE_FINAL_TYPE (SutSlots, sut_slots, SUT, SLOTS, GObject)

void sut_slots_set_count (SutSlots *self, guint count);
