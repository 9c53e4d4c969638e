#include "config.h"

#include "cli/sut-out-of-memory.h"

#include "cli/sut-command.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Made beforehand, since nothing can be allocated when it is needed. */
static char message[512];

/* A save that ends here is as one that was killed: its destination is wholly old or wholly new. */
static void
leave (void)
{
  G_GNUC_UNUSED ssize_t written = write (STDERR_FILENO, message, strlen (message));

  _exit (SUT_EXIT_ERROR);
}

static void
on_fatal_message (const char *domain, GLogLevelFlags level, const char *text, gpointer data)
{
  if (strstr (text, "failed to allocate") != NULL)
    leave ();
  g_log_default_handler (domain, level, text, data);
}

/* When not even its message fits, GLib aborts without one. */
static void
on_abort (int number)
{
  if (errno == ENOMEM)
    leave ();
}

void
sut_out_of_memory_init (void)
{
  g_autofree char *line = g_strdup_printf (
      _ ("error: %s"),
      _ ("There is not enough memory for these files. Allow more, or check that they are the right ones."));

  g_snprintf (message, sizeof message, "%s\n", line);
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_fatal_message,
                     NULL);
  sigaction (SIGABRT, &(struct sigaction){ .sa_handler = on_abort, .sa_flags = SA_RESETHAND }, NULL);
}
