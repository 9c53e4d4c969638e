/* Asks how dropped keys should fit, where there is more to it than a copy. */
#pragma once

#include "app/keys/sut-gestures.h"

/* Takes @drop, which has fittings, and hands it to @gestures with the answer. */
void sut_key_question_present (GtkWindow *parent, SutGestures *gestures, SutKeySheet *sheet,
                               SutKeyDrop *drop);
