/* Files that another program may still be appending to, such as the log of a training run. */
#pragma once

#include "core/io/sut-file.h"

/* From now on, growing is no change: @self stands for the bytes that it had when it was opened. Call it
 * before another thread has @self. */
void sut_file_allow_growth (SutFile *self);
gboolean sut_file_may_grow (SutFile *self);
