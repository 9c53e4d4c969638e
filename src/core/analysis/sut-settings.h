/* A model's configuration and metadata as leaves, to be listed in one tree with its keys. */

#pragma once

#include "core/model/sut-model.h"

/* The first level of their paths. */
#define SUT_SETTINGS_CONFIG "(config)"
#define SUT_SETTINGS_METADATA "(metadata)"

/* Reads config.json; one that is missing or damaged adds nothing. A list, and an object of very many members,
 * is one value. Returns: (transfer full): of SutEntry. */
GPtrArray *sut_settings_list (SutModel *model);
/* Those of @settings that are @key or lie below it, as a model to save as JSON. Returns: (transfer full) */
SutModel *sut_settings_extract (SutModel *model, const GPtrArray *settings, const char *key);
