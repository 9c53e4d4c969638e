/* A job is how a slow call reports progress and learns that it was cancelled. The caller polls it from
 * another thread. Every function accepts NULL for "nobody is watching". */
#pragma once

#include "core/io/sut-error.h"

typedef struct _SutJob SutJob;

/* @cancellable: (nullable). Returns: (transfer full) */
SutJob *sut_job_new (GCancellable *cancellable);
void sut_job_unref (SutJob *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutJob, sut_job_unref)

/* Announces @amount more work, in bytes. Whoever knows the whole task calls this, once, before starting. */
void sut_job_expect (SutJob *self, gint64 amount);
/* Records finished work. Returns: FALSE, with G_IO_ERROR_CANCELLED, once the job is cancelled. */
gboolean sut_job_advance (SutJob *self, gint64 amount, GError **error);
/* Returns: FALSE, with G_IO_ERROR_CANCELLED, once the job is cancelled. */
gboolean sut_job_check (SutJob *self, GError **error);
void sut_job_get_progress (SutJob *self, gint64 *done, gint64 *total);
