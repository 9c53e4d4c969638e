#pragma once

#include "app/sut-banner.h"
#include "app/sut-window.h"

typedef void (*SutWindowFunc) (SutWindow *self);

struct _SutWindow
{
  AdwApplicationWindow parent_instance;

  SutDocument *document;
  AdwToast *toast;       /* the latest; nullable */
  SutLocation *noted[2]; /* the A and B that the banner last spoke of; compared, never read */
  guint banner_side;     /* 0 for A */
  gboolean is_narrow;
  gboolean was_in_keys;
  gboolean is_closing;

  /* What waits for an answer: sut-window-saving.c */
  SutWindowFunc after_question; /* would lose the steps */
  SutWindowFunc after_conform;
  gboolean waits_to_conform; /* for the document to finish its requests */
  char *next_a;
  char *next_b;
  char *next_tokenizer;
  char *next_config;

  GtkWidget *models;
  GtkWidget *a_button;
  GtkWidget *b_button;
  GtkStack *title_stack;
  GtkScrolledWindow *switcher_frame; /* lets the window shrink before the switcher has */
  AdwViewSwitcher *switcher;
  GtkWidget *edit_buttons;
  GtkButton *save_button;
  GtkStack *pages;
  AdwStatusPage *start_page;
  AdwViewStack *views;
  GtkWidget *steps_panel;
  SutBanner *notes_banner;
  SutBanner *mapping_banner;
  GtkWidget *activity_bar;
  GtkWidget *drop_zones;
  AdwToastOverlay *toasts;
};

/* sut-window-actions.c */
void sut_window_add_actions (SutWindow *self);
void sut_window_update_actions (SutWindow *self);
void sut_window_choose_b (SutWindow *self);
gboolean sut_window_shows_sample (SutWindow *self);

/* sut-window-saving.c */

/* Calls @func, which loses the steps, once the user has saved or given them up. */
void sut_window_ask_then (SutWindow *self, SutWindowFunc func);
/* Calls @func (nullable) once no `template` awaits `conform`, asking the user where there is a choice. */
void sut_window_conform_then (SutWindow *self, SutWindowFunc func);
void sut_window_save (SutWindow *self);
void sut_window_save_as (SutWindow *self);
void sut_window_save_recipe (SutWindow *self);
