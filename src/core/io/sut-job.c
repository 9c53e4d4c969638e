#include "config.h"

#include <glib/gi18n-lib.h>
#include <stdatomic.h>

#include "core/io/sut-job.h"

struct _SutJob
{
  GCancellable *cancellable;
  _Atomic gint64 done;
  _Atomic gint64 total;
};

SutJob *
sut_job_new (GCancellable *cancellable)
{
  SutJob *self = g_atomic_rc_box_new0 (SutJob);

  g_set_object (&self->cancellable, cancellable);
  return self;
}

static void
job_clear (gpointer data)
{
  SutJob *self = data;

  g_clear_object (&self->cancellable);
}

void
sut_job_unref (SutJob *self)
{
  if (self)
    g_atomic_rc_box_release_full (self, job_clear);
}

void
sut_job_expect (SutJob *self, gint64 amount)
{
  if (self)
    self->total += amount;
}

gboolean
sut_job_advance (SutJob *self, gint64 amount, GError **error)
{
  if (self)
    self->done += amount;
  return sut_job_check (self, error);
}

gboolean
sut_job_check (SutJob *self, GError **error)
{
  if (!self || !g_cancellable_is_cancelled (self->cancellable))
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, _ ("Cancelled. Nothing was changed."));
  return FALSE;
}

void
sut_job_get_progress (SutJob *self, gint64 *done, gint64 *total)
{
  gint64 so_far = self ? self->done : 0;

  *total = self ? self->total : 0;
  *done = MIN (so_far, *total);
}
