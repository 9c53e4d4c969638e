#include "config.h"

#include <glib/gi18n.h>

#include "app/inspect/sut-extract.h"
#include "core/analysis/sut-settings.h"
#include "core/model/sut-keys.h"
#include "core/tensor/sut-pattern.h"

typedef struct
{
  SutModel *model;
  char *pattern; /* NULL for all of @model */
  gboolean is_group;
  char *path;
} Extract;

static void
extract_free (gpointer data)
{
  Extract *self = data;

  sut_model_unref (self->model);
  g_free (self->pattern);
  g_free (self->path);
  g_free (self);
}

static SutState *
narrow (Extract *self, SutJob *job, GError **error)
{
  g_autoptr (SutState) state = sut_state_new (self->model);
  g_autoptr (SutStep) step = NULL;

  if (self->pattern == NULL)
    return g_steal_pointer (&state);
  step = sut_step_new ((const char *[]){ self->is_group ? "select" : "keep", "--", self->pattern, NULL },
                       NULL, error);
  return step != NULL ? sut_step_run (step, state, job, error) : NULL;
}

static gpointer
extract_run (gpointer input, SutJob *job, GError **error)
{
  Extract *self = input;
  SutSaveOptions options = { .path = self->path, .force = TRUE, .no_side_files = TRUE };
  g_autoptr (SutState) state = narrow (self, job, error);
  g_autoptr (SutSavePlan) plan = state != NULL ? sut_save_plan_new (state->model, &options, error) : NULL;

  return plan != NULL && sut_save_plan_run (plan, job, error) ? self : NULL;
}

static void
extract_done (gpointer owner, gpointer result, const GError *error)
{
  if (error != NULL)
    sut_document_show_error (sut_browser_get_document (owner), _ ("Could Not Extract"), error);
  else
    sut_document_show_toast (sut_browser_get_document (owner), _ ("Extracted"));
}

static gboolean
is_own_file (SutModel *model, const char *path)
{
  g_autofree char *config = model->location->folder != NULL
                                ? g_build_filename (model->location->folder, "config.json", NULL)
                                : NULL;

  return g_strcmp0 (path, model->location->weights_path) == 0 || g_strcmp0 (path, config) == 0;
}

void
sut_extract_start (SutBrowser *view, SutTask **slot, SutModel *model, const GPtrArray *settings,
                   const SutOutlineNode *node, const char *path)
{
  static const SutTaskType type = { extract_run, extract_done, extract_free, NULL };
  Extract *self;

  if (*slot != NULL || is_own_file (model, path))
    {
      sut_document_show_toast (sut_browser_get_document (view),
                               *slot != NULL ? _ ("An extract is still being written")
                                             : _ ("That file belongs to the model. Choose another name."));
      return;
    }
  self = g_new0 (Extract, 1);
  self->model = settings != NULL ? sut_settings_extract (model, settings, node->key) : sut_model_ref (model);
  self->is_group = node->entry == NULL;
  self->path = g_strdup (path);
  if (settings == NULL)
    self->pattern = self->is_group ? sut_pattern_escape_node (node->key)
                                   : sut_keys_dup_pattern (model->checkpoint, node->key);
  sut_task_start (slot, &type, view, self);
}
