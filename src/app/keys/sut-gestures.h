/* Turns what the user does in the Keys view into steps of the document. Each gesture is worked out on a
 * worker, once those before it have taken effect, so that quick hands lose nothing. */
#pragma once

#include "app/keys/sut-key-drop.h"
#include "app/sut-document.h"

#define SUT_TYPE_GESTURES (sut_gestures_get_type ())
G_DECLARE_FINAL_TYPE (SutGestures, sut_gestures, SUT, GESTURES, GObject)

SutGestures *sut_gestures_new (SutDocument *document);

/* Takes @drop. Links its keys, and their like in every layer, by its fitting of that @index. */
void sut_gestures_link (SutGestures *self, SutKeySheet *sheet, SutKeyDrop *drop, guint index);
void sut_gestures_link_same_names (SutGestures *self, SutKeySheet *sheet);
/* Both pass over those of @edges (SutKeyEdge of @sheet) that are of the other kind. */
void sut_gestures_unlink (SutGestures *self, SutKeySheet *sheet, const GPtrArray *edges);
void sut_gestures_accept (SutGestures *self, SutKeySheet *sheet, const GPtrArray *edges);
