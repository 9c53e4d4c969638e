#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-settings.h"
#include "core/io/sut-error.h"

#define VERSION 1

static GSettingsSchema *schema;
static char *sample_folder;

static char *
find_sample (const char *data_folder)
{
  const char *named = g_getenv ("SUTURE_SAMPLE_DIR");
  g_autofree char *path = g_build_filename (data_folder, "sample", NULL);

  return named != NULL && *named != '\0' ? g_strdup (named) : g_canonicalize_filename (path, NULL);
}

/* The program's own compiled copy always has the keys that it asks for, which another release's may lack. */
gboolean
sut_settings_check (GError **error)
{
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *build_folder = g_path_get_dirname (program != NULL ? program : PKGDATADIR "/suture");
  g_autofree char *moved_prefix = g_build_filename (build_folder, "../share/suture", NULL);
  const char *folders[] = { build_folder, moved_prefix, PKGDATADIR };

  for (gsize i = 0; i < G_N_ELEMENTS (folders) && schema == NULL; i++)
    {
      g_autoptr (GSettingsSchemaSource) source =
          g_settings_schema_source_new_from_directory (folders[i], NULL, FALSE, NULL);

      if (source != NULL)
        schema = g_settings_schema_source_lookup (source, APP_ID, FALSE);
      if (schema != NULL)
        sample_folder = find_sample (folders[i]);
    }
  return schema != NULL
         || sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("%s was not found. Install Suture again."),
                      PKGDATADIR "/gschemas.compiled");
}

static void
changed_cb (GSettings *settings)
{
  if (g_settings_get_uint (settings, "version") < VERSION)
    g_settings_set_uint (settings, "version", VERSION);
}

GSettings *
sut_settings_get (void)
{
  static GSettings *settings;

  if (settings == NULL)
    {
      settings = g_settings_new_full (schema, NULL, NULL);
      g_signal_connect (settings, "changed", G_CALLBACK (changed_cb), NULL);
    }
  return settings;
}

const char *
sut_settings_get_sample_folder (void)
{
  return sample_folder;
}
