#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-request.h"
#include "core/io/sut-sandbox.h"
#include "core/model/sut-links.h"
#include "core/steps/sut-account.h"
#include "core/steps/sut-inputs.h"
#include "core/steps/sut-provenance.h"
#include "core/steps/sut-recipe.h"

SutRequest *
sut_request_new (SutRequestFunc run, const SutReply *reply)
{
  SutRequest *self = g_new0 (SutRequest, 1);

  self->run = run;
  if (reply != NULL)
    {
      self->reply = *reply;
      self->reply.toast = g_strdup (reply->toast);
      self->reply.button = g_strdup (reply->button);
    }
  g_weak_ref_init (&self->owner, self->reply.owner);
  return self;
}

void
sut_request_free (SutRequest *self)
{
  g_clear_pointer (&self->data, self->free_data);
  g_free (self->activity);
  g_free ((char *) self->reply.toast);
  g_free ((char *) self->reply.button);
  g_weak_ref_clear (&self->owner);
  g_free (self->path);
  g_free (self->tokenizer);
  g_free (self->config);
  g_free (self->folder);
  g_clear_pointer (&self->slot, sut_slot_unref);
  g_strfreev (self->words);
  g_strfreev (self->parts);
  g_clear_pointer (&self->steps, g_ptr_array_unref);
  g_clear_pointer (&self->old_steps, g_ptr_array_unref);
  g_clear_pointer (&self->history, sut_history_unref);
  g_clear_pointer (&self->b, sut_model_unref);
  g_clear_pointer (&self->new_history, sut_history_unref);
  g_clear_pointer (&self->new_a, sut_model_unref);
  g_clear_pointer (&self->new_b, sut_model_unref);
  g_clear_error (&self->reopen_error);
  g_free (self);
}

/* The user may have chosen a folder further up, such as a download's, which then is what gets opened. */
static void
look_in_folder (SutRequest *self)
{
  g_autofree char *name = g_path_get_basename (self->path);
  g_autofree char *inside = g_build_filename (self->folder, name, NULL);

  g_free (self->path);
  self->path = g_strdup (g_file_test (inside, G_FILE_TEST_EXISTS) ? inside : self->folder);
}

static SutModel *
open_model (SutRequest *self, const SutOpenOptions *options, SutJob *job, GError **error)
{
  SutModel *model;

  self->lacks_folder = !self->may_be_alone && sut_sandbox_is_lent_alone (self->path)
                       && g_file_test (self->path, G_FILE_TEST_IS_REGULAR);
  if (self->lacks_folder)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND, _ ("%s was given without its folder."), self->path);
  if (self->folder != NULL)
    look_in_folder (self);
  model = sut_model_open (self->path, options, job, error);
  if (model == NULL)
    self->parts = sut_model_list_parts (self->path);
  return model;
}

gboolean
sut_request_open_a (SutRequest *self, SutJob *job, GError **error)
{
  const SutOpenOptions options = { .tokenizer = self->tokenizer, .config = self->config };

  self->new_a = open_model (self, &options, job, error);
  return self->new_a != NULL && sut_job_check (job, error);
}

/* Returns: (transfer container) */
static GPtrArray *
list_steps (SutHistory *history)
{
  GPtrArray *steps = g_ptr_array_new ();

  for (guint i = 0; i < sut_history_get_cursor (history); i++)
    g_ptr_array_add (steps, sut_history_get_step (history, i));
  return steps;
}

gboolean
sut_request_reopen_a (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) steps = list_steps (self->history);
  g_autoptr (SutHistory) fresh = NULL;

  self->path = g_strdup (sut_history_get_state (self->history, 0)->model->location->path);
  self->may_be_alone = TRUE;
  if (!sut_request_open_a (self, job, error))
    return FALSE;
  if (steps->len == 0)
    return TRUE;
  fresh = sut_history_new (self->new_a);
  self->new_history = sut_history_push (fresh, steps, job, error);
  return self->new_history != NULL;
}

static gboolean
open_and_replay (SutRequest *self, const char *address, const GPtrArray *steps, SutJob *job, GError **error)
{
  const SutOpenOptions options = { .tokenizer = self->tokenizer, .config = self->config };

  self->new_a = sut_model_open (address, &options, job, error);
  if (self->new_a == NULL || steps->len == 0)
    return self->new_a != NULL;
  self->new_history = sut_history_replay (self->new_a, steps, job, error);
  return self->new_history != NULL;
}

/* Takes over @sentence. Returns: FALSE */
static gboolean
add_to_error (GError **error, char *sentence)
{
  g_autofree char *message = (*error)->message;

  (*error)->message = g_strconcat (message, "\n\n", sentence, NULL);
  g_free (sentence);
  return FALSE;
}

/* Returns: (transfer none) (nullable) */
static const char *
get_failure (SutHistory *history, guint index)
{
  const GError *error = sut_history_get_error (history, index);

  return error != NULL ? error->message : NULL;
}

/* A file that a step could not open is not among the inputs, so only trying again shows that it is back. */
gboolean
sut_request_retry (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  g_autoptr (SutHistory) again = NULL;
  guint cursor = sut_history_get_cursor (self->history);
  guint first = 0;

  while (first < cursor && get_failure (self->history, first) == NULL)
    first++;
  again = sut_history_splice (self->history, first, 0, none, job, error);
  if (again == NULL)
    return FALSE;
  /* If they fail as before, Undo has nothing to take back. */
  for (guint i = first; i < cursor && self->new_history == NULL; i++)
    if (g_strcmp0 (get_failure (self->history, i), get_failure (again, i)) != 0)
      self->new_history = sut_history_ref (again);
  return TRUE;
}

gboolean
sut_request_reload_a (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) inputs = sut_inputs_of_history (self->history);
  g_autoptr (GPtrArray) steps = list_steps (self->history);
  const char *address = sut_history_get_state (self->history, 0)->model->location->address;

  if (sut_inputs_find_changed (inputs) == NULL)
    return sut_request_retry (self, job, error);
  if (open_and_replay (self, address, steps, job, error))
    return TRUE;
  if (steps->len == 0)
    return FALSE;
  return add_to_error (error,
                       g_strdup (_ ("The steps are kept. Reload once the file is back, or save them as a "
                                    "recipe for another copy of the model.")));
}

gboolean
sut_request_reload_b (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) inputs = self->b != NULL ? sut_inputs_of_model (self->b) : NULL;

  if (inputs == NULL || sut_inputs_find_changed (inputs) == NULL)
    return TRUE;
  self->new_b = sut_model_open (self->b->location->address, NULL, job, error);
  return self->new_b != NULL
         || add_to_error (error, g_strdup (_ ("Reload once the file is back, or close B from its menu.")));
}

gboolean
sut_request_restore (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (SutUnsaved) unsaved = sut_slot_read (self->slot, error);

  /* The lock is the caller's alone, so that after a failure the steps are on offer again at once. */
  g_clear_pointer (&self->slot, sut_slot_unref);
  if (unsaved == NULL)
    return FALSE;
  self->tokenizer = g_strdup (unsaved->tokenizer);
  self->config = g_strdup (unsaved->config);
  return open_and_replay (self, unsaved->model, unsaved->steps, job, error)
         || add_to_error (error,
                          g_strdup_printf (_ ("The steps are kept. If the model has moved, open it and "
                                              "then open %s as a recipe."),
                                           unsaved->path));
}

gboolean
sut_request_open_b (SutRequest *self, SutJob *job, GError **error)
{
  self->new_b = open_model (self, NULL, job, error);
  return self->new_b != NULL && sut_job_check (job, error);
}

gboolean
sut_request_push (SutRequest *self, SutJob *job, GError **error)
{
  self->new_history = sut_history_push (self->history, self->steps, job, error);
  return self->new_history != NULL;
}

gboolean
sut_request_push_words (SutRequest *self, SutJob *job, GError **error)
{
  SutStep *step = sut_step_new ((const char *const *) self->words, NULL, error);

  if (step == NULL)
    return FALSE;
  g_ptr_array_add (self->steps, step);
  return sut_request_push (self, job, error);
}

static gboolean
step_is (SutHistory *history, guint index, const char *name)
{
  SutStep *step = sut_history_get_step (history, index);

  return !sut_step_is_off (step) && g_str_equal (sut_step_get_step_type (step)->name, name);
}

guint
sut_request_count_steps_before_links (SutHistory *history, SutModel *b)
{
  guint cursor = sut_history_get_cursor (history);
  SutLinks *links;

  if (cursor == 0 || !step_is (history, cursor - 1, "conform"))
    return cursor;
  links = sut_history_get_state (history, cursor - 1)->links;
  if (links == NULL)
    return cursor;
  if (b != NULL
      && !g_str_equal (sut_links_get_template (links)->location->weights_path, b->location->weights_path))
    return cursor;
  return cursor - 1;
}

gboolean
sut_request_push_links (SutRequest *self, SutJob *job, GError **error)
{
  guint count = sut_request_count_steps_before_links (self->history, self->b);
  g_autoptr (SutHistory) base = sut_history_move (self->history, count);

  if (sut_history_get_current (base)->links == NULL && self->b != NULL)
    {
      const char *words[] = { "template", self->b->location->address, NULL };
      SutStep *template = sut_step_new (words, NULL, error);

      if (template == NULL)
        return FALSE;
      g_ptr_array_insert (self->steps, 0, template);
    }
  self->new_history = sut_history_push (base, self->steps, job, error);
  return self->new_history != NULL;
}

gboolean
sut_request_push_recipe (SutRequest *self, SutJob *job, GError **error)
{
  g_ptr_array_unref (self->steps);
  self->steps = sut_recipe_load (self->path, error);
  if (self->steps == NULL)
    return FALSE;
  if (self->steps->len == 0)
    return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("The recipe “%s” holds no steps."), self->path);
  return sut_request_push (self, job, error);
}

/* Undone steps have no place in a history that a gesture leads to, and pushing nothing forgets them. */
static SutHistory *
forget_undone (SutHistory *history, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();

  return sut_history_push (history, none, job, error);
}

static gboolean
has_steps_at (SutHistory *history, guint index, const GPtrArray *steps)
{
  for (guint i = 0; i < steps->len; i++)
    if (index + i >= sut_history_get_length (history)
        || sut_history_get_step (history, index + i) != g_ptr_array_index (steps, i))
      return FALSE;
  return TRUE;
}

gboolean
sut_request_replace (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (SutHistory) base = forget_undone (self->history, job, error);

  if (base == NULL)
    return FALSE;
  for (guint i = 0; i < sut_history_get_length (base); i++)
    if (has_steps_at (base, i, self->old_steps))
      {
        guint upper = i - (self->shift < 0 && i > 0);

        if (self->shift == 0)
          self->new_history = sut_history_splice (base, i, self->old_steps->len, self->steps, job, error);
        else
          self->new_history = upper + 1 < sut_history_get_cursor (base)
                                  ? sut_history_swap (base, upper, job, error)
                                  : sut_history_ref (base);
        return self->new_history != NULL;
      }
  return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("That step has been undone or removed in the meantime."));
}

static gboolean
replaces_model (const SutSavePlan *plan, SutModel *model)
{
  const SutLocation *location = model->location;

  return g_str_equal (plan->path, location->path) || g_str_equal (plan->path, location->weights_path)
         || g_strcmp0 (plan->path, location->folder) == 0;
}

/* The files behind a model that was written over are gone. Cancel no longer applies: the save is done. */
static SutModel *
reopen (SutRequest *self, SutModel *model, const SutSavePlan *plan, const SutOpenOptions *options)
{
  const char *path =
      g_file_test (model->location->path, G_FILE_TEST_EXISTS) ? model->location->path : plan->path;

  return sut_model_open (path, options, NULL, self->reopen_error == NULL ? &self->reopen_error : NULL);
}

gboolean
sut_request_save (SutRequest *self, SutJob *job, GError **error)
{
  SutModel *a = sut_history_get_current (self->history)->model;
  g_autoptr (SutSavePlan) plan = NULL;
  SutOpenOptions options = { 0 };

  if (!sut_history_check_finished (self->history, error))
    return FALSE;
  plan = sut_history_plan_save (self->history, &self->save, error);
  if (plan == NULL || !sut_save_plan_run (plan, job, error))
    return FALSE;

  /* A folder now holds its own side files. */
  if (plan->is_folder)
    {
      g_clear_pointer (&self->tokenizer, g_free);
      g_clear_pointer (&self->config, g_free);
    }
  options.tokenizer = self->tokenizer;
  options.config = self->config;
  if (self->save.path == NULL || replaces_model (plan, a))
    self->new_a = reopen (self, a, plan, &options);
  if (self->b != NULL && replaces_model (plan, self->b))
    self->new_b = reopen (self, self->b, plan, NULL);
  return TRUE;
}

gboolean
sut_request_save_recipe (SutRequest *self, SutJob *job, GError **error)
{
  return sut_recipe_save (self->history, self->path, TRUE, error);
}
