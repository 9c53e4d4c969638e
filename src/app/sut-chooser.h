/* The one place that knows which file chooser GTK offers. */
#pragma once

#include <gtk/gtk.h>

typedef enum
{
  SUT_CHOOSE_FILE,
  SUT_CHOOSE_FOLDER,
  SUT_CHOOSE_NEW_FILE, /* the chooser itself asks before it names a file that exists */
} SutChoice;

typedef void (*SutChosenFunc) (gpointer widget, const char *path);

/* Shows a chooser over @widget's window. @chosen is not called if the user declines or @widget is gone.
 * @suggestion: (nullable): the path that SUT_CHOOSE_NEW_FILE starts with. */
void sut_choose (gpointer widget, SutChoice choice, const char *title, const char *suggestion,
                 SutChosenFunc chosen);

/* Returns: (transfer full): @file's path, or its address if it has none, for the core to explain. */
char *sut_path_from_gfile (GFile *file);
