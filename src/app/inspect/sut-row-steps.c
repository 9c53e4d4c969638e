#include "config.h"

#include <glib/gi18n.h>

#include "app/inspect/sut-row-steps.h"
#include "core/io/sut-text.h"
#include "core/model/sut-keys.h"
#include "core/steps/sut-words.h"
#include "core/tensor/sut-pattern.h"

static gboolean
is_root (const SutOutlineNode *node)
{
  return node->parent == SUT_OUTLINE_NONE;
}

static char *
dup_pattern (SutCheckpoint *checkpoint, const SutOutlineNode *node)
{
  g_autofree char *group = NULL;

  if (is_root (node))
    return g_strdup ("*");
  if (node->entry != NULL)
    return sut_keys_dup_pattern (checkpoint, node->key);

  /* A leaf with the group's own key is a row of its own, and must not go with the group. */
  group = sut_pattern_escape_node (node->key);
  return sut_checkpoint_lookup (checkpoint, node->key) != NULL ? g_strconcat (group, ".*", NULL)
                                                               : g_steal_pointer (&group);
}

static void
open_form (GtkWidget *widget, const char *name, const char *pattern)
{
  g_autoptr (GString) line = g_string_new (name);

  /* A new name starts as the old one, to be edited. */
  for (int i = 0; i < (g_str_equal (name, "rename") ? 2 : 1); i++)
    {
      g_string_append_c (line, ' ');
      sut_words_append (line, pattern);
    }
  gtk_widget_activate_action (widget, "win.add-step", "s", line->str);
}

void
sut_row_step_start (GtkWidget *widget, SutDocument *document, const char *name, const SutOutlineNode *node)
{
  g_autofree char *pattern = dup_pattern (sut_document_get_a (document)->checkpoint, node);
  g_autofree char *key = sut_text_printable (node->key);
  g_autofree char *toast = NULL;

  if (g_str_equal (name, "drop"))
    toast = g_strdup_printf (_ ("Dropped “%s”"), key);
  else if (g_str_equal (name, "keep"))
    toast = g_strdup_printf (_ ("Kept only “%s”"), key);
  else if (g_str_equal (name, "select"))
    {
      toast = g_strdup_printf (_ ("“%s” is now the whole model"), key);
      g_free (pattern);
      pattern = sut_pattern_escape_node (node->key);
    }

  if (toast != NULL)
    sut_document_push (document, (const char *[]){ name, "--", pattern, NULL },
                       &(SutReply){ .toast = toast });
  else
    open_form (widget, name, pattern);
}

gboolean
sut_row_step_applies (const char *name, const SutOutlineNode *node)
{
  if (node == NULL)
    return FALSE;
  if (g_str_equal (name, "cast"))
    return node->totals.tensors > 0;
  if (g_str_equal (name, "slice"))
    return node->entry != NULL && node->entry->tensor != NULL && node->entry->tensor->rank > 0;
  if (g_str_equal (name, "select"))
    return node->entry == NULL && !is_root (node);
  return !is_root (node);
}
