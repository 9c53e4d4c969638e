/* Chooses how a tensor of more than two axes is laid out, and slides along the axes that are left. It hides
 * for any other tensor.
 *
 * Signal: "changed", when the user has changed the plane. */

#pragma once

#include "core/analysis/sut-plane.h"

#include <adwaita.h>

#define SUT_TYPE_AXES_BAR (sut_axes_bar_get_type ())
G_DECLARE_FINAL_TYPE (SutAxesBar, sut_axes_bar, SUT, AXES_BAR, AdwBin)

/* @tensor: (nullable). The choice stays if it has the shape of the one before. */
void sut_axes_bar_set_tensor (SutAxesBar *self, SutTensor *tensor);
/* The chosen plane if @tensor has the bar's shape, else the one that suits it best. */
SutPlane sut_axes_bar_get_plane (SutAxesBar *self, SutTensor *tensor);
/* Slides the fixed axes to @index, which has a position for every axis. */
void sut_axes_bar_slide_to (SutAxesBar *self, const gint64 *index);
