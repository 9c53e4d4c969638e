/* What `conform` did with every key, as lists and as JSON. */
#pragma once

#include "core/io/sut-json-writer.h"
#include "core/model/sut-links.h"

/* Returns: (transfer container): the keys of @checkpoint, one side of a mapping, whose fate has @status. */
GPtrArray *sut_mapping_list_keys (SutCheckpoint *checkpoint, const SutKeyFate *fates, SutKeyStatus status);
/* Returns: (transfer full): "KEY ([3], not [4])" */
char *sut_link_describe_mismatch (const SutLink *link, const SutEntry *target);
/* Returns: (transfer full): that for each of the template's mismatched keys. */
GPtrArray *sut_mapping_list_mismatches (SutMapping *self);

/* Writes members of the object that @writer has open. */
void sut_mapping_write_json (SutMapping *self, SutJsonWriter *writer);
/* Says how many keys were copied, renamed, transformed and cast. */
void sut_mapping_describe_treatments (SutMapping *self, SutNotes *notes);
