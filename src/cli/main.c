#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-completion.h"
#include "cli/sut-console.h"
#include "cli/sut-out-of-memory.h"
#include "cli/sut-progress.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <malloc.h>
#include <sys/resource.h>

/* Scripts may test for these, so they are never translated. */
static const char *
name_error (const GError *error)
{
  static const char *const names[] = {
    [SUT_ERROR_IO] = "io",
    [SUT_ERROR_NOT_FOUND] = "not_found",
    [SUT_ERROR_EXISTS] = "exists",
    [SUT_ERROR_CHANGED] = "changed",
    [SUT_ERROR_TRUNCATED] = "truncated",
    [SUT_ERROR_DAMAGED] = "damaged",
    [SUT_ERROR_UNSUPPORTED] = "unsupported",
    [SUT_ERROR_LIMIT] = "limit",
    [SUT_ERROR_USAGE] = "usage",
    [SUT_ERROR_MISMATCH] = "mismatch",
  };

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return "cancelled";
  return error->domain == SUT_ERROR && (gsize) error->code < G_N_ELEMENTS (names) ? names[error->code] : "io";
}

static void
print_json (SutJsonWriter *writer)
{
  sut_console_write (sut_json_writer_get_text (writer)->str);
  sut_console_write ("\n");
}

/* Looks at the words themselves, since the error may be that they could not be parsed. */
static gboolean
asks_for_json (char **argv)
{
  for (; *argv != NULL && !g_str_equal (*argv, "--"); argv++)
    if (g_str_equal (*argv, "--json"))
      return TRUE;
  return FALSE;
}

static void
report (const GError *error, gboolean as_json)
{
  sut_console_message (_ ("error: %s"), error->message);
  if (as_json)
    {
      g_autoptr (SutJsonWriter) writer = sut_json_writer_new (2);

      sut_json_write_object (writer, NULL);
      sut_json_write_object (writer, "error");
      sut_json_write_string (writer, "code", name_error (error));
      sut_json_write_string (writer, "message", error->message);
      sut_json_write_end (writer);
      sut_json_write_end (writer);
      print_json (writer);
    }
  sut_console_flush (NULL);
}

static SutExit
run_command (int argc, char **argv, GError **error)
{
  const SutCommand *command = sut_command_find (argv[0], error);
  g_auto (SutCall) call = { 0 };
  SutExit status;

  if (command == NULL || !sut_call_parse (&call, command, argc, argv, error))
    return SUT_EXIT_ERROR;
  if (sut_call_has (&call, "help"))
    {
      sut_command_print_help (command);
      return SUT_EXIT_FINE;
    }

  status = command->run (&call, error);
  if (status != SUT_EXIT_ERROR && call.json != NULL)
    print_json (call.json);
  return status;
}

static SutExit
run (int argc, char **argv, GError **error)
{
  if (argc < 2)
    {
      sut_commands_print_overview ();
      sut_fail (error, SUT_ERROR_USAGE, _ ("No command was given."));
      return SUT_EXIT_ERROR;
    }

  if (g_str_equal (argv[1], "--help") || g_str_equal (argv[1], "-h"))
    sut_commands_print_overview ();
  else if (g_str_equal (argv[1], "--version"))
    sut_console_write ("suture-cli " PACKAGE_VERSION "\n");
  else if (g_str_equal (argv[1], "--complete"))
    return sut_complete (argv + 2) ? SUT_EXIT_FINE : SUT_EXIT_FOUND;
  else
    return run_command (argc - 1, argv + 1, error);
  return SUT_EXIT_FINE;
}

/* malloc() reserves 64 MiB of address space for each thread, which a cluster's `ulimit -v` counts. */
static void
share_heap_if_capped (void)
{
#ifdef M_ARENA_MAX
  struct rlimit limit;

  if (getrlimit (RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt (M_ARENA_MAX, (int) CLAMP (limit.rlim_cur >> 30, 1, 64));
#endif
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  const char *locale_dir = g_getenv ("SUTURE_LOCALE_DIR");
  SutExit status;

  setlocale (LC_ALL, "");
  /* JSON holds sentences too, and those hold numbers. */
  if (asks_for_json (argv))
    setlocale (LC_NUMERIC, "C");
  bindtextdomain (GETTEXT_PACKAGE, locale_dir != NULL ? locale_dir : LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
  share_heap_if_capped ();
  sut_progress_init ();
  sut_out_of_memory_init ();

  status = run (argc, argv, &error);
  if (status != SUT_EXIT_ERROR && sut_console_flush (&error))
    return status;

  report (error, asks_for_json (argv));
  sut_progress_exit_if_interrupted ();
  return SUT_EXIT_ERROR;
}
