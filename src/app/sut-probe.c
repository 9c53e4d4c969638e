#include "app/sut-probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "app/outline/sut-outline-view.h"

#define TICK_MS 100
/* A phase is over after this many ticks in which the process did next to nothing. */
#define QUIET_TICKS 4
#define QUIET_CLOCKS (CLOCKS_PER_SEC / 500)
#define ZOOM_STEPS 10

typedef enum
{
  PHASE_OPEN,
  PHASE_DIFF,
  PHASE_ZOOM,
} Phase;

/* A poll function takes no data, so there is one probe. */
static struct
{
  GtkWidget *window;
  SutOutlineView *tree;
  gboolean only_shows;
  Phase phase;
  gint64 woke, longest;
  clock_t used;
  int quiet, zooms;
} probe;

static int
timed_poll (GPollFD *fds, guint count, int timeout)
{
  int result;

  if (probe.woke != 0)
    probe.longest = MAX (probe.longest, g_get_monotonic_time () - probe.woke);
  result = g_poll (fds, count, timeout);
  probe.woke = g_get_monotonic_time ();
  return result;
}

static SutOutline *
get_outline (SutOutlineView *tree)
{
  return sut_outline_model_get_outline (sut_outline_view_get_model (tree));
}

static SutOutlineView *
find_filled_tree (GtkWidget *widget)
{
  SutOutlineView *found = NULL;

  if (SUT_IS_OUTLINE_VIEW (widget))
    return get_outline (SUT_OUTLINE_VIEW (widget)) != NULL ? SUT_OUTLINE_VIEW (widget) : NULL;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = gtk_widget_get_mapped (child) ? find_filled_tree (child) : NULL;
  return found;
}

static void
show_largest_tensor (void)
{
  SutOutline *outline = get_outline (probe.tree);
  guint largest = SUT_OUTLINE_ROOT;

  for (guint i = 0; i < sut_outline_get_n_nodes (outline); i++)
    if (sut_outline_get (outline, i)->entry != NULL
        && (largest == SUT_OUTLINE_ROOT
            || sut_outline_get (outline, i)->totals.size > sut_outline_get (outline, largest)->totals.size))
      largest = i;
  sut_outline_view_show (probe.tree, largest);
}

static void
end_phase (void)
{
  static const char *const names[] = { "opening", "diffing", "zooming" };

  g_print ("%s %" G_GINT64_FORMAT "\n", names[probe.phase], probe.longest / 1000);
  probe.longest = probe.quiet = 0;
  if (probe.phase++ == PHASE_ZOOM)
    {
      (void) fflush (stdout);
      _Exit (EXIT_SUCCESS);
    }
  gtk_widget_activate_action (probe.window, "win.show-view", "s",
                              probe.phase == PHASE_DIFF ? "compare" : "inspect");
  if (probe.phase == PHASE_ZOOM)
    show_largest_tensor ();
}

static gboolean
tick_cb (gpointer data)
{
  probe.quiet = clock () - probe.used < QUIET_CLOCKS ? probe.quiet + 1 : 0;
  probe.used = clock ();
  if (probe.phase == PHASE_ZOOM && probe.zooms < 2 * ZOOM_STEPS)
    gtk_widget_activate_action (probe.window, "win.in-view", "s",
                                probe.zooms++ < ZOOM_STEPS ? "zoom-in" : "zoom-out");
  else if (probe.quiet >= QUIET_TICKS)
    end_phase ();
  return G_SOURCE_CONTINUE;
}

static void
painted_cb (GdkFrameClock *frame_clock)
{
  /* The first frame is start-up, which the other measure covers. */
  g_main_context_set_poll_func (NULL, timed_poll);
  probe.tree = find_filled_tree (probe.window);
  if (probe.tree == NULL)
    return;
  if (probe.only_shows)
    _Exit (EXIT_SUCCESS);
  g_signal_handlers_disconnect_by_func (frame_clock, painted_cb, NULL);
  g_timeout_add (TICK_MS, tick_cb, NULL);
}

void
sut_probe_attach (GtkWindow *window)
{
  const char *mode = g_getenv ("SUTURE_PROBE");

  if (g_strcmp0 (mode, "shown") != 0 && g_strcmp0 (mode, "stalls") != 0)
    return;
  probe.window = GTK_WIDGET (window);
  probe.only_shows = g_str_equal (mode, "shown");
  g_signal_connect (gtk_widget_get_frame_clock (probe.window), "after-paint", G_CALLBACK (painted_cb), NULL);
}
