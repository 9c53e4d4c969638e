/* The calls of sut-document.h that make a request. */
#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-request.h"

static SutRequest *
open_request_new (SutRequestFunc run, const char *path, const SutReply *reply)
{
  SutRequest *request = sut_request_new (run, reply);
  g_autofree char *name = g_filename_display_basename (path);

  request->path = g_strdup (path);
  request->activity = g_strdup_printf (_ ("Opening “%s”…"), name);
  request->heading = _ ("Could Not Open the Model");
  return request;
}

void
sut_document_open_a (SutDocument *self, const char *path, const SutOpenOptions *options,
                     const SutReply *reply)
{
  SutRequest *request = open_request_new (sut_request_open_a, path, reply);

  if (options != NULL)
    {
      request->tokenizer = g_strdup (options->tokenizer);
      request->config = g_strdup (options->config);
    }
  sut_document_enqueue (self, request);
}

void
sut_document_reopen_a (SutDocument *self, const SutOpenOptions *options)
{
  SutRequest *request = sut_request_new (sut_request_reopen_a, NULL);

  request->needs_a = TRUE;
  request->tokenizer = g_strdup (options->tokenizer);
  request->config = g_strdup (options->config);
  request->activity = g_strdup (_ ("Opening the model again…"));
  request->heading = _ ("Could Not Use That File");
  sut_document_enqueue (self, request);
}

void
sut_document_open_b (SutDocument *self, const char *path, const SutReply *reply)
{
  sut_document_enqueue (self, open_request_new (sut_request_open_b, path, reply));
}

void
sut_document_open_lent (SutDocument *self, const char *path, const char *folder, gboolean is_b)
{
  SutRequest *request = open_request_new (is_b ? sut_request_open_b : sut_request_open_a, path, NULL);

  request->folder = g_strdup (folder);
  request->may_be_alone = TRUE;
  sut_document_enqueue (self, request);
}

static void
reload (SutDocument *self, SutRequestFunc run, const char *heading, const SutReply *reply)
{
  SutRequest *request = sut_request_new (run, reply);

  request->needs_a = TRUE;
  request->activity = g_strdup (_ ("Reloading…"));
  request->heading = heading;
  sut_document_enqueue (self, request);
}

void
sut_document_reload (SutDocument *self, const SutReply *reply)
{
  reload (self, sut_request_reload_b, _ ("Could Not Reload B"), NULL);
  reload (self, sut_request_reload_a, _ ("Could Not Reload the Model"), reply);
}

void
sut_document_retry (SutDocument *self)
{
  reload (self, sut_request_retry, _ ("Could Not Apply the Step"), NULL);
}

void
sut_document_restore (SutDocument *self, SutSlot *slot, const SutReply *reply)
{
  SutRequest *request = sut_request_new (sut_request_restore, reply);

  request->slot = sut_slot_ref (slot);
  request->activity = g_strdup (_ ("Restoring steps…"));
  request->heading = _ ("Could Not Restore the Steps");
  sut_document_enqueue (self, request);
}

void
sut_document_close_b (SutDocument *self)
{
  SutRequest *request = sut_request_new (NULL, NULL);

  request->closes_b = TRUE;
  sut_document_enqueue (self, request);
}

void
sut_document_swap (SutDocument *self)
{
  SutRequest *request = sut_request_new (NULL, NULL);

  request->needs_a = TRUE;
  request->swaps = TRUE;
  sut_document_enqueue (self, request);
}

/* @steps: (nullable). Returns: (transfer full) */
static GPtrArray *
copy_steps (const GPtrArray *steps)
{
  GPtrArray *copy = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);

  for (guint i = 0; steps != NULL && i < steps->len; i++)
    g_ptr_array_add (copy, sut_step_ref (g_ptr_array_index (steps, i)));
  return copy;
}

/* @steps: (nullable) */
static SutRequest *
edit_request_new (SutRequestFunc run, const GPtrArray *steps, const SutReply *reply)
{
  SutRequest *request = sut_request_new (run, reply);

  request->needs_a = TRUE;
  request->activity = g_strdup (_ ("Applying steps…"));
  request->heading = _ ("Could Not Apply the Step");
  request->steps = copy_steps (steps);
  return request;
}

void
sut_document_push (SutDocument *self, const char *const *words, const SutReply *reply)
{
  SutRequest *request = edit_request_new (sut_request_push_words, NULL, reply);

  request->words = g_strdupv ((GStrv) words);
  sut_document_enqueue (self, request);
}

void
sut_document_push_steps (SutDocument *self, const GPtrArray *steps, const SutReply *reply)
{
  sut_document_enqueue (self, edit_request_new (sut_request_push, steps, reply));
}

void
sut_document_push_links (SutDocument *self, const GPtrArray *steps, const SutReply *reply)
{
  sut_document_enqueue (self, edit_request_new (sut_request_push_links, steps, reply));
}

void
sut_document_push_recipe (SutDocument *self, const char *path, const SutReply *reply)
{
  SutRequest *request = edit_request_new (sut_request_push_recipe, NULL, reply);

  request->path = g_strdup (path);
  request->heading = _ ("Could Not Apply the Recipe");
  sut_document_enqueue (self, request);
}

void
sut_document_replace_steps (SutDocument *self, const GPtrArray *old, const GPtrArray *steps,
                            const SutReply *reply)
{
  SutRequest *request = edit_request_new (sut_request_replace, steps, reply);

  request->old_steps = copy_steps (old);
  sut_document_enqueue (self, request);
}

void
sut_document_replace (SutDocument *self, SutStep *old, SutStep *step, const SutReply *reply)
{
  sut_document_replace_steps (self, &(GPtrArray){ (gpointer *) &old, 1 },
                              &(GPtrArray){ (gpointer *) &step, step != NULL }, reply);
}

void
sut_document_shift (SutDocument *self, SutStep *step, int by)
{
  SutRequest *request = edit_request_new (sut_request_replace, NULL, NULL);

  request->old_steps = copy_steps (&(GPtrArray){ (gpointer *) &step, 1 });
  request->shift = by;
  sut_document_enqueue (self, request);
}

static void
move (SutDocument *self, int by)
{
  SutRequest *request = sut_request_new (NULL, NULL);

  request->needs_a = TRUE;
  request->move = by;
  sut_document_enqueue (self, request);
}

void
sut_document_undo (SutDocument *self)
{
  move (self, -1);
}

void
sut_document_redo (SutDocument *self)
{
  move (self, 1);
}

/* @path: (nullable) */
static SutRequest *
save_request_new (SutRequestFunc run, const char *path, const SutReply *reply)
{
  SutRequest *request = sut_request_new (run, reply);
  g_autofree char *name = path != NULL ? g_filename_display_basename (path) : NULL;

  request->needs_a = TRUE;
  request->saves = TRUE;
  request->path = g_strdup (path);
  request->activity = name != NULL ? g_strdup_printf (_ ("Saving “%s”…"), name) : g_strdup (_ ("Saving…"));
  request->heading = _ ("Could Not Save");
  return request;
}

void
sut_document_save (SutDocument *self, const SutSaveOptions *options, const SutReply *reply)
{
  SutRequest *request = save_request_new (sut_request_save, options->path, reply);

  request->save = *options;
  request->save.path = request->path;
  sut_document_enqueue (self, request);
}

void
sut_document_save_recipe (SutDocument *self, const char *path, const SutReply *reply)
{
  sut_document_enqueue (self, save_request_new (sut_request_save_recipe, path, reply));
}
