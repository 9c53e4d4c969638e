#include "config.h"

#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

static gpointer
template_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  return sut_model_open (sut_step_get (step, "path"), NULL, job, error);
}

static SutState *
template_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutModel *template_model = prepared;
  guint count = (guint) sut_checkpoint_get_totals (template_model->checkpoint).tensors;
  SutState *result;

  if (count == 0)
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("“%s” holds no tensors, so it has no keys to fill."),
                          sut_step_get (step, "path"));
  result = sut_state_derive (state, NULL);
  result->links = sut_links_new (state->model->checkpoint, template_model);
  sut_notes_add (result->notes, SUT_NOTE_INFO,
                 ngettext ("The template has %u key to fill.", "The template has %u keys to fill.", count),
                 count);
  return result;
}

static const SutOption options[] = {
  { "path", SUT_OPTION_PATH, SUT_OPTION_OPERAND, "PATH",
    N_ ("A model with the keys and shapes that are wanted. Its values may be anything.") },
  { NULL },
};

const SutStepType sut_step_template = {
  .name = "template",
  .summary = N_ ("Names the model whose keys the links fill. Only links may follow, until conform."),
  .example = "template ../reference/model.safetensors",
  .options = options,
  .prepare = template_prepare,
  .free_prepared = (GDestroyNotify) sut_model_unref,
  .apply = template_apply,
};
