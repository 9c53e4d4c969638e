/* Links say which tensors of a source model fill the keys of a template. A source or a target is a position
 * in the source's or the template's table. Only tensors are linked.
 *
 * Links never change once the step that derives them has returned. A derived set shares all that it does
 * not change, so a recipe may have a step for each of 100,000 keys. */
#pragma once

#include "core/model/sut-key-index.h"
#include "core/model/sut-link.h"
#include "core/model/sut-model.h"

typedef struct _SutLinks SutLinks;

/* Each returns: (transfer full). No key linked; and a copy that may be changed until it is handed on. */
SutLinks *sut_links_new (SutCheckpoint *source, SutModel *template_model);
SutLinks *sut_links_derive (SutLinks *base);
SutLinks *sut_links_ref (SutLinks *self);
void sut_links_unref (SutLinks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLinks, sut_links_unref)

/* These return: (transfer none) */
SutCheckpoint *sut_links_get_source (SutLinks *self);
SutModel *sut_links_get_template (SutLinks *self);
SutKeyIndex *sut_links_get_source_index (SutLinks *self);
SutKeyIndex *sut_links_get_template_index (SutLinks *self);
/* (nullable) */
const SutLink *sut_links_get (SutLinks *self, guint target);

/* Takes a reference to @link; NULL frees the key. */
void sut_links_set (SutLinks *self, guint target, SutLink *link);
/* Whether @target has a link of its own shape. One of another shape is a mismatch, and leaves the key free.
 */
gboolean sut_links_is_filled (SutLinks *self, guint target);
/* Whether @target is filled, and otherwise than in @before; and how many keys are. */
gboolean sut_links_is_newly_filled (SutLinks *self, SutLinks *before, guint target);
guint sut_links_count_newly_filled (SutLinks *self, SutLinks *before);

typedef enum
{
  SUT_KEY_VALUE,      /* not a tensor */
  SUT_KEY_FREE,       /* nothing is linked to it */
  SUT_KEY_MISMATCHED, /* it, or a key tied to it, is linked only to a key of another shape */
  SUT_KEY_TIED,       /* not linked itself, but tied to a key that is, which stands for it */
  SUT_KEY_LINKED,
} SutKeyStatus;

typedef struct
{
  SutKeyStatus status;
  guint leader; /* the key on its own side whose link decides: itself, or one that it is tied to */
} SutKeyFate;

/* What the links make of every key on both sides: all that `conform` and its account need. Immutable. */
typedef struct
{
  SutLinks *links;
  SutKeyFate *sources;   /* one for each entry of the source */
  SutKeyFate *targets;   /* one for each entry of the template */
  gboolean keeps_extras; /* `conform` keeps the tensors that no link uses */
} SutMapping;

/* Returns: (transfer full) */
SutMapping *sut_mapping_new (SutLinks *links);
/* The same as `conform` sees it: one name with two shapes is a mismatch even if no link said so. */
SutMapping *sut_mapping_new_settled (SutLinks *open_links);
SutMapping *sut_mapping_ref (SutMapping *self);
void sut_mapping_unref (SutMapping *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutMapping, sut_mapping_unref)

/* How many of the template's keys have @status. */
guint sut_mapping_count_targets (SutMapping *self, SutKeyStatus status);
