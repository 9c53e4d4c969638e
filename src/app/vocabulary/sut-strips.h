/* The first values of the rows that are on screen, read on a thread when they are first asked for.
 * The signal "loaded", `void (SutStrips *, gpointer data)`, says that more are there. */
#pragma once

#include "app/vocabulary/sut-piece-sheet.h"

#define SUT_STRIP_LENGTH 24

typedef struct
{
  guint row;
  guint count;
  float values[SUT_STRIP_LENGTH];
} SutStrip;

#define SUT_TYPE_STRIPS (sut_strips_get_type ())
G_DECLARE_FINAL_TYPE (SutStrips, sut_strips, SUT, STRIPS, GObject)

SutStrips *sut_strips_new (SutPieceSheet *sheet);
/* Returns: (transfer none) (nullable): NULL until it has been read, and for a row without values. */
const SutStrip *sut_strips_get (SutStrips *self, guint row);
