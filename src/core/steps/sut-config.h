/* A model's config.json, as the steps that keep it true need it: read while preparing, changed while
 * applying. A model may have none, and a damaged one does not stop the weights from being edited. */
#pragma once

#include "core/io/sut-json-edit.h"
#include "core/steps/sut-step.h"

#define SUT_CONFIG_NAME "config.json"

typedef struct _SutConfig SutConfig;

/* Reads the disk. Returns: (transfer full): never NULL. */
SutConfig *sut_config_read (SutModel *model);
/* The same for another JSON side file. @name must outlive it. */
SutConfig *sut_config_read_named (SutModel *model, const char *name);
/* The same as the prepare() of a step that reads nothing else. */
gpointer sut_config_prepare (SutStep *step, SutState *state, SutJob *job, GError **error);
void sut_config_free (SutConfig *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutConfig, sut_config_free)

/* Returns: `vocab_size`, of the text model if there are several models; 0 if it is not known. */
gint64 sut_config_get_vocab_size (SutConfig *self);
/* If all floating-point tensors of @model, which is still being built, have one dtype, gives it a config.json
 * that says so wherever this one names a dtype. */
void sut_config_update_dtype (SutConfig *self, SutModel *model, SutNotes *notes);

/* Returns: (transfer none) (nullable) */
const SutJson *sut_config_get_root (SutConfig *self);
/* Returns: (transfer full): the JSON text of @node. */
char *sut_config_dup_spelling (SutConfig *self, const SutJson *node);
/* Fails if the file is absent or damaged. */
gboolean sut_config_require (SutConfig *self, GError **error);
/* Returns: (transfer full) (nullable): NULL if the file is absent, or damaged, of which @notes are warned. */
SutJsonEdit *sut_config_begin (SutConfig *self, SutNotes *notes);
/* Gives @model, which is still being built, the edited file, and tells @notes which fields changed.
 * Returns: whether any did. */
gboolean sut_config_commit (SutConfig *self, SutJsonEdit *edit, SutModel *model, SutNotes *notes);
/* Returns: (transfer container): the members, at any depth, that have one of @names (ended by NULL). Where
 * the model has parts, such as text and vision, only those of the part that @key belongs to. */
GPtrArray *sut_config_find (SutConfig *self, const char *const *names, const char *key);
/* Returns: the first of them that is an integer, else @fallback. */
gint64 sut_config_find_int (SutConfig *self, const char *const *names, const char *key, gint64 fallback);
/* Changes those of them that are @from into @to. Returns: how many. */
guint sut_config_replace_ints (SutConfig *self, SutJsonEdit *edit, const char *const *names, const char *key,
                               gint64 from, gint64 to);
/* Sets an argument that timm builds the model with, in the config.json at @root. */
void sut_config_set_timm_argument (SutJsonEdit *edit, const SutJson *root, const char *name, gint64 value);
