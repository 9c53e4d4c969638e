/* Shared by the Vocabulary view and its actions. */
#pragma once

#include "app/sut-task.h"
#include "app/vocabulary/sut-draft-bar.h"
#include "app/vocabulary/sut-piece-filters.h"
#include "app/vocabulary/sut-selection-bar.h"
#include "app/vocabulary/sut-sentence.h"
#include "app/vocabulary/sut-vocabulary-view.h"

struct _SutVocabularyView
{
  AdwBin parent_instance;

  GtkStack *stack;
  AdwStatusPage *no_old;
  GtkProgressBar *progress;
  SutPieceFilters *filters;
  SutPieceList *old, *new;
  SutSelectionBar *selection;
  GtkEditable *text;
  SutSentence *old_split, *new_split;
  SutDraftBar *bar;

  SutDocument *document;
  SutModel *opened;    /* nullable: the A that the draft was begun on */
  SutStep *draft_base; /* nullable: the draft counts while this is the latest vocabulary step */
  gboolean stale;
  guint delay, pulse;
  SutTask *task;
  SutComparison *comparison;
  SutPieceList *active; /* nullable: the list whose selection the actions work on */
};

/* Previews a step called @name whose @option is @path, or ends the preview if @name is NULL. */
void sut_vocabulary_view_begin_draft (SutVocabularyView *self, const char *name, const char *option,
                                      const char *path);
/* Previews the move to B's vocabulary, if it has one, and else nothing. */
void sut_vocabulary_view_use_b (SutVocabularyView *self);

void sut_vocabulary_actions_install (GtkWidgetClass *widget_class);
void sut_vocabulary_actions_update (SutVocabularyView *self);
/* Makes the new piece of @new_row take the old row @old_row. */
void sut_vocabulary_actions_map (SutVocabularyView *self, guint old_row, guint new_row);
