/* Commits the fault that its argument names. test_sanitizers.py checks that each is reported. */
#include "core/io/sut-workers.h"

#include <stdatomic.h>

typedef struct
{
  GMutex locks[2];
  gboolean share_a_lock;
  _Atomic int turn;
  int count;
} Counter;

/* Relaxed turns keep the two apart in time, and create no order. */
static gboolean
count (gint64 index, int worker, gpointer data, GError **error)
{
  Counter *counter = data;
  GMutex *lock = &counter->locks[counter->share_a_lock ? 0 : index];

  atomic_fetch_add_explicit (&counter->turn, 1, memory_order_relaxed);
  while (atomic_load_explicit (&counter->turn, memory_order_relaxed) < 2 + index)
    g_usleep (1000);
  g_mutex_lock (lock);
  counter->count++;
  g_mutex_unlock (lock);
  atomic_fetch_add_explicit (&counter->turn, 1, memory_order_relaxed);
  return TRUE;
}

int
main (int argc, char **argv)
{
  const char *fault = argv[1];
  Counter counter = { .share_a_lock = !g_str_equal (fault, "race") };
  g_autofree char *text = g_strdup (fault);

  g_setenv ("SUTURE_THREADS", "2", TRUE);
  sut_workers_run (2, count, &counter, NULL, NULL);
  if (g_str_equal (fault, "overrun"))
    g_print ("%c", text[strlen (text) + 1]);
  if (g_str_equal (fault, "overflow"))
    g_print ("%d", G_MAXINT - 1 + argc);
  for (int i = 0; i < 10 && g_str_equal (fault, "leak"); i++)
    g_print ("%p", (void *) g_ptr_array_new ());
  return 0;
}
