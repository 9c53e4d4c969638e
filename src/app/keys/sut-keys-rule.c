/* The line that the rule editor starts with. */
#include "config.h"

#include "app/keys/sut-keys-private.h"
#include "app/keys/sut-rule-dialog.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-suggestion-steps.h"

typedef struct
{
  SutKeySheet *sheet;
  GPtrArray *suggestions; /* the sheet owns them */
  char *line;
} Draft;

static void
draft_free (gpointer data)
{
  Draft *draft = data;

  g_ptr_array_unref (draft->suggestions);
  sut_key_sheet_unref (draft->sheet);
  g_free (draft->line);
  g_free (draft);
}

static gboolean
has_single_layer (const SutKeyTree *tree, const GArray *ranks)
{
  for (guint i = 0; i < ranks->len; i++)
    {
      guint parent = sut_key_tree_get (tree, g_array_index (ranks, guint, i))->parent;

      if (parent != SUT_NO_RANK && sut_key_tree_get (tree, parent)->kind == SUT_KEY_NODE_FOLD)
        return TRUE;
    }
  return FALSE;
}

/* Folded names are patterns already. Beside a single layer they stand for their key in that layer. */
static char *
spell_selection (SutKeysView *self)
{
  const GArray *ranks[SUT_N_SIDES] = { sut_key_list_get_selected (self->lists[SUT_SIDE_A]),
                                       sut_key_list_get_selected (self->lists[SUT_SIDE_B]) };
  const SutKeyTree *trees = self->sheet->trees;
  g_autoptr (SutKeyDrop) drop = NULL;
  GString *line = g_string_new ("link ");

  if (has_single_layer (&trees[SUT_SIDE_A], ranks[SUT_SIDE_A])
      || has_single_layer (&trees[SUT_SIDE_B], ranks[SUT_SIDE_B]))
    drop = sut_keys_view_make_drop (self, sut_key_list_get_selected);
  for (int side = 0; ranks[SUT_SIDE_A]->len > 0 && side < SUT_N_SIDES; side++)
    {
      if (side == SUT_SIDE_B)
        g_string_append (line, "--to ");
      for (guint i = 0; i < ranks[side]->len; i++)
        {
          const SutKeyNode *node = sut_key_tree_get (&trees[side], g_array_index (ranks[side], guint, i));
          g_autofree char *name =
              sut_text_printable (drop != NULL && !drop->sub_trees ? drop->keys[side][i] : node->label);
          g_autofree char *word = g_shell_quote (name);

          g_string_append_printf (line, "%s ", word);
        }
    }
  return g_string_free (line, FALSE);
}

/* Returns: (transfer container): those of the selected row, unless the user chose another partner. */
static GPtrArray *
list_suggestions (SutKeysView *self)
{
  SutSide other = sut_side_opposite (self->active_side);
  const GArray *partners = sut_key_list_get_selected (self->lists[other]);
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GPtrArray *suggestions = g_ptr_array_new ();

  if (sut_keys_view_find_selected_edge (self, edges) == NULL)
    return suggestions;
  for (guint i = 0; i < edges->len; i++)
    {
      const SutKeyEdge *edge = edges->pdata[i];
      gboolean is_meant = !self->chosen[other] || partners->len == 0
                          || sut_key_tree_contains (&self->sheet->trees[other],
                                                    g_array_index (partners, guint, 0), edge->ranks[other]);

      if (is_meant && edge->suggestion != NULL && g_hash_table_add (seen, edge->suggestion))
        g_ptr_array_add (suggestions, edge->suggestion);
    }
  return suggestions;
}

static gpointer
spell_suggestions (gpointer input, SutJob *job, GError **error)
{
  Draft *draft = input;
  g_autoptr (SutProposal) proposal = sut_propose_suggestions (draft->sheet->state, draft->suggestions);

  if (proposal->steps->len > 0)
    {
      g_free (draft->line);
      draft->line = sut_step_to_text (proposal->steps->pdata[0], NULL);
    }
  return draft;
}

static void
present (SutKeysView *self, const char *line)
{
  if (self->sheet != NULL && gtk_widget_get_mapped (GTK_WIDGET (self)))
    sut_rule_dialog_present (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), self->document,
                             self->sheet->state, line);
}

static void
spelled (gpointer owner, gpointer result, const GError *error)
{
  present (owner, ((Draft *) result)->line);
}

void
sut_keys_view_write_rule (SutKeysView *self)
{
  static const SutTaskType task_type = { spell_suggestions, spelled, draft_free };
  Draft *draft = g_new0 (Draft, 1);

  *draft = (Draft){ sut_key_sheet_ref (self->sheet), list_suggestions (self), spell_selection (self) };
  sut_task_start (&self->rule_task, &task_type, self, draft);
}
