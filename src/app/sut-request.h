/* One thing that a document was asked to do, and the part of it that runs on a worker. The worker sees only
 * the request: the document fills in what it holds before, and takes the results after. */
#pragma once

#include "app/sut-document.h"

typedef struct _SutRequest SutRequest;
typedef gboolean (*SutRequestFunc) (SutRequest *self, SutJob *job, GError **error);

struct _SutRequest
{
  SutRequestFunc run;  /* NULL if nothing blocks */
  char *activity;      /* shown while it runs */
  const char *heading; /* of its error */
  SutReply reply;      /* owns its strings; its owner is @owner */
  GWeakRef owner;
  gboolean needs_a;

  /* Arguments */
  char *path;
  char *tokenizer; /* with @needs_a, these two default to what A was opened with */
  char *config;
  char *folder; /* in which to look for the file at @path */
  SutSlot *slot;
  GStrv words;
  GPtrArray *steps;
  GPtrArray *old_steps;
  SutSaveOptions save;
  int move;  /* through the timeline */
  int shift; /* of the one in @old_steps among the steps, in place of replacing it */
  gboolean saves;
  gboolean swaps;
  gboolean closes_b;
  gpointer data; /* nullable: whatever else @run needs */
  GDestroyNotify free_data;
  gboolean may_be_alone; /* the user has been asked for the folder */

  /* The document's, when the request starts */
  SutHistory *history;
  SutModel *b;

  /* Results */
  SutHistory *new_history;
  SutModel *new_a;
  SutModel *new_b;
  GStrv parts;           /* opening failed, and @path holds these models */
  gboolean lacks_folder; /* opening failed, since the sandbox has lent @path alone */
  GError *reopen_error;  /* the save succeeded, but a model that it replaced could not be opened again */
};

/* @reply: (nullable). Returns: (transfer full) */
SutRequest *sut_request_new (SutRequestFunc run, const SutReply *reply);
void sut_request_free (SutRequest *self);
/* Takes over @request, and runs it after those that came before. */
void sut_document_enqueue (SutDocument *self, SutRequest *request);

gboolean sut_request_open_a (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_reopen_a (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_open_b (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_reload_a (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_reload_b (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_retry (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_restore (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_push (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_push_words (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_push_links (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_push_recipe (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_replace (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_save (SutRequest *self, SutJob *job, GError **error);
gboolean sut_request_save_recipe (SutRequest *self, SutJob *job, GError **error);

/* How many of @history's steps stay when a link onto @b (nullable) is added. */
guint sut_request_count_steps_before_links (SutHistory *history, SutModel *b);
