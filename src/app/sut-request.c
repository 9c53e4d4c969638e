#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-request.h"
#include "core/model/sut-links.h"
#include "core/steps/sut-account.h"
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
  g_strfreev (self->words);
  g_strfreev (self->parts);
  g_clear_pointer (&self->steps, g_ptr_array_unref);
  g_clear_pointer (&self->old_step, sut_step_unref);
  g_clear_pointer (&self->history, sut_history_unref);
  g_clear_pointer (&self->b, sut_model_unref);
  g_clear_pointer (&self->new_history, sut_history_unref);
  g_clear_pointer (&self->new_a, sut_model_unref);
  g_clear_pointer (&self->new_b, sut_model_unref);
  g_clear_error (&self->reopen_error);
  g_free (self);
}

static SutModel *
open_model (SutRequest *self, const SutOpenOptions *options, SutJob *job, GError **error)
{
  SutModel *model = sut_model_open (self->path, options, job, error);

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

gboolean
sut_request_reopen_a (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  g_autoptr (SutHistory) fresh = NULL;

  self->path = g_strdup (sut_history_get_state (self->history, 0)->model->location->path);
  if (!sut_request_open_a (self, job, error))
    return FALSE;
  for (guint i = 0; i < sut_history_get_cursor (self->history); i++)
    g_ptr_array_add (steps, sut_history_get_step (self->history, i));
  if (steps->len == 0)
    return TRUE;
  fresh = sut_history_new (self->new_a);
  self->new_history = sut_history_push (fresh, steps, job, error);
  return self->new_history != NULL;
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

gboolean
sut_request_replace (SutRequest *self, SutJob *job, GError **error)
{
  g_autoptr (SutHistory) base = forget_undone (self->history, job, error);
  SutStep *step = self->steps->len > 0 ? g_ptr_array_index (self->steps, 0) : NULL;

  if (base == NULL)
    return FALSE;
  for (guint i = 0; i < sut_history_get_length (base); i++)
    if (sut_history_get_step (base, i) == self->old_step)
      {
        guint upper = i - (self->shift < 0 && i > 0);

        if (self->shift == 0)
          self->new_history = sut_history_replace (base, i, step, job, error);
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
