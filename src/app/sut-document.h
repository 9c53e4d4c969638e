/* What a window's views share: the model being edited (A) with its steps, and an optional second one (B).
 * Main thread only. No call blocks: requests run on a worker, one at a time, in the order they were made.
 *
 * Signals, all `void (SutDocument *, gpointer data)`:
 *   "state-changed"  A was opened, or its steps changed
 *   "b-changed"      B was opened, exchanged or closed
 *   "saved"          the steps were saved, as a model or a recipe
 * The property "busy" is TRUE while a request runs.
 *
 * For the window: "toast" (AdwToast *), "failed" (const char *heading, GError *), "long-save-ended" (const
 * char *heading, gboolean succeeded), "choose-part" (GStrv paths, gboolean is_b) and "choose-folder" (const
 * char *path, gboolean is_b).
 */
#pragma once

#include <adwaita.h>

#include "app/recovery/sut-slot.h"
#include "core/model/sut-save.h"
#include "core/steps/sut-history.h"

#define SUT_TYPE_DOCUMENT (sut_document_get_type ())
G_DECLARE_FINAL_TYPE (SutDocument, sut_document, SUT, DOCUMENT, GObject)

/* How a request ends. Every field may be zero, and so may the pointer to the whole. It is copied. */
typedef struct
{
  gpointer owner; /* a GObject, held weakly; no callback runs once it is gone */
  /* Runs after the signals. @error is NULL on success, and G_IO_ERROR_CANCELLED after Cancel. */
  void (*done) (gpointer owner, const GError *error);
  gboolean quiet;     /* @done shows the error, so the window does not */
  const char *toast;  /* plain text, shown on success; after an edit it has an Undo button */
  const char *button; /* the label of another button in its place, which calls @clicked */
  void (*clicked) (gpointer owner);
} SutReply;

SutDocument *sut_document_new (void);

/* These return: (transfer none) (nullable): NULL until A is open, and valid until the next signal. What they
 * return never changes, so take a reference and hand it to any thread. */
SutHistory *sut_document_get_history (SutDocument *self);
SutState *sut_document_get_state (SutDocument *self);
/* A, with the steps in force applied. */
SutModel *sut_document_get_a (SutDocument *self);
/* The state that sut_document_push_links() builds on: the one before the last step if that is a `conform`
 * onto B, else the current one. Its links are NULL if no mapping has begun. */
SutState *sut_document_get_link_state (SutDocument *self);
/* Returns: (transfer none) (nullable) */
SutModel *sut_document_get_b (SutDocument *self);
/* Returns: (transfer none): what A was opened with. */
const SutOpenOptions *sut_document_get_options (SutDocument *self);

/* Opening A forgets its steps without asking. @options: (nullable) */
void sut_document_open_a (SutDocument *self, const char *path, const SutOpenOptions *options,
                          const SutReply *reply);
/* Opens A again with the side file that @options names, and replays its steps, all or nothing. */
void sut_document_reopen_a (SutDocument *self, const SutOpenOptions *options);
void sut_document_open_b (SutDocument *self, const char *path, const SutReply *reply);
/* Answers "choose-folder": opens the file at @path as it lies in @folder, or by itself if that is NULL. */
void sut_document_open_lent (SutDocument *self, const char *path, const char *folder, gboolean is_b);
/* Opens again whichever of A and B was read from a file that has changed, and replays the steps. One that no
 * longer applies is kept with its error. A model that does not open stays as it is, with its steps. @reply
 * is about A. If no file of A has changed, it does as sut_document_retry(). */
void sut_document_reload (SutDocument *self, const SutReply *reply);
/* Replays from the first step that does not apply. Changes nothing if all fail as before. */
void sut_document_retry (SutDocument *self);
/* Opens the model whose steps @slot holds as A, and replays them likewise. */
void sut_document_restore (SutDocument *self, SutSlot *slot, const SutReply *reply);
void sut_document_close_b (SutDocument *self);
/* Exchanges B with A as it was opened, and forgets the steps. */
void sut_document_swap (SutDocument *self);

/* Adds one step, from unquoted @words: its name first, NULL last. */
void sut_document_push (SutDocument *self, const char *const *words, const SutReply *reply);
/* Adds @steps (of SutStep; copied), all or none, as one gesture for Undo. */
void sut_document_push_steps (SutDocument *self, const GPtrArray *steps, const SutReply *reply);
/* The same for `link` and `unlink` steps. As part of the gesture it adds `template B` if no mapping has
 * begun, or takes back a final `conform` onto B. */
void sut_document_push_links (SutDocument *self, const GPtrArray *steps, const SutReply *reply);
/* Adds the steps of the recipe at @path, as one gesture. */
void sut_document_push_recipe (SutDocument *self, const char *path, const SutReply *reply);
/* Puts @step in the place of @old, a step in force, and replays the later ones. NULL removes @old. */
void sut_document_replace (SutDocument *self, SutStep *old, SutStep *step, const SutReply *reply);
/* The same for a run of @old steps, as one gesture. Both arrays are of SutStep, and are copied. */
void sut_document_replace_steps (SutDocument *self, const GPtrArray *old, const GPtrArray *steps,
                                 const SutReply *reply);

/* Moves @step, which is in force, one place up (@by is -1) or down (1), and replays. */
void sut_document_shift (SutDocument *self, SutStep *step, int by);

void sut_document_undo (SutDocument *self);
void sut_document_redo (SutDocument *self);
gboolean sut_document_can_undo (SutDocument *self);
gboolean sut_document_can_redo (SutDocument *self);

/* Writes A. After saving in place it opens A again, with no steps. */
void sut_document_save (SutDocument *self, const SutSaveOptions *options, const SutReply *reply);
void sut_document_save_recipe (SutDocument *self, const char *path, const SutReply *reply);
/* Whether steps are in force that neither a saved model nor a recipe holds. */
gboolean sut_document_is_modified (SutDocument *self);

/* Replies once the requests made so far have ended, which may be at once. */
void sut_document_wait (SutDocument *self, const SutReply *reply);
gboolean sut_document_is_busy (SutDocument *self);
gboolean sut_document_is_saving (SutDocument *self);
/* Returns: (transfer none) (nullable): what is being done, in plain text. */
const char *sut_document_get_activity (SutDocument *self);
/* Returns: from 0 to 1, or a negative number if that is not known. */
double sut_document_get_progress (SutDocument *self);
/* Stops the running request and drops those that wait. */
void sut_document_cancel (SutDocument *self);

/* Have the window tell or ask the user something. All text is plain. */
void sut_document_show_toast (SutDocument *self, const char *text);
/* Shows nothing for G_IO_ERROR_CANCELLED. @heading: "Could Not Read the Tokenizer" */
void sut_document_show_error (SutDocument *self, const char *heading, const GError *error);
