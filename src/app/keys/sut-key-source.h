/* Follows the document with a sheet, made on a worker, and then with the matcher's suggestions for it.
 *
 * Signal: "changed", when the sheet has, or the matcher has started or stopped. */
#pragma once

#include "app/keys/sut-key-sheet.h"
#include "app/sut-document.h"

#define SUT_TYPE_KEY_SOURCE (sut_key_source_get_type ())
G_DECLARE_FINAL_TYPE (SutKeySource, sut_key_source, SUT, KEY_SOURCE, GObject)

SutKeySource *sut_key_source_new (SutDocument *document);

/* It works only while it is active. */
void sut_key_source_set_active (SutKeySource *self, gboolean active);
/* Returns: (transfer none) (nullable): NULL without both models, or while the first is being made. */
SutKeySheet *sut_key_source_get_sheet (SutKeySource *self);
gboolean sut_key_source_is_loading (SutKeySource *self);

/* Suggests by values in place of names, until those suggestions are used up. */
void sut_key_source_match_values (SutKeySource *self);
gboolean sut_key_source_is_matching_values (SutKeySource *self);
void sut_key_source_stop_matching (SutKeySource *self);
