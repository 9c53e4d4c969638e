#include "config.h"

#include <glib/gi18n.h>
#include <locale.h>

#include "app/sut-application.h"

int
main (int argc, char **argv)
{
  g_autoptr (SutApplication) application = NULL;
  const char *locale_dir = g_getenv ("SUTURE_LOCALE_DIR");

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, locale_dir != NULL ? locale_dir : LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
  g_set_application_name (_ ("Suture"));

  application = sut_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
