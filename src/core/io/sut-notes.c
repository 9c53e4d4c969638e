#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-notes.h"

#define NAMES_SHOWN 4

static void
note_free (gpointer data)
{
  SutNote *note = data;

  g_free (note->text);
  g_free (note);
}

SutNotes *
sut_notes_new (void)
{
  return g_ptr_array_new_with_free_func (note_free);
}

static gboolean
has_text (gconstpointer note, gconstpointer text)
{
  return g_str_equal (((const SutNote *) note)->text, text);
}

void
sut_notes_add (SutNotes *self, SutNoteLevel level, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;
  SutNote *note;

  if (!self)
    return;
  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (g_ptr_array_find_with_equal_func (self, text, has_text, NULL))
    return;

  note = g_new (SutNote, 1);
  *note = (SutNote){ level, g_steal_pointer (&text) };
  g_ptr_array_add (self, note);
}

void
sut_notes_extend (SutNotes *self, const SutNotes *other)
{
  for (guint i = 0; other && i < other->len; i++)
    {
      const SutNote *note = g_ptr_array_index (other, i);

      sut_notes_add (self, note->level, "%s", note->text);
    }
}

char *
sut_notes_list_names (const GPtrArray *names)
{
  guint shown = names->len <= NAMES_SHOWN + 1 ? names->len : NAMES_SHOWN;
  guint rest = names->len - shown;
  g_autoptr (GString) list = g_string_new (NULL);

  for (guint i = 0; i < shown; i++)
    g_string_append_printf (list, i > 0 ? ", %s" : "%s", (const char *) g_ptr_array_index (names, i));
  if (rest == 0)
    return g_strdup (list->str);
  /* Translators: the end of a list of names, such as "a, b, c and 7 more" */
  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%s and %u more", "%s and %u more", rest), list->str,
                          rest);
}
