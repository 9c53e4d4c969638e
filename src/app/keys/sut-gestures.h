/* Turns what the user does in the Keys view into steps of the document. Each gesture is worked out on a
 * worker, once those before it have taken effect, so that quick hands lose nothing. */
#pragma once

#include "app/keys/sut-key-sheet.h"
#include "app/sut-document.h"

#define SUT_TYPE_GESTURES (sut_gestures_get_type ())
G_DECLARE_FINAL_TYPE (SutGestures, sut_gestures, SUT, GESTURES, GObject)

SutGestures *sut_gestures_new (SutDocument *document);

/* Links the keys of @ranks in @sheet, and their like in every layer. */
void sut_gestures_link (SutGestures *self, SutKeySheet *sheet, const guint ranks[SUT_N_SIDES]);
void sut_gestures_link_same_names (SutGestures *self, SutKeySheet *sheet);
/* Removes every link that ends at the key of @rank on @side. */
void sut_gestures_unlink (SutGestures *self, SutKeySheet *sheet, SutSide side, guint rank);
