#include "config.h"

#include "core/steps/sut-link-losses.h"

#include <glib/gi18n-lib.h>

/* What one link takes of one tensor. Without a split, that is 0 to 1 of 1; and likewise for layers. */
typedef struct
{
  gint64 layer, n_layers;
  int axis;
  gint64 start, end, length;
} Piece;

/* The length of the axis that @link is split from. */
static gint64
measure_whole (SutCheckpoint *source, const SutLink *link)
{
  SutRoute route = link->route;
  guint count = link->n_sources;
  g_autoptr (SutLink) whole = NULL;

  route.is_part = FALSE;
  if (route.layering == SUT_LAYERS_STACK)
    {
      count /= (guint) route.layer;
      route.layering = SUT_LAYERS_NONE;
    }
  whole = sut_link_new (source, link->sources, count, &route, NULL);
  return whole ? whole->tensor->shape[route.axis] : 0;
}

static void
add_pieces (GHashTable *pieces, SutCheckpoint *source, const SutLink *link)
{
  const SutRoute *route = &link->route;
  Piece piece = { 0, 1, SUT_NO_AXIS, 0, 1, 1 };

  if (route->is_part)
    piece = (Piece){
      0, 1, route->axis, route->start, route->start + route->length, measure_whole (source, link)
    };
  for (guint i = 0; i < link->n_sources; i++)
    {
      SutTensor *tensor = sut_checkpoint_get (source, link->sources[i])->tensor;

      if (route->layering == SUT_LAYERS_UNSTACK)
        {
          piece.layer = route->layer;
          piece.n_layers = tensor->shape[route->layer_axis];
        }
      if (!g_hash_table_contains (pieces, tensor))
        g_hash_table_insert (pieces, tensor, g_array_new (FALSE, FALSE, sizeof (Piece)));
      g_array_append_val (g_hash_table_lookup (pieces, tensor), piece);
    }
}

static int
compare_pieces (gconstpointer a, gconstpointer b)
{
  const Piece *first = a, *second = b;
  const gint64 order[][2] = { { first->n_layers, second->n_layers },
                              { first->layer, second->layer },
                              { first->axis, second->axis },
                              { first->start, second->start } };

  for (gsize i = 0; i < G_N_ELEMENTS (order); i++)
    if (order[i][0] != order[i][1])
      return order[i][0] < order[i][1] ? -1 : 1;
  return 0;
}

/* Whether one way of cutting the tensor up is used in full. */
static gboolean
is_covered (GArray *pieces)
{
  gint64 layers_done = 0, reached = 0;

  g_array_sort (pieces, compare_pieces);
  for (guint i = 0; i < pieces->len; i++)
    {
      const Piece *piece = &g_array_index (pieces, Piece, i), *before = i > 0 ? piece - 1 : piece;

      if (piece->n_layers != before->n_layers)
        layers_done = 0;
      if (piece->n_layers != before->n_layers || piece->layer != before->layer || piece->axis != before->axis)
        reached = 0;
      if (piece->start <= reached)
        reached = MAX (reached, piece->end);
      if (reached >= piece->length && piece->layer == layers_done && ++layers_done == piece->n_layers)
        return TRUE;
    }
  return FALSE;
}

static gboolean
takes_pieces (SutLinks *links)
{
  for (guint i = 0; i < sut_links_get_template (links)->checkpoint->entries->len; i++)
    if (sut_links_is_filled (links, i) && sut_link_is_piece (sut_links_get (links, i)))
      return TRUE;
  return FALSE;
}

void
sut_link_losses_note (SutLinks *links, SutNotes *notes)
{
  SutCheckpoint *source = sut_links_get_source (links);
  g_autoptr (GHashTable) pieces = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();
  g_autofree char *list = NULL;

  if (!takes_pieces (links))
    return;
  for (guint i = 0; i < sut_links_get_template (links)->checkpoint->entries->len; i++)
    if (sut_links_is_filled (links, i))
      add_pieces (pieces, source, sut_links_get (links, i));
  for (guint i = 0; i < source->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (source, i);
      GArray *taken = g_hash_table_lookup (pieces, entry->tensor);

      if (taken && !is_covered (taken))
        g_ptr_array_add (keys, (gpointer) entry->path->key);
    }
  list = sut_notes_list_names (keys);
  if (keys->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("The template takes only a part of %u tensor, and the rest is dropped: %s.",
                             "The template takes only a part of %u tensors, and the rest is dropped: %s.",
                             keys->len),
                   keys->len, list);
}
