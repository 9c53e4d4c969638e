/* The Keys view: A's keys onto B's. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_KEYS_VIEW (sut_keys_view_get_type ())
G_DECLARE_FINAL_TYPE (SutKeysView, sut_keys_view, SUT, KEYS_VIEW, AdwBin)

/* Returns: (transfer floating) */
GtkWidget *sut_keys_view_new (SutDocument *document);
