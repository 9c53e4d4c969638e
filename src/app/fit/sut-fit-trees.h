/* A's tree beside B's. Dragging a key or a sub-tree of B into A's, or the Take button, adds a `take` step. */
#pragma once

#include "app/sut-document.h"
#include "core/analysis/sut-outline.h"

#define SUT_TYPE_FIT_TREES (sut_fit_trees_get_type ())
G_DECLARE_FINAL_TYPE (SutFitTrees, sut_fit_trees, SUT, FIT_TREES, GtkBox)

/* The outlines are of @document's two models. */
void sut_fit_trees_show (SutFitTrees *self, SutDocument *document, SutOutline *a, SutOutline *b);
