/* Old and new pieces side by side, under their counts and a search. */
#pragma once

#include <adwaita.h>

#include "app/vocabulary/sut-comparison.h"

#define SUT_TYPE_PAIR_TABLE (sut_pair_table_get_type ())
G_DECLARE_FINAL_TYPE (SutPairTable, sut_pair_table, SUT, PAIR_TABLE, GtkBox)

/* @comparison: (nullable) */
void sut_pair_table_set_comparison (SutPairTable *self, SutComparison *comparison);
void sut_pair_table_start_search (SutPairTable *self);
