/* The strip between the two lists of keys, with a curve for each link. */
#pragma once

#include "app/keys/sut-key-list.h"

#define SUT_TYPE_KEY_CURVES (sut_key_curves_get_type ())
G_DECLARE_FINAL_TYPE (SutKeyCurves, sut_key_curves, SUT, KEY_CURVES, GtkWidget)

/* Once. The @lists must live as long as @self. */
void sut_key_curves_follow (SutKeyCurves *self, SutKeyList *const lists[SUT_N_SIDES]);
/* @sheet: (nullable) */
void sut_key_curves_show (SutKeyCurves *self, SutKeySheet *sheet);
