/* Makes the list inside it one stop for Tab, at its selected row. GTK 4.8 would stop at each of its rows. */
#pragma once

#include <adwaita.h>

#define SUT_TYPE_TAB_STOP (sut_tab_stop_get_type ())
G_DECLARE_FINAL_TYPE (SutTabStop, sut_tab_stop, SUT, TAB_STOP, AdwBin)
