/* Showing what the core has to say. Its text may come from a file, so all of it is plain, never markup. */
#pragma once

#include <adwaita.h>

#include "core/model/sut-model.h"

/* Returns: (transfer none): a dialog without responses yet, whose answer may destroy @parent. @body:
 * (nullable) */
AdwMessageDialog *sut_question_new (GtkWindow *parent, const char *heading, const char *body);
/* Returns: (transfer none): a dialog, yet to be presented, whose @message can be selected and copied. */
AdwMessageDialog *sut_error_dialog_new (GtkWindow *parent, const char *heading, const char *message);

/* Gives @scroller, which is in its dialog already, @width and the height that its text then needs. Beyond
 * @most_height it scrolls. */
void sut_scroller_fit_text (GtkScrolledWindow *scroller, int width, int most_height);

/* Shows @text in @label, with its line breaks but no other control character. */
void sut_label_set_message (GtkLabel *label, const char *text);
/* Returns: (transfer floating): a wrapping label like that, with @css_class (nullable). */
GtkWidget *sut_message_label_new (const char *text, const char *css_class);

/* Appends a line for each of @notes, warnings marked, but no more than @limit lines and a count of the rest.
 */
void sut_box_append_notes (GtkBox *box, const SutNotes *notes, guint limit);

/* Returns: (transfer none) (nullable): the first warning. */
const SutNote *sut_notes_find_warning (const SutNotes *notes);
/* Returns: (transfer full): @model's name, printable. */
char *sut_model_dup_title (SutModel *model);
