#include "app/keys/sut-key-sheet.h"

#include "core/steps/sut-drop-fitting.h"

#include <string.h>

/* Until the trees are there, edges hold positions in place of ranks. */
typedef struct
{
  SutKeySheet *sheet;
  SutKeyMarks *marks[SUT_N_SIDES];
} Builder;

static SutKeyMarks *
marks_new (SutCheckpoint *table, const SutKeyFate *fates)
{
  static const SutKeyMarks by_status[] = {
    [SUT_KEY_FREE] = SUT_MARK_LEFT,
    [SUT_KEY_MISMATCHED] = SUT_MARK_LEFT | SUT_MARK_MISMATCHED,
    [SUT_KEY_LINKED] = SUT_MARK_LINKED,
  };
  SutKeyMarks *marks = g_new0 (SutKeyMarks, table->entries->len + 1);

  for (guint i = 0; i < table->entries->len; i++)
    marks[i] = by_status[fates[i].status];
  return marks;
}

static void
add_edge (const Builder *builder, SutKeyEdge edge, SutKeyMarks marks)
{
  for (int side = 0; side < SUT_N_SIDES; side++)
    builder->marks[side][edge.ranks[side]] |= marks;
  g_array_append_val (builder->sheet->edges, edge);
}

static void
add_links (const Builder *builder, SutLinks *links)
{
  for (guint target = 0; target < sut_links_get_template (links)->checkpoint->entries->len; target++)
    {
      const SutLink *link = sut_links_get (links, target);
      SutEdgeKind kind = sut_links_is_filled (links, target) ? SUT_EDGE_LINK : SUT_EDGE_MISMATCH;

      for (guint i = 0; link != NULL && i < link->n_sources; i++)
        add_edge (builder, (SutKeyEdge){ { link->sources[i], target }, kind },
                  link->identity != NULL ? SUT_MARK_TRANSFORMED : 0);
    }
}

static void
add_suggestion (const Builder *builder, SutSuggestion *suggestion)
{
  SutKeySheet *self = builder->sheet;
  const GArray *sources = suggestion->sources, *targets = suggestion->targets;

  for (guint i = 0; i < targets->len; i++)
    if (sut_links_is_filled (self->state->links, g_array_index (targets, guint, i)))
      return;
  g_ptr_array_add (self->suggestions, sut_suggestion_ref (suggestion));
  *(suggestion->sure ? &self->n_sure : &self->n_unsure) += targets->len;
  for (guint i = 0; i < targets->len; i++)
    for (guint j = 0; j < sources->len; j++)
      add_edge (builder,
                (SutKeyEdge){ { g_array_index (sources, guint, j), g_array_index (targets, guint, i) },
                              suggestion->sure ? SUT_EDGE_SURE : SUT_EDGE_UNSURE,
                              suggestion },
                suggestion->sure ? 0 : SUT_MARK_UNSURE);
}

SutState *
sut_key_sheet_derive_state (SutState *state, SutModel *b)
{
  SutState *result = sut_state_derive (state, NULL);

  if (result->links == NULL)
    result->links = sut_links_new (state->model->checkpoint, b);
  return result;
}

/* Returns: (transfer full): @links, and the namesakes of another shape that `conform` would report, unless a
 * suggestion has a better idea. */
static SutLinks *
add_mismatches (SutLinks *links, const GPtrArray *suggestions)
{
  g_autoptr (SutMapping) settled = sut_mapping_new_settled (links);
  SutLinks *result = sut_links_derive (settled->links);

  for (guint i = 0; suggestions != NULL && i < suggestions->len; i++)
    {
      const GArray *targets = ((const SutSuggestion *) suggestions->pdata[i])->targets;

      for (guint j = 0; j < targets->len; j++)
        if (sut_links_get (links, g_array_index (targets, guint, j)) == NULL)
          sut_links_set (result, g_array_index (targets, guint, j), NULL);
    }
  return result;
}

static gboolean
has_any_link (SutLinks *links)
{
  for (guint i = 0; i < sut_links_get_template (links)->checkpoint->entries->len; i++)
    if (sut_links_get (links, i) != NULL)
      return TRUE;
  return FALSE;
}

SutKeySheet *
sut_key_sheet_new (SutState *state, const GPtrArray *suggestions)
{
  SutKeySheet *self = g_atomic_rc_box_new0 (SutKeySheet);
  SutModel *models[SUT_N_SIDES] = { state->model, sut_links_get_template (state->links) };
  gboolean has_links = has_any_link (state->links);
  SutLinks *links = has_links ? add_mismatches (state->links, suggestions) : sut_links_ref (state->links);
  g_autoptr (SutMapping) mapping = sut_mapping_new (links);
  Builder builder = { self,
                      { marks_new (models[SUT_SIDE_A]->checkpoint, mapping->sources),
                        marks_new (models[SUT_SIDE_B]->checkpoint, mapping->targets) } };

  self->state = sut_state_ref (state);
  self->edges = g_array_new (FALSE, FALSE, sizeof (SutKeyEdge));
  self->suggestions = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);
  self->layouts_differ = sut_fitting_layouts_differ (state->links);
  self->links = links;
  self->has_links = has_links;
  add_links (&builder, links);
  for (guint i = 0; suggestions != NULL && i < suggestions->len; i++)
    add_suggestion (&builder, suggestions->pdata[i]);
  for (int side = 0; side < SUT_N_SIDES; side++)
    {
      sut_key_tree_init (&self->trees[side], models[side], builder.marks[side]);
      for (guint i = 0; i < self->edges->len; i++)
        {
          guint *end = &g_array_index (self->edges, SutKeyEdge, i).ranks[side];

          *end = self->trees[side].ranks[*end];
        }
      g_free (builder.marks[side]);
    }
  return self;
}

SutKeySheet *
sut_key_sheet_ref (SutKeySheet *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
sheet_clear (gpointer data)
{
  SutKeySheet *self = data;

  g_array_unref (self->edges);
  g_ptr_array_unref (self->suggestions);
  for (int side = 0; side < SUT_N_SIDES; side++)
    sut_key_tree_clear (&self->trees[side]);
  sut_links_unref (self->links);
  sut_state_unref (self->state);
}

void
sut_key_sheet_unref (SutKeySheet *self)
{
  g_atomic_rc_box_release_full (self, sheet_clear);
}

gboolean
sut_key_sheet_is_of (SutKeySheet *self, SutState *state, SutModel *b)
{
  SutModel *seen = self->trees[SUT_SIDE_B].model;

  if (state->links != NULL)
    b = sut_links_get_template (state->links);
  if (state->model->checkpoint != self->state->model->checkpoint || b == NULL
      || b->checkpoint->entries->len != seen->checkpoint->entries->len)
    return FALSE;
  /* The `template` step opens B again, so its table is another, with the same keys. */
  return g_str_equal (b->location->weights_path, seen->location->weights_path);
}

GPtrArray *
sut_key_sheet_list_edges (SutKeySheet *self, SutSide side, const GArray *ranks)
{
  const SutKeyTree *tree = &self->trees[side];
  g_autofree guint8 *wanted = g_new0 (guint8, tree->nodes->len + 1);
  GPtrArray *edges = g_ptr_array_new ();

  for (guint i = 0; i < ranks->len; i++)
    {
      guint rank = g_array_index (ranks, guint, i);

      memset (wanted + rank, TRUE, sut_key_tree_get (tree, rank)->end - rank);
    }
  for (guint i = 0; i < self->edges->len; i++)
    if (wanted[g_array_index (self->edges, SutKeyEdge, i).ranks[side]])
      g_ptr_array_add (edges, &g_array_index (self->edges, SutKeyEdge, i));
  return edges;
}

const SutLink *
sut_key_sheet_get_link (SutKeySheet *self, const SutKeyEdge *edge)
{
  return sut_links_get (self->links,
                        sut_key_tree_get (&self->trees[SUT_SIDE_B], edge->ranks[SUT_SIDE_B])->position);
}
