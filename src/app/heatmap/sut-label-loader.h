/* Reads a model's token labels on a worker, once they are asked for.
 *
 * Signal: "loaded". */

#pragma once

#include "app/heatmap/sut-token-axis.h"

#include <glib-object.h>

#define SUT_TYPE_LABEL_LOADER (sut_label_loader_get_type ())
G_DECLARE_FINAL_TYPE (SutLabelLoader, sut_label_loader, SUT, LABEL_LOADER, GObject)

/* @tensor (nullable) is one of @model's. Returns: its axis, which has no labels until they are loaded, and is
 * valid until a call for another model. */
SutTokenAxis sut_label_loader_find (SutLabelLoader *self, SutModel *model, SutTensor *tensor);
