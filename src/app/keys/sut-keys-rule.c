/* The line that the rule editor starts with. */
#include "config.h"

#include "app/keys/sut-keys-private.h"
#include "app/keys/sut-link-suggestions.h"
#include "app/keys/sut-rule-dialog.h"
#include "core/io/sut-text.h"
#include "core/steps/sut-suggestion-steps.h"

#define MAX_RULES_TRIED 32

typedef struct
{
  SutKeySheet *sheet;
  GPtrArray *suggestions; /* the sheet owns them */
  GArray *linked;         /* targets (guint) */
  char *line;
} Draft;

static void
draft_free (gpointer data)
{
  Draft *draft = data;

  g_ptr_array_unref (draft->suggestions);
  g_array_unref (draft->linked);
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

/* Those of the selected row, unless the user chose another partner. */
static void
add_edges (SutKeysView *self, Draft *draft)
{
  SutSide other = sut_side_opposite (self->active_side);
  const GArray *partners = sut_key_list_get_selected (self->lists[other]);
  g_autoptr (GPtrArray) edges = sut_keys_view_list_active_edges (self);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  if (sut_keys_view_find_selected_edge (self, edges) == NULL)
    return;
  for (guint i = 0; i < edges->len; i++)
    {
      const SutKeyEdge *edge = edges->pdata[i];
      const SutKeyNode *target = sut_key_tree_get (&self->sheet->trees[SUT_SIDE_B], edge->ranks[SUT_SIDE_B]);
      gboolean is_meant = !self->chosen[other] || partners->len == 0
                          || sut_key_tree_contains (&self->sheet->trees[other],
                                                    g_array_index (partners, guint, 0), edge->ranks[other]);

      if (is_meant && edge->suggestion != NULL && g_hash_table_add (seen, edge->suggestion))
        g_ptr_array_add (draft->suggestions, edge->suggestion);
      else if (is_meant && edge->kind == SUT_EDGE_LINK && g_hash_table_add (seen, (gpointer) target))
        g_array_append_val (draft->linked, target->position);
    }
}

/* Takes the rule of @proposal that links the most keys in @state, if those are more than @most (inout). */
static void
take_widest (Draft *draft, const SutProposal *proposal, SutState *state, guint *most, SutJob *job)
{
  for (guint i = 0; i < MIN (proposal->steps->len, MAX_RULES_TRIED); i++)
    {
      g_autoptr (SutState) after = sut_step_run (proposal->steps->pdata[i], state, job, NULL);
      guint count = after != NULL ? sut_links_count_newly_filled (after->links, state->links) : 0;

      if (count <= *most)
        continue;
      *most = count;
      g_free (draft->line);
      draft->line = sut_step_to_text (proposal->steps->pdata[i], NULL);
    }
}

/* A rule for all layers is refused if it meets a key that it was not asked to link. So the row's links are
 * asked for too, as if they had not been made yet. */
static gpointer
spell_edges (gpointer input, SutJob *job, GError **error)
{
  Draft *draft = input;
  SutState *state = draft->sheet->state;
  g_autoptr (SutState) blank = sut_state_new (state->model);
  g_autoptr (GPtrArray) all = sut_links_list_as_suggestions (draft->sheet->links, draft->linked);
  g_autoptr (SutProposal) for_open = sut_propose_suggestions (state, draft->suggestions);
  g_autoptr (SutProposal) for_all = NULL;
  guint most = 0;

  blank->links = sut_links_new (sut_links_get_source (state->links), sut_links_get_template (state->links));
  for (guint i = 0; i < draft->suggestions->len; i++)
    g_ptr_array_add (all, sut_suggestion_ref (draft->suggestions->pdata[i]));
  for_all = sut_propose_suggestions (blank, all);
  take_widest (draft, for_all, draft->suggestions->len > 0 ? state : blank, &most, job);
  take_widest (draft, for_open, state, &most, job);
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
  static const SutTaskType task_type = { spell_edges, spelled, draft_free };
  Draft *draft = g_new0 (Draft, 1);

  *draft = (Draft){ sut_key_sheet_ref (self->sheet), g_ptr_array_new (),
                    g_array_new (FALSE, FALSE, sizeof (guint)), spell_selection (self) };
  add_edges (self, draft);
  sut_task_start (&self->rule_task, &task_type, self, draft);
}
