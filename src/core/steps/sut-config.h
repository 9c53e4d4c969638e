/* A model's config.json, as the steps that keep it true need it: read while preparing, changed while
 * applying. A model may have none, and a damaged one does not stop the weights from being edited. */
#pragma once

#include "core/model/sut-model.h"

#define SUT_CONFIG_NAME "config.json"

typedef struct _SutConfig SutConfig;

/* Reads the disk. Returns: (transfer full): never NULL. */
SutConfig *sut_config_read (SutModel *model);
void sut_config_free (SutConfig *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutConfig, sut_config_free)

/* Returns: `vocab_size`, of the text model if there are several models; 0 if it is not known. */
gint64 sut_config_get_vocab_size (SutConfig *self);
/* If all floating-point tensors of @model, which is still being built, have one dtype, gives it a config.json
 * that says so wherever this one names a dtype. */
void sut_config_update_dtype (SutConfig *self, SutModel *model, SutNotes *notes);
