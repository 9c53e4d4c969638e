/* What the files that make a vocabulary share. All return (transfer full); @files is of SutSideFile. */
#pragma once

#include "core/model/sut-vocabulary.h"

/* Whether one of @files has the name of a file that holds pieces. */
gboolean _sut_vocabulary_is_among (const GPtrArray *files);
/* For @files of which that holds. @checkpoint: (nullable) */
SutVocabulary *_sut_vocabulary_read_files (const GPtrArray *files, SutCheckpoint *checkpoint, GError **error);
/* For a file that needs no other. */
SutTokenizer *_sut_vocabulary_read_tokenizer (SutSideFile *file, GError **error);
SutPieces *_sut_vocabulary_copy_pieces (const SutPieces *pieces);
