#include <sched.h>
#include <stdatomic.h>

#include "core/io/sut-limits.h"
#include "core/io/sut-workers.h"

#define MAX_WORKERS 16
#define BUDGET (128 * SUT_MIB)

typedef struct
{
  SutWorkFunc func;
  gpointer data;
  SutJob *job;
  gint64 count;
  _Atomic gint64 next;
  _Atomic int next_worker;
  _Atomic gboolean failed;

  GMutex lock; /* guards the two below */
  gint64 failed_index;
  GError *error;
} Run;

static _Thread_local gboolean inside_worker;
static _Atomic gint64 claimed;

int
sut_workers_count (void)
{
  const char *wanted = g_getenv ("SUTURE_THREADS");
  gint64 count = wanted ? g_ascii_strtoll (wanted, NULL, 10) : 0;
  cpu_set_t allowed;

  /* A cluster's scheduler grants fewer cores than the machine has. */
  if (count < 1)
    count = sched_getaffinity (0, sizeof allowed, &allowed) == 0 ? CPU_COUNT (&allowed)
                                                                 : (int) g_get_num_processors ();
  return (int) CLAMP (count, 1, MAX_WORKERS);
}

static void
record_failure (Run *run, gint64 index, GError *error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);

  if (!run->failed || index < run->failed_index)
    {
      g_clear_error (&run->error);
      run->error = g_steal_pointer (&error);
      run->failed_index = index;
    }
  run->failed = TRUE;
  g_clear_error (&error);
}

static gpointer
work (gpointer data)
{
  Run *run = data;
  int worker = run->next_worker++;

  while (!run->failed)
    {
      gint64 index = run->next++;
      GError *error = NULL;

      if (index >= run->count)
        break;
      if (!sut_job_check (run->job, &error) || !run->func (index, worker, run->data, &error))
        record_failure (run, index, error);
    }
  return NULL;
}

static gpointer
work_on_own_thread (gpointer data)
{
  inside_worker = TRUE;
  return work (data);
}

gboolean
sut_workers_run (gint64 count, SutWorkFunc func, gpointer data, SutJob *job, GError **error)
{
  Run run = { .func = func, .data = data, .job = job, .count = count };
  GThread *threads[MAX_WORKERS];
  gboolean nested = inside_worker;
  gint64 wanted = nested || count < 2 ? 1 : MIN (count, sut_workers_count ());
  int started = 0;

  g_mutex_init (&run.lock);
  while (started + 1 < wanted
         && (threads[started] = g_thread_try_new ("worker", work_on_own_thread, &run, NULL)))
    started++;

  /* A run of one item leaves the other cores to whatever that item starts. */
  inside_worker = nested || started > 0;
  work (&run);
  inside_worker = nested;

  for (int i = 0; i < started; i++)
    g_thread_join (threads[i]);
  g_mutex_clear (&run.lock);
  if (run.error)
    g_propagate_error (error, run.error);
  return !run.failed;
}

gboolean
sut_budget_claim (gint64 size)
{
  gint64 before = claimed;

  do
    if (before + size > BUDGET)
      return FALSE;
  while (!atomic_compare_exchange_weak (&claimed, &before, before + size));
  return TRUE;
}

void
sut_budget_release (gint64 size)
{
  claimed -= size;
}
