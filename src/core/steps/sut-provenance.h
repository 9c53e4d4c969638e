/* The recipe that a saved folder holds: the steps that made it, then as comments what they were run on, and
 * the recipe of that input if it had one. It holds no date, so the same steps give the same folder. */
#pragma once

#include "core/model/sut-save.h"
#include "core/steps/sut-history.h"

/* sut_save_plan_new() for the current model, with that recipe. It opens the files that steps name, so it may
 * block. Returns: (transfer full) */
SutSavePlan *sut_history_plan_save (SutHistory *history, const SutSaveOptions *options, GError **error);
