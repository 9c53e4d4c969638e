#pragma once

#include "app/heatmap/sut-axes-bar.h"
#include "app/heatmap/sut-heatmap-board.h"
#include "app/heatmap/sut-heatmap-panel.h"
#include "app/sut-task.h"

enum
{
  PANEL_A,
  PANEL_B,
  PANEL_DIFFERENCE,
  N_PANELS,
};

typedef enum
{
  CHOICE_REDUCTION,
  CHOICE_RANGE,
  CHOICE_MAP,
  N_CHOICES,
} Choice;

struct _SutHeatmapBoard
{
  GtkWidget parent_instance;

  SutHeatmapPanel *panels[N_PANELS];
  SutAxesBar *axes;
  GtkWidget *toolbar;
  GtkLabel *status;
  GtkPopover *prompt;
  GtkLabel *question;
  GtkEditable *answer;

  SutDocument *document;
  int choices[N_CHOICES];
  SutEntry *entries[2]; /* nullable */
  gboolean is_pair;
  SutTokenAxis tokens[2];
  int active; /* the panel that commands apply to */
  SutRegion selection;

  /* sut-board-commands.c */
  gboolean (*answered) (SutHeatmapBoard *self, const char *text);
  SutTask *locating, *copying;
};

/* sut-board-commands.c */
void sut_board_install_commands (GtkWidgetClass *widget_class);
void sut_board_answer_cb (SutHeatmapBoard *self);
/* sut-board-export.c */
void sut_board_install_exports (GtkWidgetClass *widget_class);

/* The selection, or else the cursor's cell. Returns: FALSE if the active panel has neither. */
gboolean sut_board_get_marked (SutHeatmapBoard *self, SutRegion *region);
/* Returns: (transfer none) (nullable): the active panel's, while it shows a heatmap. */
const SutPlot *sut_board_get_plot (SutHeatmapBoard *self);
