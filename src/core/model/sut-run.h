/* Training runs. T5X, Orbax and Flax keep one checkpoint per step in a run folder, beside what the steps
 * share, such as `config.gin`. A user may name the run, a step, or a step's index. */
#pragma once

#include "core/model/sut-model.h"

/* Returns: (transfer full) (nullable): the path of the finished step with the highest number in @folder. */
char *sut_run_find_latest_step (const char *folder);
/* Whether @location's run has another step than the one that was opened. */
gboolean sut_run_has_other_steps (const SutLocation *location);
/* Whether the side files of @model include a step, as when a training script exports beside its run. */
gboolean sut_run_is_among_side_files (SutModel *model);
/* Returns: (transfer full) (nullable): the step folder of which the file at @path is the index. */
char *sut_run_find_step_of_index (const char *path);

/* Sets @location's run folder, if its weights are a step of one. */
void sut_run_locate (SutLocation *location);
/* Whether the user named the run itself, not one of its steps. */
gboolean sut_run_was_named (const SutLocation *location);
/* Returns: (transfer full) (nullable): the path of the tokenizer that @gin, in the run at @folder, names. */
char *sut_run_find_tokenizer (const char *folder, const GString *gin);
/* Whether @name, relative to @location's folder, is a step or part of one rather than a side file. */
gboolean sut_run_holds_weights (const SutLocation *location, const char *name);

/* Returns: (transfer full): what @model's step is called in a run folder of @format. */
char *sut_run_name_step (SutModel *model, const SutFormat *format);
/* Adds to the set @names the parts of any checkpoint that is the folder @step of @root, relative to @root. */
void sut_run_list_step (const char *root, const char *step, GHashTable *names);
/* Warns if the run at @folder has a step that loaders would take instead of one called @step_name. */
void sut_run_warn_of_later_step (const char *folder, const char *step_name, SutNotes *notes);
