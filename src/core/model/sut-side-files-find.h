/* Finding the files that go with a model's weights. */
#pragma once

#include "core/model/sut-model.h"

/* Sets the side files and the folders of @model, which is being opened and has the rest of its location. */
gboolean sut_model_find_side_files (SutModel *model, const SutOpenOptions *options, GError **error);

/* Returns: (transfer full): the set of the absolute paths of the files that hold @checkpoint as it was read:
 * the file itself, or the index and the shards. */
GHashTable *sut_checkpoint_list_paths (SutCheckpoint *checkpoint);
/* Adds to the set @files each SutFile that @checkpoint reads from, taking no reference. */
void sut_checkpoint_collect_files (SutCheckpoint *checkpoint, GHashTable *files);
/* Whether any side file is a tokenizer's, if only its settings. */
gboolean sut_model_has_tokenizer_file (SutModel *model);
