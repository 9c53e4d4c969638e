/* A classifier's head: the tensors that have the class axis, and the labels that go with it. */
#pragma once

#include "core/steps/sut-config.h"

/* @pattern: (nullable): names the tensors; else they are found by name and by the number of classes.
 * Returns: (transfer container): of SutEntry, never empty, all with the same number of classes. */
GPtrArray *sut_head_find (SutCheckpoint *checkpoint, SutConfig *config, const char *pattern, GError **error);
int sut_head_get_axis (const SutEntry *entry);

/* Returns: (transfer full): the @count labels, with LABEL_n for any that @config does not name. */
GPtrArray *sut_labels_read (SutConfig *config, gint64 count);
/* Puts @labels in the place of the @old_count that @config has, in @state's model. */
void sut_labels_write (SutConfig *config, gint64 old_count, const GPtrArray *labels, SutState *state);
