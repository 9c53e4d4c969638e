/* Small sampled pictures of the largest tensors below a node, made only while the gallery is mapped.
 * Each activates `outline.show`. It hides while it has none. */
#pragma once

#include "core/analysis/sut-outline.h"

#include <adwaita.h>

#define SUT_TYPE_GALLERY (sut_gallery_get_type ())
G_DECLARE_FINAL_TYPE (SutGallery, sut_gallery, SUT, GALLERY, AdwBin)

void sut_gallery_show (SutGallery *self, SutOutline *outline, guint node);
