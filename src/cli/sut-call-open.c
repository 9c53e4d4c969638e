/* Opening the models that a command line names. */
#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "core/analysis/sut-diff.h"
#include "core/steps/sut-recipe.h"

#include <glib/gi18n-lib.h>

static SutModel *
open_model (const char *path, const SutOpenOptions *options, GError **error)
{
  SutModel *model = sut_model_open (path, options, sut_progress_begin (_ ("Opening")), error);

  sut_progress_end ();
  if (model != NULL)
    sut_console_notes (model->notes, SUT_NOTE_INFO);
  return model;
}

static GPtrArray *
parse_steps (SutCall *self, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);

  for (guint i = 0; i < self->given->len; i++)
    {
      const SutGivenOption *given = &g_array_index (self->given, SutGivenOption, i);

      if (g_str_equal (given->option->name, "step"))
        {
          SutStep *step = sut_step_parse (given->value, NULL, error);

          if (step == NULL)
            return NULL;
          g_ptr_array_add (steps, step);
        }
      else if (g_str_equal (given->option->name, "recipe"))
        {
          g_autoptr (GPtrArray) recipe = sut_recipe_load (given->value, error);

          if (recipe == NULL)
            return NULL;
          for (guint j = 0; j < recipe->len; j++)
            g_ptr_array_add (steps, sut_step_ref (recipe->pdata[j]));
        }
    }
  return g_steal_pointer (&steps);
}

/* Prints the steps' warnings. Returns: (transfer none) */
static SutState *
conclude (SutHistory *history)
{
  for (guint count = 1; count <= sut_history_get_cursor (history); count++)
    sut_console_notes (sut_history_get_state (history, count)->notes, SUT_NOTE_WARNING);
  return sut_history_get_current (history);
}

/* If a step fails, the warnings of those before it are printed, since they may say why. */
static SutHistory *
push_steps (SutModel *model, const GPtrArray *steps, GError **error)
{
  g_autoptr (SutHistory) history = sut_history_new (model);
  SutJob *job = sut_progress_begin (_ ("Applying steps"));
  guint done = 0;

  while (done < steps->len)
    {
      /* Each push copies the history, so a very long recipe goes on in growing batches. */
      guint end = MIN (done + 1 + done / 256, steps->len);
      g_autoptr (GPtrArray) batch = g_ptr_array_new ();
      SutHistory *longer;

      for (guint i = done; i < end; i++)
        g_ptr_array_add (batch, steps->pdata[i]);
      longer = sut_history_push (history, batch, job, error);
      if (longer == NULL)
        break;
      sut_history_unref (history);
      history = longer;
      done = end;
    }
  sut_progress_end ();
  if (done == steps->len)
    return g_steal_pointer (&history);
  conclude (history);
  return NULL;
}

static SutHistory *
run_steps (SutCall *self, const char *path, GError **error)
{
  SutOpenOptions options = { sut_call_get (self, "tokenizer"), sut_call_get (self, "config") };
  /* A mistyped step is reported before anything slow. */
  g_autoptr (GPtrArray) steps = parse_steps (self, error);
  g_autoptr (SutModel) model = steps != NULL ? open_model (path, &options, error) : NULL;

  if (model == NULL)
    return NULL;
  return steps->len > 0 ? push_steps (model, steps, error) : sut_history_new (model);
}

SutHistory *
sut_call_open_history (SutCall *self, const char *path, GError **error)
{
  g_autoptr (SutHistory) history = run_steps (self, path, error);

  return history != NULL && sut_history_check_finished (history, error) ? g_steal_pointer (&history) : NULL;
}

SutModel *
sut_call_open_first (SutCall *self, const char *path, GError **error)
{
  g_autoptr (SutHistory) history = sut_call_open_history (self, path, error);

  return history != NULL ? sut_model_ref (conclude (history)->model) : NULL;
}

SutModel *
sut_call_open_linked (SutCall *self, const char *path, GError **error)
{
  g_autoptr (SutHistory) history = run_steps (self, path, error);
  SutState *state = history != NULL ? conclude (history) : NULL;
  g_autoptr (SutCheckpoint) linked = NULL;

  if (state == NULL || state->links == NULL)
    return state != NULL ? sut_model_ref (state->model) : NULL;
  linked = sut_diff_follow_links (state->links);
  return sut_model_derive (state->model, linked);
}

SutModel *
sut_call_open_other (const char *path, GError **error)
{
  return open_model (path, NULL, error);
}

SutVocabulary *
sut_call_open_vocabulary (SutCall *self, const char *path, GError **error)
{
  static const char *const model_options[] = { "step", "recipe", "tokenizer", "config" };
  g_autoptr (SutModel) model = NULL;

  if (!sut_vocabulary_path_is_tokenizer (path))
    {
      model = sut_call_open_first (self, path, error);
      return model != NULL ? sut_vocabulary_new_for_model (model, error) : NULL;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (model_options); i++)
    if (sut_call_has (self, model_options[i]))
      return sut_fail_null (error, SUT_ERROR_USAGE, _ ("--%s needs a model, and %s is only a tokenizer."),
                            model_options[i], path);
  return sut_vocabulary_open (path, NULL, error);
}
