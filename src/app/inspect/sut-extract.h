/* Writes a node of the tree as a file of its own. The document stays as it is. */

#pragma once

#include "app/outline/sut-browser.h"

/* @settings: (nullable): the list that @node comes from, if it is no key of @model. */
void sut_extract_start (SutBrowser *view, SutModel *model, const GPtrArray *settings,
                        const SutOutlineNode *node, const char *path);
