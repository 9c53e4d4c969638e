#include "app/keys/sut-key-sheet.h"

#include "core/io/sut-text.h"

static int
compare_positions (gconstpointer a, gconstpointer b, gpointer checkpoint)
{
  return sut_text_compare_natural (sut_checkpoint_get (checkpoint, *(const guint *) a)->path->key,
                                   sut_checkpoint_get (checkpoint, *(const guint *) b)->path->key);
}

/* Two code bases store their keys in different orders; sorted, most lines run side by side. */
static void
column_init (SutKeyColumn *self, SutModel *model, const SutKeyFate *fates)
{
  *self = (SutKeyColumn){ model, fates, g_array_new (FALSE, FALSE, sizeof (guint)), 0 };
  for (guint i = 0; i < model->checkpoint->entries->len; i++)
    if (fates[i].status != SUT_KEY_VALUE)
      g_array_append_val (self->positions, i);
  g_array_sort_with_data (self->positions, compare_positions, model->checkpoint);
  for (guint rank = 0; rank < self->positions->len; rank++)
    self->n_left += sut_key_column_is_left (self, rank);
}

static void
list_edges (SutKeySheet *self)
{
  const SutKeyColumn *a = &self->columns[SUT_SIDE_A];
  const SutKeyColumn *b = &self->columns[SUT_SIDE_B];
  g_autofree guint *source_ranks = g_new (guint, a->model->checkpoint->entries->len + 1);

  for (guint rank = 0; rank < a->positions->len; rank++)
    source_ranks[g_array_index (a->positions, guint, rank)] = rank;
  for (guint rank = 0; rank < b->positions->len; rank++)
    {
      guint target = g_array_index (b->positions, guint, rank);
      const SutLink *link = sut_links_get (self->state->links, target);

      for (guint i = 0; link != NULL && i < link->n_sources; i++)
        {
          SutKeyEdge edge = { { source_ranks[link->sources[i]], rank },
                              sut_links_is_filled (self->state->links, target) };

          g_array_append_val (self->edges, edge);
        }
    }
}

SutKeySheet *
sut_key_sheet_new (SutState *state, SutModel *b)
{
  SutKeySheet *self = g_atomic_rc_box_new0 (SutKeySheet);

  self->state = sut_state_derive (state, NULL);
  if (state->links == NULL)
    self->state->links = sut_links_new (state->model->checkpoint, b);
  self->mapping = sut_mapping_new (self->state->links);
  column_init (&self->columns[SUT_SIDE_A], state->model, self->mapping->sources);
  column_init (&self->columns[SUT_SIDE_B], sut_links_get_template (self->state->links),
               self->mapping->targets);
  self->edges = g_array_new (FALSE, FALSE, sizeof (SutKeyEdge));
  list_edges (self);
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
  for (int side = 0; side < SUT_N_SIDES; side++)
    g_array_unref (self->columns[side].positions);
  sut_mapping_unref (self->mapping);
  sut_state_unref (self->state);
}

void
sut_key_sheet_unref (SutKeySheet *self)
{
  g_atomic_rc_box_release_full (self, sheet_clear);
}

SutEntry *
sut_key_column_get_entry (const SutKeyColumn *self, guint rank)
{
  return sut_checkpoint_get (self->model->checkpoint, g_array_index (self->positions, guint, rank));
}

SutKeyStatus
sut_key_column_get_status (const SutKeyColumn *self, guint rank)
{
  return self->fates[g_array_index (self->positions, guint, rank)].status;
}

gboolean
sut_key_column_is_left (const SutKeyColumn *self, guint rank)
{
  SutKeyStatus status = sut_key_column_get_status (self, rank);

  return status == SUT_KEY_FREE || status == SUT_KEY_MISMATCHED;
}

const SutKeyEdge *
sut_key_sheet_find_edge (SutKeySheet *self, SutSide side, guint rank)
{
  for (guint i = 0; i < self->edges->len; i++)
    if (g_array_index (self->edges, SutKeyEdge, i).ranks[side] == rank)
      return &g_array_index (self->edges, SutKeyEdge, i);
  return NULL;
}

gboolean
sut_key_sheet_fits (SutKeySheet *self, const guint ranks[SUT_N_SIDES])
{
  return sut_tensor_same_shape (
      sut_key_column_get_entry (&self->columns[SUT_SIDE_A], ranks[SUT_SIDE_A])->tensor,
      sut_key_column_get_entry (&self->columns[SUT_SIDE_B], ranks[SUT_SIDE_B])->tensor);
}
