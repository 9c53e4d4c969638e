/* What a configuration says about the tie between a language model's embedding and its head. */
#pragma once

#include "core/model/sut-model.h"

#define SUT_TIE_SETTING "tie_word_embeddings"
#define SUT_IMPLIED_HEAD "lm_head.weight"

typedef enum
{
  SUT_CLAIM_NOTHING,
  SUT_CLAIM_TIED, /* in so many words, or by transformers' default */
  SUT_CLAIM_UNTIED,
} SutTieClaim;

/* Reads the disk. Returns: (transfer full) (nullable): NULL if there is no such file, or it is not JSON. */
SutJsonDoc *sut_ties_read_json (SutModel *model, const char *name);

/* @config: (nullable): config.json. */
SutTieClaim sut_ties_get_claim (SutJsonDoc *config);
/* Whether @config names a class that predicts tokens. */
gboolean sut_ties_wants_head (SutJsonDoc *config);
/* Whether @entry is called like the matrix that turns hidden states into the scores of tokens. */
gboolean sut_ties_is_head (const SutEntry *entry);
/* Whether it is called like a stack's own name for the embedding that encoder and decoder share. */
gboolean sut_ties_is_shared_alias (const SutEntry *entry);
/* Returns: (transfer none) (nullable): the input embedding, if it has @n_rows. */
SutEntry *sut_ties_find_embedding (SutCheckpoint *checkpoint, gint64 n_rows);
/* transformers leaves a language model's tied head out of a safetensors file, and ties it when loading.
 * @config: (nullable): the root of config.json.
 * Returns: (transfer none) (nullable): the embedding that stands for an absent SUT_IMPLIED_HEAD. */
SutEntry *sut_ties_find_implied_head (SutCheckpoint *checkpoint, const SutJson *config);
