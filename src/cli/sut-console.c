#include "config.h"

#include "cli/sut-console.h"

#include "core/io/sut-text.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>

#define DRAIN_SIZE 65536

/* The errno of the first failed write to standard output. */
static int output_failure;

static void
flush_output (void)
{
  if (output_failure == 0 && fflush (stdout) != 0)
    output_failure = errno;
}

void
sut_console_write (const char *text)
{
  if (output_failure == 0 && fputs (text, stdout) == EOF)
    output_failure = errno;
}

void
sut_console_drain (SutJsonWriter *json)
{
  GString *text = sut_json_writer_get_text (json);

  if (text->len < DRAIN_SIZE)
    return;
  sut_console_write (text->str);
  g_string_truncate (text, 0);
}

G_GNUC_PRINTF (1, 0)
static char *
format_printable (const char *format, va_list arguments)
{
  g_autofree char *text = g_strdup_vprintf (format, arguments);

  return sut_text_printable (text);
}

void
sut_console_line (const char *format, ...)
{
  g_autofree char *line = NULL;
  va_list arguments;

  va_start (arguments, format);
  line = format_printable (format, arguments);
  va_end (arguments);
  sut_console_write (line);
  sut_console_write ("\n");
}

void
sut_console_message (const char *format, ...)
{
  g_autofree char *line = NULL;
  va_list arguments;

  va_start (arguments, format);
  line = format_printable (format, arguments);
  va_end (arguments);
  flush_output (); /* keeps the order where both go to one log */
  fprintf (stderr, "%s\n", line);
}

void
sut_console_note (const SutNote *note)
{
  if (note->level == SUT_NOTE_WARNING)
    sut_console_message (_ ("warning: %s"), note->text);
  else
    sut_console_message (_ ("note: %s"), note->text);
}

void
sut_console_notes (const SutNotes *notes, SutNoteLevel level)
{
  for (guint i = 0; notes != NULL && i < notes->len; i++)
    {
      const SutNote *note = notes->pdata[i];

      if (note->level >= level)
        sut_console_note (note);
    }
}

gboolean
sut_console_is_merged (void)
{
  struct stat output, messages;

  return fstat (fileno (stdout), &output) == 0 && fstat (fileno (stderr), &messages) == 0
         && output.st_dev == messages.st_dev && output.st_ino == messages.st_ino;
}

gboolean
sut_console_flush (GError **error)
{
  flush_output ();
  if (output_failure == 0 || output_failure == EPIPE)
    return TRUE;
  return sut_fail (error, SUT_ERROR_IO, _ ("Cannot write to standard output: %s."),
                   g_strerror (output_failure));
}

char *
sut_console_format_count (gint64 count)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%" G_GINT64_FORMAT, count);
  for (gssize place = (gssize) text->len - 3; place > 0; place -= 3)
    /* Translators: this separates the thousands of a count, as in 60,506,624. */
    g_string_insert (text, place, C_ ("thousands separator", ","));
  return g_string_free (text, FALSE);
}

int
sut_console_measure (const char *text)
{
  int width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    if ((guchar) *text < 0x80)
      width++;
    else if (!g_unichar_iszerowidth (g_utf8_get_char (text)))
      width += g_unichar_iswide (g_utf8_get_char (text)) ? 2 : 1;
  return width;
}
