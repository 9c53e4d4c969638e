#include "config.h"

#include <glib/gi18n.h>
#include <string.h>

#include "app/inspect/sut-extract.h"
#include "app/sut-exporting.h"
#include "core/analysis/sut-settings.h"
#include "core/model/sut-keys.h"
#include "core/tensor/sut-pattern.h"

typedef struct
{
  SutModel *model;
  char *leaf; /* a pattern for the one leaf to keep, or NULL for all */
  char *root; /* a pattern for the node that becomes the file's root, or NULL */
} Extract;

static void
extract_free (gpointer data)
{
  Extract *self = data;

  sut_model_unref (self->model);
  g_free (self->leaf);
  g_free (self->root);
  g_free (self);
}

static SutState *
run_step (SutState *state, const char *name, const char *pattern, SutJob *job, GError **error)
{
  g_autoptr (SutStep) step = sut_step_new ((const char *[]){ name, "--", pattern, NULL }, NULL, error);

  return step != NULL ? sut_step_run (step, state, job, error) : NULL;
}

static SutState *
narrow (Extract *self, SutJob *job, GError **error)
{
  g_autoptr (SutState) whole = sut_state_new (self->model);
  g_autoptr (SutState) kept =
      self->leaf != NULL ? run_step (whole, "keep", self->leaf, job, error) : g_steal_pointer (&whole);

  if (kept == NULL || self->root == NULL)
    return g_steal_pointer (&kept);
  return run_step (kept, "select", self->root, job, error);
}

/* Returns: (transfer full) (nullable): a pattern for the map or object that holds the leaf, unless that is
 * the file. */
static char *
dup_container (const SutPath *path)
{
  g_autofree char *key = NULL;

  if (path->depth < 2)
    return NULL;
  key = g_strndup (path->key, strlen (path->key) - strlen (path->levels[path->depth - 1].name) - 1);
  return *key != '\0' ? sut_pattern_escape_node (key) : NULL;
}

static gboolean
extract_run (gpointer input, const char *path, SutNotes *notes, SutJob *job, GError **error)
{
  Extract *self = input;
  SutSaveOptions options = { .path = path, .force = TRUE, .no_side_files = TRUE };
  g_autoptr (SutState) state = narrow (self, job, error);
  g_autoptr (SutSavePlan) plan = state != NULL ? sut_save_plan_new (state->model, &options, error) : NULL;

  return plan != NULL && sut_save_plan_run (plan, job, error);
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
sut_extract_start (SutBrowser *view, SutModel *model, const GPtrArray *settings, const SutOutlineNode *node,
                   const char *path)
{
  Extract *self;

  if (is_own_file (model, path))
    {
      sut_document_show_toast (sut_browser_get_document (view),
                               _ ("That file belongs to the model. Choose another name."));
      return;
    }
  self = g_new0 (Extract, 1);
  self->model = settings != NULL ? sut_settings_extract (model, settings, node->key) : sut_model_ref (model);
  if (settings == NULL && node->entry == NULL)
    self->root = sut_pattern_escape_node (node->key);
  else if (settings == NULL)
    {
      self->leaf = sut_keys_dup_pattern (model->checkpoint, node->key);
      self->root = dup_container (node->entry->path);
    }
  sut_document_export (sut_browser_get_document (view), path, extract_run, self, extract_free);
}
