/* Writes a node of the tree as a file of its own. The document stays as it is. */

#pragma once

#include "app/outline/sut-browser.h"
#include "app/sut-task.h"

/* @slot is a field of @view. @settings: (nullable): the list that @node comes from, if it is no key of
 * @model. */
void sut_extract_start (SutBrowser *view, SutTask **slot, SutModel *model, const GPtrArray *settings,
                        const SutOutlineNode *node, const char *path);
