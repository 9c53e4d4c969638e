/* A bar for a lasting condition, in place of AdwBanner, which libadwaita 1.2 lacks. It has the properties
 * "text", "button-label" and "closable", and the signal "clicked". */
#pragma once

#include <adwaita.h>

#define SUT_TYPE_BANNER (sut_banner_get_type ())
G_DECLARE_FINAL_TYPE (SutBanner, sut_banner, SUT, BANNER, AdwBin)

void sut_banner_set_text (SutBanner *self, const char *text);
void sut_banner_set_revealed (SutBanner *self, gboolean revealed);
