/* What a group holds: its totals, its largest tensors and where its bytes are. For the root, also the
 * model's metadata, its side files, and what opening it had to say. */
#pragma once

#include "core/analysis/sut-outline.h"
#include "core/model/sut-model.h"

#include <adwaita.h>

#define SUT_TYPE_GROUP_SUMMARY (sut_group_summary_get_type ())
G_DECLARE_FINAL_TYPE (SutGroupSummary, sut_group_summary, SUT, GROUP_SUMMARY, AdwBin)

/* @outline was made of @model. */
void sut_group_summary_show (SutGroupSummary *self, SutModel *model, SutOutline *outline, guint node);
