/* Which part of a matrix is in view, and which elements the pointer and the cursor are on. It holds no size
 * in pixels, so several heatmaps can share one and move together.
 *
 * At first the matrix is stretched over the plot. Zooming in widens the squeezed axis until cells are
 * square, and both axes from then on.
 *
 * Signals: "moved" after a pan or a zoom; "pointed" after the pointer or the cursor has moved. */
#pragma once

#include "core/analysis/sut-heatmap.h"

#include <glib-object.h>

#define SUT_TYPE_VIEWPORT (sut_viewport_get_type ())
G_DECLARE_FINAL_TYPE (SutViewport, sut_viewport, SUT, VIEWPORT, GObject)

/* A viewport laid over a plot. Lengths are in pixels. */
typedef struct
{
  int room_width, room_height; /* what was offered */
  int width, height;           /* what the matrix covers of that */
  double cell_width, cell_height;
  double column, row; /* at the top left corner */
  SutRegion region;   /* the elements that show, whole or in part */
} SutFrame;

typedef struct
{
  gint64 row, column;
} SutSpot;

typedef enum
{
  SUT_MARK_CURSOR,
  SUT_MARK_POINTER,
  SUT_MARK_ANCHOR, /* the corner of the selection that faces the cursor */
  SUT_N_MARKS,
} SutMark;

/* Both counts are at least 1. Returns: (transfer full) */
SutViewport *sut_viewport_new (gint64 rows, gint64 columns);
gboolean sut_viewport_has_extent (SutViewport *self, gint64 rows, gint64 columns);

SutFrame sut_viewport_get_frame (SutViewport *self, int room_width, int room_height);
/* The element at, or nearest to, a point of the plot. */
SutSpot sut_frame_get_spot (const SutFrame *self, double x, double y);

/* What lies at (@x, @y) of the plot stays there. A @factor of 0 shows everything, and an infinite one
 * shows single values. */
void sut_viewport_zoom (SutViewport *self, const SutFrame *frame, double factor, double x, double y);
gboolean sut_viewport_can_zoom_in (SutViewport *self, const SutFrame *frame);
gboolean sut_viewport_can_zoom_out (SutViewport *self, const SutFrame *frame);
/* Moves the view from @frame by so many pixels. */
void sut_viewport_pan (SutViewport *self, const SutFrame *frame, double dx, double dy);
/* Pans no further than it takes to show @spot. */
void sut_viewport_reveal (SutViewport *self, const SutFrame *frame, SutSpot spot);

/* @spot: (nullable): it is moved inside the matrix. Setting the cursor clears the other marks. */
void sut_viewport_set_mark (SutViewport *self, SutMark mark, const SutSpot *spot);
/* Returns: (transfer none) (nullable) */
const SutSpot *sut_viewport_get_mark (SutViewport *self, SutMark mark);
/* Moves the cursor to @spot, and selects from there to where the selection began. */
void sut_viewport_extend (SutViewport *self, SutSpot spot);
/* Returns: FALSE, leaving @region alone, unless several elements are selected. */
gboolean sut_viewport_get_selection (SutViewport *self, SutRegion *region);
/* Puts @spot in the middle; if @closely, with single values showing. */
void sut_viewport_center (SutViewport *self, SutSpot spot, gboolean closely);
