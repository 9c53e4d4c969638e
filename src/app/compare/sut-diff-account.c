#include "app/compare/sut-diff-account.h"

#include "core/io/sut-output.h"

SutDiffAccount *
sut_diff_account_new (SutModel *a, SutModel *b, SutDiff *diff)
{
  SutDiffAccount *self = g_atomic_rc_box_new (SutDiffAccount);

  *self = (SutDiffAccount){ sut_model_ref (a), sut_model_ref (b), sut_diff_ref (diff) };
  return self;
}

SutDiffAccount *
sut_diff_account_ref (SutDiffAccount *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  SutDiffAccount *self = data;

  g_clear_pointer (&self->explanations, sut_explanations_unref);
  g_clear_pointer (&self->side_changes, g_ptr_array_unref);
  sut_diff_unref (self->diff);
  sut_model_unref (self->a);
  sut_model_unref (self->b);
}

void
sut_diff_account_unref (SutDiffAccount *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

gboolean
sut_diff_account_fill (SutDiffAccount *self, SutJob *job, GError **error)
{
  if (!sut_diff_run (self->diff, job, error))
    return FALSE;
  self->explanations = sut_explanations_new (self->diff, self->a, self->b, job, error);
  self->side_changes = self->explanations != NULL ? sut_side_diff (self->a, self->b, error) : NULL;
  return self->side_changes != NULL;
}

gboolean
sut_diff_account_save (SutDiffAccount *self, const char *path, GError **error)
{
  SutReport report = { self->a->location->name, self->b->location->name, self->diff, self->explanations,
                       self->side_changes };
  g_autoptr (GBytes) page = sut_report_render_html (&report);

  return sut_output_save_bytes (path, SUT_OUTPUT_REPLACE, g_bytes_get_data (page, NULL),
                                g_bytes_get_size (page), error);
}
