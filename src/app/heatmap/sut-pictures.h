/* The pictures of one matrix, made on workers: an overview of all of it, which sets the colour scale and
 * stands behind everything, and a detail of what is in view. A large one comes sampled first, then exact,
 * and each stays until the next has arrived.
 *
 * Signal: "changed", when a picture, the norms or an error have arrived. */
#pragma once

#include "app/heatmap/sut-tile-cache.h"
#include "app/heatmap/sut-viewport.h"
#include "core/analysis/sut-colormap.h"
#include "core/analysis/sut-norms.h"

#define SUT_TYPE_PICTURES (sut_pictures_get_type ())
G_DECLARE_FINAL_TYPE (SutPictures, sut_pictures, SUT, PICTURES, GObject)

/* @matrix is of rank 2 and not empty. Nothing is read before the first request. @cache must outlive
 * the pictures. Returns: (transfer full) */
SutPictures *sut_pictures_new (SutTensor *matrix, SutTileCache *cache);

/* Asks for @frame's region at @density pixels of the screen to one of the frame's. */
void sut_pictures_request (SutPictures *self, const SutFrame *frame, int density, gboolean norms);
/* Drops the work under way; the next request takes it up again. */
void sut_pictures_pause (SutPictures *self);

/* These return: (transfer none) (nullable), valid until the next signal. */
const SutHeatmap *sut_pictures_get_overview (SutPictures *self);
/* The best picture of what was last requested: the detail, else the overview. */
const SutHeatmap *sut_pictures_get_front (SutPictures *self);
const GError *sut_pictures_get_error (SutPictures *self);
/* They follow the exact overview, if the latest request asked for them. */
const SutNorms *sut_pictures_get_norms (SutPictures *self);
/* The front picture's cell that holds @spot. @covered: (out): the elements in that cell. */
const SutCell *sut_pictures_get_cell (SutPictures *self, SutSpot spot, SutRegion *covered);

void sut_pictures_set_scale (SutPictures *self, const SutColorScale *scale);
/* Returns: (transfer none) (nullable): NULL until one is set. */
const SutColorScale *sut_pictures_get_scale (SutPictures *self);
/* Fills @pixels, which has @density times @frame's width and height, wherever a picture has something. */
void sut_pictures_compose (SutPictures *self, const SutFrame *frame, int density, guint32 *pixels);
void sut_pictures_compose_overview (SutPictures *self, const SutFrame *frame, guint32 *pixels);
/* Where the front picture, which must have come with a scale, has a lone NaN or a value far beyond the scale:
 * one pixel is easy to miss. Returns: (transfer none): of a few SutSpot. */
const GArray *sut_pictures_get_rarities (SutPictures *self);
