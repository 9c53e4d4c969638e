#include "config.h"

#include "core/steps/sut-step-private.h"

#include "core/io/sut-file-log.h"

#include <glib/gi18n-lib.h>

/* What prepare() returned, and for which state. A run holds a reference, since another may replace it. */
struct _SutPrepared
{
  SutModel *model;
  SutLinks *links;
  gpointer data;
  GDestroyNotify free_data;
  GPtrArray *files; /* that it read */
};

static void
prepared_clear (gpointer data)
{
  SutPrepared *self = data;

  if (self->free_data)
    self->free_data (self->data);
  g_ptr_array_unref (self->files);
  g_clear_pointer (&self->links, sut_links_unref);
  sut_model_unref (self->model);
}

static void
prepared_unref (SutPrepared *self)
{
  g_atomic_rc_box_release_full (self, prepared_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutPrepared, prepared_unref)

SutStep *
sut_step_alloc (const SutStepType *type)
{
  SutStep *self = g_atomic_rc_box_new0 (SutStep);

  self->type = type;
  self->values = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  for (const SutOption *option = type->options; option->name; option++)
    g_ptr_array_add (self->values, g_ptr_array_new_null_terminated (1, g_free, TRUE));
  g_mutex_init (&self->lock);
  return self;
}

SutStep *
sut_step_ref (SutStep *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
step_clear (gpointer data)
{
  SutStep *self = data;

  g_clear_pointer (&self->prepared, prepared_unref);
  g_ptr_array_unref (self->values);
  g_mutex_clear (&self->lock);
}

void
sut_step_unref (SutStep *self)
{
  g_atomic_rc_box_release_full (self, step_clear);
}

const SutStepType *
sut_step_get_step_type (SutStep *self)
{
  return self->type;
}

static const SutOption *
get_option (SutStep *self, const char *name)
{
  for (const SutOption *option = self->type->options; option->name; option++)
    if (g_str_equal (option->name, name))
      return option;
  g_error ("The step %s declares no option %s", self->type->name, name);
}

gboolean
sut_step_has (SutStep *self, const char *name)
{
  return sut_step_get_all (self, name)[0] != NULL;
}

const char *
sut_step_get (SutStep *self, const char *name)
{
  const char *value = sut_step_get_all (self, name)[0];

  return value ? value : get_option (self, name)->fallback;
}

const char *const *
sut_step_get_all (SutStep *self, const char *name)
{
  return (const char *const *) sut_step_values_of (self, get_option (self, name))->pdata;
}

gint64
sut_step_get_int (SutStep *self, const char *name)
{
  const char *value = sut_step_get (self, name);

  return value ? g_ascii_strtoll (value, NULL, 10) : 0;
}

static SutPrepared *
dup_cached (SutStep *self, SutState *state)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->prepared && self->prepared->model == state->model && self->prepared->links == state->links)
    return g_atomic_rc_box_acquire (self->prepared);
  return NULL;
}

/* The caller's log learns what the step has read, also where that was in an earlier run. */
static void
log_files (const GPtrArray *files)
{
  for (guint i = 0; i < files->len; i++)
    sut_file_log_add (g_ptr_array_index (files, i));
}

static SutPrepared *
prepare (SutStep *self, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (SutPrepared) replaced = NULL;
  SutPrepared *prepared = dup_cached (self, state);
  g_autoptr (GPtrArray) files = NULL;
  GPtrArray *outer_log;
  gpointer data;

  if (prepared)
    {
      log_files (prepared->files);
      return prepared;
    }
  outer_log = sut_file_log_begin ();
  data = self->type->prepare (self, state, job, error);
  files = sut_file_log_end (outer_log);
  log_files (files);
  if (!data)
    return NULL;

  prepared = g_atomic_rc_box_new0 (SutPrepared);
  prepared->model = sut_model_ref (state->model);
  prepared->links = state->links ? sut_links_ref (state->links) : NULL;
  prepared->data = data;
  prepared->files = g_steal_pointer (&files);
  prepared->free_data = self->type->free_prepared;

  g_mutex_lock (&self->lock);
  replaced = self->prepared;
  self->prepared = g_atomic_rc_box_acquire (prepared);
  g_mutex_unlock (&self->lock);
  return prepared;
}

gboolean
sut_step_is_off (SutStep *self)
{
  return self->is_off;
}

SutStep *
sut_step_switch (SutStep *self, gboolean off)
{
  SutStep *copy = sut_step_alloc (self->type);

  g_ptr_array_unref (copy->values);
  copy->values = g_ptr_array_ref (self->values);
  copy->is_off = off;
  return copy;
}

static SutState *
skip (SutState *state)
{
  SutState *result = sut_state_derive (state, NULL);

  sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("Switched off, so it changes nothing."));
  return result;
}

SutState *
sut_step_run (SutStep *self, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (SutPrepared) prepared = NULL;

  if (self->is_off)
    return skip (state);
  if (self->type->while_mapping && !state->links)
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("“%s” needs a template. Put “template PATH” before it."),
                          self->type->name);
  if (!self->type->while_mapping && state->links)
    return sut_fail_null (error, SUT_ERROR_USAGE,
                          _ ("Only links may follow a template. Put “conform” before “%s”."),
                          self->type->name);
  if (!sut_job_check (job, error))
    return NULL;
  if (self->type->prepare)
    {
      prepared = prepare (self, state, job, error);
      if (!prepared)
        return NULL;
    }
  return self->type->apply (self, state, prepared ? prepared->data : NULL, error);
}
