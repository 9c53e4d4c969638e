/* What is remembered between runs. suture.gschema.xml.in has the keys. */
#pragma once

#include <gio/gio.h>

/* Finds the schema, also where the program is not installed, or its prefix is not in XDG_DATA_DIRS. */
gboolean sut_settings_check (GError **error);
/* Both only after that has succeeded. Returns: (transfer none) */
GSettings *sut_settings_get (void);
/* The one beside the schema, unless SUTURE_SAMPLE_DIR names another. */
const char *sut_settings_get_sample_folder (void);
