/* Chat templates spell their tokens out, so they follow a renamed one. */
#include "config.h"

#include "core/steps/sut-vocab-edit-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

typedef struct
{
  const char *old_text, *new_text;
  const char *file_name;
  SutNotes *notes;
} Rename;

/* A bare word could be the template's own code, and a quote or a brace could become part of it. */
static gboolean
can_replace (const Rename *self)
{
  return g_regex_match_simple ("^(<.+>|\\[.+\\])$", self->old_text, G_REGEX_RAW, 0)
         && strpbrk (self->new_text, "'\"\\{}%#\r\n") == NULL;
}

/* Returns: whether @template has changed. */
static gboolean
rename_in_template (const Rename *self, GString *template)
{
  if (strstr (template->str, self->old_text) == NULL)
    return FALSE;
  if (can_replace (self))
    return g_string_replace (template, self->old_text, self->new_text, 0) > 0;
  sut_notes_add (self->notes, SUT_NOTE_WARNING,
                 _ ("The chat template in %s still has “%s”, since replacing it could break the template's "
                    "code. Change it by hand."),
                 self->file_name, self->old_text);
  return FALSE;
}

static void
rename_in_node (SutJsonEdit *edit, const SutJson *node, const Rename *self)
{
  g_autoptr (GString) template = g_string_new (sut_json_string (node));

  if (rename_in_template (self, template))
    {
      g_autofree char *quoted = sut_json_quote (template->str);

      sut_json_edit_replace (edit, node, quoted);
    }
  /* Several templates are a list of objects. */
  for (guint i = 0; i < sut_json_count (node); i++)
    rename_in_node (edit, sut_json_child (node, i), self);
}

static void
rename_in_json (SutJsonEdit *edit, const SutJson *root, gpointer data)
{
  rename_in_node (edit, sut_json_member (root, "chat_template"), data);
}

static gboolean
rename_in_file (SutModel *model, const Rename *self, GError **error)
{
  SutSideFile *file = sut_model_get_side_file (model, self->file_name);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GString) template = NULL;

  if (file == NULL)
    return TRUE;
  if ((bytes = sut_side_file_read (file, error)) == NULL)
    return FALSE;
  template = g_string_new_len (g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes));
  if (rename_in_template (self, template))
    {
      g_autoptr (GBytes) text = g_bytes_new (template->str, template->len);

      sut_vocab_edit_set_file (model, self->file_name, text);
    }
  return TRUE;
}

gboolean
sut_vocab_edit_chat_templates (SutModel *model, const char *old_text, const char *new_text, SutNotes *notes,
                               GError **error)
{
  static const char *const names[] = { "tokenizer_config.json", "chat_template.json" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (!sut_vocab_edit_json (model, names[i], rename_in_json,
                              &(Rename){ old_text, new_text, names[i], notes }, error))
      return FALSE;
  return rename_in_file (model, &(Rename){ old_text, new_text, "chat_template.jinja", notes }, error);
}
