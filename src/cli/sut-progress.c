#include "config.h"

#include "cli/sut-progress.h"

#include "cli/sut-console.h"

#include <glib/gi18n-lib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FIRST_DRAW_DELAY (300 * G_TIME_SPAN_MILLISECOND)
#define DRAW_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
/* `timeout` and batch systems signal a process and then its whole group: that is still one interrupt. */
#define ECHO_TIME (500 * G_TIME_SPAN_MILLISECOND)
#define BAR_WIDTH 24
#define CLEAR_LINE "\r\033[K"

static GMutex lock;
static GCond phase_ended;
static sigset_t interrupts;
static GCancellable *cancellable;
static int interrupted_by;
static SutJob *job; /* NULL between phases */
static GThread *painter;

static void
die_by (int number)
{
  pthread_sigmask (SIG_UNBLOCK, &interrupts, NULL);
  raise (number);
  _exit (128 + number); /* the first process of a container outlives its own signals */
}

static gpointer
await_interrupts (gpointer data)
{
  gint64 first = 0;
  int number;

  while (sigwait (&interrupts, &number) == 0)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
      gint64 now = g_get_monotonic_time ();

      if (interrupted_by == 0)
        first = now;
      if (interrupted_by == 0 ? job == NULL : now - first > ECHO_TIME)
        die_by (number);
      interrupted_by = number;
      g_cancellable_cancel (cancellable);
    }
  return NULL;
}

void
sut_progress_init (void)
{
  static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

  /* A write then fails with an error that can be reported, and partial output is removed. */
  signal (SIGPIPE, SIG_IGN);
  signal (SIGXFSZ, SIG_IGN);

  sigemptyset (&interrupts);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    {
      struct sigaction inherited;

      /* What nohup ignores stays ignored. */
      if (sigaction (numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaddset (&interrupts, numbers[i]);
    }
  pthread_sigmask (SIG_BLOCK, &interrupts, NULL);
  cancellable = g_cancellable_new ();
  g_thread_unref (g_thread_new ("interrupts", await_interrupts, NULL));
}

static void
append_bar (GString *line, double share, double seconds)
{
  g_string_append (line, " [");
  for (int i = 0; i < BAR_WIDTH; i++)
    g_string_append_c (line, i < share * BAR_WIDTH ? '#' : '.');
  g_string_append_printf (line, "] %3d%%", (int) (100 * share));

  if (seconds > 2 && share > 0.01)
    {
      int left = (int) (seconds * (1 - share) / share) + 1;

      g_string_append (line, "  ");
      /* Translators: minutes and seconds. */
      g_string_append_printf (line, _ ("%d:%02d left"), left / 60, left % 60);
    }
}

/* A line that wraps could not be drawn over. */
static void
cut_to_terminal (GString *line)
{
  struct winsize size;

  if (ioctl (STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
    return;
  while (sut_console_measure (line->str) >= size.ws_col)
    g_string_truncate (line, g_utf8_prev_char (line->str + line->len) - line->str);
}

static char *
describe_phase (const char *label, double seconds)
{
  GString *line = g_string_new (interrupted_by != 0 ? _ ("Cancelling") : label);
  gint64 done, total;

  sut_job_get_progress (job, &done, &total);
  if (total > 0)
    append_bar (line, MIN (1.0, (double) done / total), seconds);
  else
    g_string_append (line, "...");
  cut_to_terminal (line);
  return g_string_free (line, FALSE);
}

static gpointer
paint (gpointer label)
{
  gint64 start = g_get_monotonic_time ();
  gint64 next = start + FIRST_DRAW_DELAY;
  gboolean drawn = FALSE;

  g_mutex_lock (&lock);
  while (job != NULL)
    if (!g_cond_wait_until (&phase_ended, &lock, next) && job != NULL)
      {
        g_autofree char *line = describe_phase (label, (double) (next - start) / G_TIME_SPAN_SECOND);

        /* A stopped terminal blocks this write, and must not keep an interrupt waiting. */
        g_mutex_unlock (&lock);
        fprintf (stderr, CLEAR_LINE "%s", line);
        g_mutex_lock (&lock);
        drawn = TRUE;
        next = g_get_monotonic_time () + DRAW_INTERVAL;
      }
  g_mutex_unlock (&lock);

  if (drawn)
    fputs (CLEAR_LINE, stderr);
  return NULL;
}

SutJob *
sut_progress_begin (const char *label)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  job = sut_job_new (cancellable);
  if (isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0)
    painter = g_thread_new ("progress", paint, (gpointer) label);
  return job;
}

void
sut_progress_end (void)
{
  g_mutex_lock (&lock);
  g_clear_pointer (&job, sut_job_unref);
  g_cond_signal (&phase_ended);
  g_mutex_unlock (&lock);

  if (painter != NULL)
    g_thread_join (g_steal_pointer (&painter));
}

void
sut_progress_exit_if_interrupted (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (interrupted_by != 0)
    die_by (interrupted_by);
}
