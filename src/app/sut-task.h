/* Runs a blocking call of the core on a thread. A widget keeps a `SutTask *` field for each kind of work, and
 * only the latest task started in that slot reports back. Main thread only. */
#pragma once

#include "core/io/sut-job.h"

typedef struct _SutTask SutTask;

typedef struct
{
  /* On a worker; touches no widget. Returns: the result, or NULL with @error. */
  gpointer (*run) (gpointer input, SutJob *job, GError **error);
  /* On the main thread, with the slot empty again. Takes over @result, which is NULL after an @error. */
  void (*done) (gpointer owner, gpointer result, const GError *error);
  GDestroyNotify free_input;  /* nullable; runs on the main thread, after @done */
  GDestroyNotify free_result; /* nullable; for a result that nobody waits for any more */
} SutTaskType;

/* Clears @slot and starts a task in it, taking over @input. @slot is a field of @owner, a GObject whose
 * dispose() calls sut_task_clear(). @type must be static. */
void sut_task_start (SutTask **slot, const SutTaskType *type, gpointer owner, gpointer input);
/* Cancels the task in @slot, if there is one, and empties it. Its done() is never called. */
void sut_task_clear (SutTask **slot);
/* Asks the task to stop. Its done() is still called: with G_IO_ERROR_CANCELLED, unless it finished first. */
void sut_task_interrupt (SutTask *self);
/* Returns: from 0 to 1, or a negative number while the job has announced no work. */
double sut_task_get_progress (SutTask *self);
