#include "app/sut-task.h"

struct _SutTask
{
  const SutTaskType *type;
  SutTask **slot; /* NULL once nobody waits */
  gpointer owner;
  gpointer input;
  GCancellable *cancellable;
  SutJob *job;
  gpointer result;
  GError *error;
};

static void
task_free (SutTask *self)
{
  if (self->result != NULL && self->type->free_result != NULL)
    self->type->free_result (self->result);
  if (self->input != NULL && self->type->free_input != NULL)
    self->type->free_input (self->input);
  g_clear_error (&self->error);
  sut_job_unref (self->job);
  g_object_unref (self->cancellable);
  g_free (self);
}

static void
run_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  SutTask *self = data;

  if (sut_job_check (self->job, &self->error))
    self->result = self->type->run (self->input, self->job, &self->error);
  g_task_return_boolean (task, TRUE);
}

static void
finished_cb (GObject *source, GAsyncResult *result, gpointer data)
{
  SutTask *self = data;

  if (self->slot != NULL)
    {
      *self->slot = NULL;
      self->type->done (self->owner, g_steal_pointer (&self->result), self->error);
    }
  task_free (self);
}

void
sut_task_start (SutTask **slot, const SutTaskType *type, gpointer owner, gpointer input)
{
  SutTask *self = g_new0 (SutTask, 1);
  g_autoptr (GTask) task = g_task_new (NULL, NULL, finished_cb, self);

  self->type = type;
  self->slot = slot;
  self->owner = owner;
  self->input = input;
  self->cancellable = g_cancellable_new ();
  self->job = sut_job_new (self->cancellable);

  sut_task_clear (slot);
  *slot = self;
  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, run_in_thread);
}

void
sut_task_clear (SutTask **slot)
{
  SutTask *self = g_steal_pointer (slot);

  if (self == NULL)
    return;
  self->slot = NULL;
  sut_task_interrupt (self);
}

void
sut_task_interrupt (SutTask *self)
{
  g_cancellable_cancel (self->cancellable);
}

double
sut_task_get_progress (SutTask *self)
{
  gint64 done = 0;
  gint64 total = 0;

  sut_job_get_progress (self->job, &done, &total);
  return total > 0 ? MIN ((double) done / (double) total, 1) : -1;
}
