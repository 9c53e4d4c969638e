/* The window's size and panes: adapting to a narrow screen, and remembering what the user chose. */
#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-model-button.h"
#include "app/sut-settings.h"
#include "app/sut-window-private.h"

/* Below this the switcher stacks its icons on their labels, and the steps give way. */
#define NARROW_WIDTH 1150
#define LARGEST_SIZE 16384

static void
width_changed_cb (SutWindow *self, GParamSpec *pspec, GdkSurface *surface)
{
  gboolean is_narrow = gdk_surface_get_width (surface) < NARROW_WIDTH;

  if (!gdk_surface_get_mapped (surface) || is_narrow == self->is_narrow)
    return;
  self->is_narrow = is_narrow;
  sut_model_button_set_narrow (SUT_MODEL_BUTTON (self->a_button), is_narrow);
  sut_model_button_set_narrow (SUT_MODEL_BUTTON (self->b_button), is_narrow);
  adw_view_switcher_set_policy (self->switcher,
                                is_narrow ? ADW_VIEW_SWITCHER_POLICY_NARROW : ADW_VIEW_SWITCHER_POLICY_WIDE);
  gtk_scrolled_window_set_propagate_natural_width (self->switcher_frame, !is_narrow);
  gtk_widget_set_visible (self->steps_panel,
                          !is_narrow && g_settings_get_boolean (sut_settings_get (), "show-steps"));
  if (is_narrow)
    {
      gtk_button_set_icon_name (self->save_button, "document-save-as-symbolic");
      /* GTK 4.22 would go on taking the name from the label that the icon has replaced. */
      gtk_accessible_reset_relation (GTK_ACCESSIBLE (self->save_button), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
    }
  else
    gtk_button_set_label (self->save_button, _ ("Save As…"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->save_button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Save As"), -1);
}

static void
realized_cb (SutWindow *self)
{
  GdkSurface *surface = gtk_native_get_surface (GTK_NATIVE (self));

  g_signal_connect_object (surface, "notify::width", G_CALLBACK (width_changed_cb), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (surface, "notify::mapped", G_CALLBACK (width_changed_cb), self, G_CONNECT_SWAPPED);
}

/* A paned knows only the width of its first child, so this waits until the steps have one. */
static gboolean
widen_steps_cb (GtkWidget *panel, GdkFrameClock *clock, gpointer data)
{
  GtkPaned *paned = GTK_PANED (gtk_widget_get_parent (panel));
  int wanted = g_settings_get_int (sut_settings_get (), "steps-width");
  int width = gtk_widget_get_width (panel);

  if (width > 0 && wanted > width)
    gtk_paned_set_position (paned, MAX (0, gtk_paned_get_position (paned) + width - wanted));
  return width == 0 && gtk_widget_get_mapped (panel);
}

static void
steps_mapped_cb (SutWindow *self)
{
  if (!self->is_narrow)
    gtk_widget_add_tick_callback (self->steps_panel, widen_steps_cb, NULL, NULL);
}

static void
steps_unmapped_cb (SutWindow *self)
{
  int width = gtk_widget_get_width (self->steps_panel);

  if (!self->is_narrow && width > 0)
    g_settings_set_int (sut_settings_get (), "steps-width", MIN (width, LARGEST_SIZE));
}

static void
steps_toggled_cb (SutWindow *self)
{
  if (!self->is_narrow)
    g_settings_set_boolean (sut_settings_get (), "show-steps", gtk_widget_get_visible (self->steps_panel));
}

void
sut_window_restore_layout (SutWindow *self)
{
  GSettings *settings = sut_settings_get ();

  gtk_window_set_default_size (GTK_WINDOW (self), g_settings_get_int (settings, "window-width"),
                               g_settings_get_int (settings, "window-height"));
  if (g_settings_get_boolean (settings, "window-maximized"))
    {
      gtk_window_maximize (GTK_WINDOW (self));
      /* On X11, GTK 4.8 can lose a request that came before the window was shown. */
      g_signal_connect_after (self, "map", G_CALLBACK (gtk_window_maximize), NULL);
    }
  gtk_widget_set_visible (self->steps_panel, g_settings_get_boolean (settings, "show-steps"));

  g_signal_connect_after (self, "realize", G_CALLBACK (realized_cb), NULL);
  g_signal_connect_swapped (self->steps_panel, "map", G_CALLBACK (steps_mapped_cb), self);
  g_signal_connect_swapped (self->steps_panel, "unmap", G_CALLBACK (steps_unmapped_cb), self);
  g_signal_connect_swapped (self->steps_panel, "notify::visible", G_CALLBACK (steps_toggled_cb), self);
}

void
sut_window_remember_layout (SutWindow *self)
{
  GSettings *settings = sut_settings_get ();
  int width;
  int height;

  gtk_window_get_default_size (GTK_WINDOW (self), &width, &height);
  g_settings_set_int (settings, "window-width", CLAMP (width, 1, LARGEST_SIZE));
  g_settings_set_int (settings, "window-height", CLAMP (height, 1, LARGEST_SIZE));
  g_settings_set_boolean (settings, "window-maximized", gtk_window_is_maximized (GTK_WINDOW (self)));
}
