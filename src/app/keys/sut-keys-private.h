/* Shared by the Keys view and its actions. */
#pragma once

#include "app/heatmap/sut-heatmap-board.h"
#include "app/keys/sut-gestures.h"
#include "app/keys/sut-key-curves.h"
#include "app/keys/sut-key-files.h"
#include "app/keys/sut-key-source.h"
#include "app/keys/sut-keys-view.h"
#include "app/sut-task.h"

#define SUT_N_KEY_FILTERS 4

struct _SutKeysView
{
  AdwBin parent_instance;

  SutDocument *document;
  SutKeySource *source;
  SutGestures *gestures;
  SutKeySheet *sheet; /* nullable; the source owns it */
  SutTask *rule_task;
  SutExportKind export_kind;
  gboolean updating;            /* the selections change, but not by the user */
  SutSide active_side;          /* of the latest selection */
  gboolean chosen[SUT_N_SIDES]; /* the user selected there, rather than a partner being brought along */
  gboolean was_shown;

  GtkStack *pages;
  GtkToggleButton *filters[SUT_N_KEY_FILTERS], *shows_heatmaps;
  GtkButton *accept_sure;
  GtkWidget *finish, *matching, *accept;
  SutKeyList *lists[SUT_N_SIDES];
  SutKeyCurves *curves;
  GtkStack *heatmaps; /* once shown, it keeps its room, so that a click moves no row */
  GtkWidget *no_heatmaps;
  SutHeatmapBoard *board;
  GtkLabel *status, *remark;
};

typedef const GArray *(*SutGetRanksFunc) (SutKeyList *list);

/* sut-keys-view.c; these need a sheet. */

/* Returns: (transfer full) (nullable): NULL unless both sides have such rows. */
SutKeyDrop *sut_keys_view_make_drop (SutKeysView *self, SutGetRanksFunc get_ranks);
/* Returns: (transfer container): the edges of the rows that were selected last. */
GPtrArray *sut_keys_view_list_active_edges (SutKeysView *self);
/* Returns: (nullable): the one of the active @edges that the selection singles out. */
const SutKeyEdge *sut_keys_view_find_selected_edge (SutKeysView *self, const GPtrArray *edges);

/* sut-keys-rule.c */

/* Opens the rule editor on the selected rows, or on their link or suggestion. Needs a sheet. */
void sut_keys_view_write_rule (SutKeysView *self);

/* sut-keys-actions.c */

void sut_keys_actions_install (GtkWidgetClass *widget_class);
/* These answer the lists' signals "dropped" and "activated". */
void sut_keys_actions_drop (SutKeysView *self);
void sut_keys_actions_activate (SutKeysView *self);
