/* The vocabulary in a GGUF file's metadata. Its ids are the model's rows. */
#pragma once

#include "core/formats/sut-checkpoint.h"
#include "core/tokenizers/sut-tokenizer.h"

gboolean sut_checkpoint_has_vocabulary (SutCheckpoint *checkpoint);
/* @checkpoint has one; @name is its file. Returns: (transfer full) */
SutTokenizer *sut_tokenizer_read_gguf (SutCheckpoint *checkpoint, const char *name, GError **error);
