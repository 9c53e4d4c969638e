#include "app/vocabulary/sut-step-draft.h"

gboolean
sut_step_draft_is (SutStep *step, const char *name)
{
  return step != NULL && g_str_equal (sut_step_get_step_type (step)->name, name);
}

gboolean
sut_step_draft_has_corpus (SutStep *step)
{
  return sut_step_draft_is (step, "vocab-trim") && sut_step_has (step, "corpus");
}

SutStep *
sut_step_draft_new (const char *name)
{
  return sut_step_new_draft ((const char *[]){ name, NULL });
}

SutStep *
sut_step_draft_set (SutStep *step, const char *name, const char *const *values)
{
  const SutStepType *type = sut_step_get_step_type (step);
  SutStep *draft = sut_step_draft_new (type->name);

  for (const SutOption *option = type->options; option->name != NULL; option++)
    {
      const char *const *all =
          g_str_equal (option->name, name) ? values : sut_step_get_all (step, option->name);

      for (guint i = 0; all[i] != NULL; i++)
        if (g_strcmp0 (all[i], option->fallback) != 0)
          sut_step_add_to_draft (draft, option, all[i]);
    }
  return draft;
}

void
sut_step_draft_toggle (SutStep **step, const char *name, const char *value, gboolean present)
{
  g_autoptr (SutStep) before = *step;
  g_autoptr (GPtrArray) values = g_ptr_array_new ();

  for (const char *const *old = sut_step_get_all (before, name); *old != NULL; old++)
    if (!g_str_equal (*old, value))
      g_ptr_array_add (values, (gpointer) *old);
  if (present)
    g_ptr_array_add (values, (gpointer) value);
  g_ptr_array_add (values, NULL);
  *step = sut_step_draft_set (before, name, (const char *const *) values->pdata);
}

SutStep *
sut_step_draft_finish (SutStep *draft, GError **error)
{
  g_autofree char *text = sut_step_to_text (draft, NULL);

  return sut_step_parse (text, NULL, error);
}
