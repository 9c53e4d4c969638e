#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-details.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

static SutEntry *
get_entry (const SutKeyEdge *self, SutKeySheet *sheet, SutSide side)
{
  return sut_key_tree_get_entry (&sheet->trees[side], self->ranks[side]);
}

char *
sut_key_edge_dup_remark (const SutKeyEdge *self, SutKeySheet *sheet)
{
  g_autofree char *found = NULL;
  g_autofree char *wanted = NULL;

  if (self->suggestion != NULL)
    return g_strdup_printf (self->suggestion->sure ? _ ("Suggested: %s") : _ ("Unsure: %s"),
                            self->suggestion->reason);
  if (self->kind != SUT_EDGE_MISMATCH)
    return NULL;
  found = sut_word_shape (sut_key_sheet_get_link (sheet, self)->tensor);
  wanted = sut_word_shape (get_entry (self, sheet, SUT_SIDE_B)->tensor);
  return g_strdup_printf (_ ("The shape %s does not fit %s"), found, wanted);
}

/* Returns: (transfer full) (nullable): the link that the edge's target will have once its suggestion is
 * accepted. */
static SutLink *
make_suggested_link (const SutKeyEdge *self, SutKeySheet *sheet)
{
  const SutSuggestion *suggestion = self->suggestion;
  const SutKeyTree *tree = &sheet->trees[SUT_SIDE_B];
  const guint *targets = &g_array_index (suggestion->targets, guint, 0);
  gboolean unstacks = suggestion->layering == SUT_LAYERS_UNSTACK;
  guint index = 0, n_parts = suggestion->targets->len / (unstacks ? suggestion->n_layers : 1);
  int axis = suggestion->axis
             + (suggestion->layering == SUT_LAYERS_STACK && suggestion->layer_axis <= suggestion->axis);
  g_autofree char *operations = g_strjoinv (" ", suggestion->operations);
  SutRoute route = { .operations = operations,
                     .axis = suggestion->axis,
                     .groups = suggestion->groups,
                     .is_part = suggestion->axis != SUT_NO_AXIS && n_parts > 1,
                     .layering = suggestion->layering,
                     .layer_axis = suggestion->layer_axis };

  while (index + 1 < suggestion->targets->len && tree->ranks[targets[index]] != self->ranks[SUT_SIDE_B])
    index++;
  route.layer = unstacks ? index / n_parts : suggestion->n_layers;
  for (guint i = index - index % n_parts; route.is_part && i <= index; i++)
    {
      route.start += route.length;
      route.length = sut_key_tree_get_entry (tree, tree->ranks[targets[i]])->tensor->shape[axis];
    }
  return sut_link_new (sut_links_get_source (sheet->links), &g_array_index (suggestion->sources, guint, 0),
                       suggestion->sources->len, &route, NULL);
}

/* Returns: (transfer full) (nullable) */
static SutLink *
dup_link (const SutKeyEdge *self, SutKeySheet *sheet)
{
  return self->suggestion != NULL ? make_suggested_link (self, sheet)
                                  : sut_link_ref ((SutLink *) sut_key_sheet_get_link (sheet, self));
}

char *
sut_key_edge_describe (const SutKeyEdge *self, SutKeySheet *sheet, const guint shown[SUT_N_SIDES])
{
  g_autofree char *from =
      sut_text_printable (sut_key_tree_get (&sheet->trees[SUT_SIDE_A], shown[SUT_SIDE_A])->label);
  g_autofree char *to =
      sut_text_printable (sut_key_tree_get (&sheet->trees[SUT_SIDE_B], shown[SUT_SIDE_B])->label);
  g_autoptr (SutLink) link = dup_link (self, sheet);
  g_autofree char *route = link != NULL ? sut_route_to_text (&link->route) : g_strdup ("");

  return g_strconcat (from, " → ", route, *route ? " → " : "", to, NULL);
}

void
sut_key_edge_show_heatmaps (const SutKeyEdge *self, SutKeySheet *sheet, SutHeatmapBoard *board)
{
  SutEntry *source = get_entry (self, sheet, SUT_SIDE_A);
  g_autoptr (SutLink) link = dup_link (self, sheet);
  g_autoptr (SutEntry) delivered =
      sut_entry_derive (source, NULL, link != NULL ? link->tensor : source->tensor);

  sut_heatmap_board_show_pair (board, delivered, get_entry (self, sheet, SUT_SIDE_B));
}

char *
sut_key_sheet_describe_progress (SutKeySheet *sheet)
{
  guint left = sheet->trees[SUT_SIDE_B].n_left;
  guint unused = sheet->trees[SUT_SIDE_A].n_left;

  if (!sheet->has_links)
    return g_strdup (_ ("Drag a key of A onto the key of B that it should become"));
  if (left > 0)
    return g_strdup_printf (
        ngettext ("%u key of B still needs a link", "%u keys of B still need a link", left), left);
  if (unused > 0)
    return g_strdup_printf (ngettext ("All keys of B are linked, and %u of A is left over",
                                      "All keys of B are linked, and %u of A are left over", unused),
                            unused);
  return g_strdup (_ ("Every key has its place"));
}
