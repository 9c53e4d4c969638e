#pragma once

#include "app/recovery/sut-keeper.h"
#include "app/recovery/sut-watcher.h"
#include "app/start/sut-start-page.h"
#include "app/sut-banner.h"
#include "app/sut-task.h"
#include "app/sut-window.h"

typedef void (*SutWindowFunc) (SutWindow *self);

struct _SutWindow
{
  AdwApplicationWindow parent_instance;

  SutDocument *document;
  AdwToast *toast;     /* the latest; nullable */
  SutModel *opened[2]; /* A and B as they were opened; nullable */
  guint banner_side;   /* 0 for A */
  gboolean is_narrow;
  gboolean was_in_keys;
  gboolean is_closing;
  gboolean has_notified;

  /* What waits for an answer: sut-window-saving.c */
  SutWindowFunc after_question; /* would lose the steps */
  SutWindowFunc after_conform;
  gboolean waits_to_conform; /* for the document to finish its requests */
  char *next_a;
  char *next_b;
  char *next_tokenizer;
  char *next_config;

  /* sut-window-recovery.c */
  SutKeeper *keeper;
  SutWatcher *watcher;
  SutUnsaved *offered;  /* by the banner; nullable, as are the next two */
  SutUnsaved *reviewed; /* in the latest dialog */
  SutSlot *restoring;   /* of @reviewed, while the document replays it */
  SutTask *searching;
  SutTask *discarding;

  GtkWidget *models;
  GtkWidget *a_button;
  GtkWidget *b_button;
  GtkStack *title_stack;
  GtkScrolledWindow *switcher_frame; /* lets the window shrink before the switcher has */
  AdwViewSwitcher *switcher;
  GtkWidget *edit_buttons;
  GtkButton *save_button;
  GtkStack *pages;
  SutStartPage *start_page;
  AdwViewStack *views;
  GtkWidget *steps_panel;
  SutBanner *changed_banner;
  SutBanner *unsaved_banner;
  SutBanner *notes_banner;
  SutBanner *mapping_banner;
  GtkWidget *activity_bar;
  GtkWidget *drop_zones;
  AdwToastOverlay *toasts;
};

/* sut-window-actions.c */
void sut_window_add_actions (SutWindow *self);
void sut_window_update_actions (SutWindow *self);
gboolean sut_model_is_sample (SutModel *model);

/* sut-window-layout.c */
void sut_window_restore_layout (SutWindow *self);
void sut_window_remember_layout (SutWindow *self);

/* sut-window-recovery.c */
void sut_window_start_recovery (SutWindow *self);
void sut_window_end_recovery (SutWindow *self);
void sut_window_reload (SutWindow *self);
/* Offers what a crash has left for A, or for any model while none is open. */
void sut_window_look_for_unsaved (SutWindow *self);

/* sut-window-saving.c */

/* Calls @func, which loses the steps, once the user has saved or given them up. */
void sut_window_ask_then (SutWindow *self, SutWindowFunc func);
/* Calls @func (nullable) once no `template` awaits `conform`, asking the user where there is a choice. */
void sut_window_conform_then (SutWindow *self, SutWindowFunc func);
/* Tells the desktop when a long save ends while the user is in another program. */
void sut_window_notify_of_saves (SutWindow *self);
void sut_window_save (SutWindow *self);
void sut_window_save_as (SutWindow *self);
void sut_window_save_recipe (SutWindow *self);
