/* What Inspect and Compare have in common: an outline of the document beside a heatmap board, reloaded only
 * while it is shown. It has the `view.` actions of sut-view-table.h, `outline.copy-key`, `outline.sort`, and
 * `outline.show`, which takes a node's number. */
#pragma once

#include "app/heatmap/sut-heatmap-board.h"
#include "app/outline/sut-outline-view.h"
#include "app/sut-document.h"

#define SUT_TYPE_BROWSER (sut_browser_get_type ())
G_DECLARE_DERIVABLE_TYPE (SutBrowser, sut_browser, SUT, BROWSER, AdwBin)

struct _SutBrowserClass
{
  AdwBinClass parent_class;

  /* The document has changed, and the view is mapped. */
  void (*reload) (SutBrowser *self);
};

/* Follows @document's steps. @outline and @board are the subclass's children. */
void sut_browser_set_up (SutBrowser *self, SutDocument *document, SutOutlineView *outline,
                         SutHeatmapBoard *board);
/* Returns: (transfer none) */
SutDocument *sut_browser_get_document (SutBrowser *self);
/* Reloads now, or when the view is next shown. */
void sut_browser_invalidate (SutBrowser *self);

/* Shows @outline (nullable), made of A. What is open and selected is kept for as long as A's path stays. */
void sut_browser_show_outline (SutBrowser *self, SutOutline *outline, const char *title);
/* Returns: the selected node, or SUT_OUTLINE_NONE if there is no outline. */
guint sut_browser_get_selected (SutBrowser *self);
/* Returns: (transfer full): the selected node's key, or the root's title; printable. */
char *sut_browser_dup_heading (SutBrowser *self);
