/* What the user should be told although nothing failed: nothing is guessed or dropped silently. */
#pragma once

#include <glib.h>

typedef enum
{
  SUT_NOTE_INFO,    /* what was done */
  SUT_NOTE_WARNING, /* what was lost or guessed, or may not work */
} SutNoteLevel;

typedef struct
{
  SutNoteLevel level;
  char *text; /* whole translated sentences; escape before showing */
} SutNote;

typedef GPtrArray SutNotes; /* of SutNote */
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutNotes, g_ptr_array_unref)

SutNotes *sut_notes_new (void);
/* @self may be NULL. A note that is there already is not repeated. */
void sut_notes_add (SutNotes *self, SutNoteLevel level, const char *format, ...) G_GNUC_PRINTF (3, 4);
void sut_notes_extend (SutNotes *self, const SutNotes *other);

/* Returns: (transfer full): the first few of @names (strings) for use in a sentence: "a, b, c and 7 more". */
char *sut_notes_list_names (const GPtrArray *names);
