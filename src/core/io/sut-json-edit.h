/* Changes to a JSON document that leave every other byte as it was. A @json argument is JSON
 * text. Nodes belong to the document; changes inside a replaced or removed node are ignored. */
#pragma once

#include "core/io/sut-json.h"

typedef struct _SutJsonEdit SutJsonEdit;

SutJsonEdit *sut_json_edit_new (SutJsonDoc *doc);
void sut_json_edit_free (SutJsonEdit *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutJsonEdit, sut_json_edit_free)

void sut_json_edit_replace (SutJsonEdit *self, const SutJson *node, const char *json);
void sut_json_edit_replace_int (SutJsonEdit *self, const SutJson *node, gint64 value);
/* Gives the member @node another key, which is plain text. */
void sut_json_edit_rename (SutJsonEdit *self, const SutJson *node, const char *key);
/* Takes a member or an element out of its container. */
void sut_json_edit_remove (SutJsonEdit *self, const SutJson *node);
/* Adds to the end of @container, indented like its last child. @key is plain text; NULL for an array. */
void sut_json_edit_append (SutJsonEdit *self, const SutJson *container, const char *key, const char *json);
/* Replaces the member @key of @object, or appends it. */
void sut_json_edit_set (SutJsonEdit *self, const SutJson *object, const char *key, const char *json);

/* Returns: (transfer full): the new text, equal to the document's if nothing differs. */
GBytes *sut_json_edit_apply (SutJsonEdit *self);
