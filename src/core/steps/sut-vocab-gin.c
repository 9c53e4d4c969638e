/* Keeping a T5X model's gin file true. */
#include "config.h"

#include "core/model/sut-gin.h"
#include "core/steps/sut-vocab-edit-private.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static void
set_or_warn (GString *gin, const char *name, const char *value, SutNotes *notes)
{
  if (!sut_gin_set (gin, name, value))
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("%s does not bind %s. Set it to %s wherever it is bound."),
                   SUT_GIN_FILE_NAME, name, value);
}

/* A new binding is spelt like the tokenizer's, whose module is known to be imported. */
static void
set_extra_ids (GString *gin, int count, SutNotes *notes)
{
  g_autofree char *value = g_strdup_printf ("%d", count);
  g_autofree char *sibling = sut_gin_dup_name (gin, SUT_GIN_TOKENIZER);

  if (sut_gin_set (gin, SUT_GIN_EXTRA_IDS, value) || count == 0)
    return;
  if (sibling == NULL)
    set_or_warn (gin, SUT_GIN_EXTRA_IDS, value, notes);
  else
    g_string_append_printf (gin, "%s%.*s.extra_ids = %s%s", g_str_has_suffix (gin->str, "\n") ? "" : "\n",
                            (int) (strrchr (sibling, '.') - sibling), sibling, value,
                            strstr (gin->str, "\r\n") != NULL ? "\r\n" : "\n");
}

gboolean
sut_vocab_edit_gin (SutModel *model, SutAlignment *alignment, SutNotes *notes, GError **error)
{
  SutSideFile *file = sut_model_get_side_file (model, SUT_GIN_FILE_NAME);
  g_autofree char *size = g_strdup_printf ("%" G_GINT64_FORMAT, alignment->n_rows);
  /* A JSON string is a Python string too. */
  g_autofree char *path = sut_json_quote (sut_vocab_edit_get_file_name (model, alignment));
  g_autoptr (GString) gin = NULL;
  g_autoptr (GBytes) bytes = NULL;

  if (file == NULL)
    return TRUE;
  if ((gin = sut_gin_load (file, error)) == NULL)
    return FALSE;

  set_or_warn (gin, SUT_GIN_SIZE, size, notes);
  if (alignment->new->file != alignment->old->file)
    set_or_warn (gin, SUT_GIN_TOKENIZER, path, notes);
  set_extra_ids (gin, sut_vocabulary_count_appended_sentinels (alignment->new), notes);

  bytes = g_bytes_new (gin->str, gin->len);
  sut_vocab_edit_set_file (model, SUT_GIN_FILE_NAME, bytes);
  return TRUE;
}
