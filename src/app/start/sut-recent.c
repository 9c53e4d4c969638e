#include "app/start/sut-recent.h"

#include <gtk/gtk.h>

#include "app/sut-settings.h"

#define KEY "recent-models"
/* More than are shown, since some will have been deleted. */
#define MAX_RECENT 20

static gboolean
is_enabled (void)
{
  gboolean enabled;

  g_object_get (gtk_settings_get_default (), "gtk-recent-files-enabled", &enabled, NULL);
  return enabled;
}

void
sut_recent_add (const char *address)
{
  g_auto (GStrv) earlier = sut_recent_list ();
  const char *addresses[MAX_RECENT] = { address };
  gssize count = 1;

  if (!is_enabled ())
    return;
  for (guint i = 0; earlier[i] != NULL && count < MAX_RECENT; i++)
    if (!g_str_equal (earlier[i], address))
      addresses[count++] = earlier[i];
  g_settings_set_value (sut_settings_get (), KEY, g_variant_new_bytestring_array (addresses, count));
}

GStrv
sut_recent_list (void)
{
  g_autoptr (GVariant) value = g_settings_get_value (sut_settings_get (), KEY);

  return is_enabled () ? g_variant_dup_bytestring_array (value, NULL) : g_new0 (char *, 1);
}

void
sut_recent_clear (void)
{
  g_settings_reset (sut_settings_get (), KEY);
}
