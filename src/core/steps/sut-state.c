#include "core/steps/sut-state.h"

SutState *
sut_state_new (SutModel *model)
{
  SutState *self = g_atomic_rc_box_new0 (SutState);

  self->model = sut_model_ref (model);
  self->notes = sut_notes_new ();
  return self;
}

SutState *
sut_state_derive (SutState *base, SutModel *model)
{
  SutState *self = sut_state_new (model ? model : base->model);

  self->links = base->links ? sut_links_ref (base->links) : NULL;
  self->mapping = base->mapping ? sut_mapping_ref (base->mapping) : NULL;
  return self;
}

SutState *
sut_state_derive_checkpoint (SutState *base, SutCheckpoint *checkpoint)
{
  g_autoptr (SutModel) model = sut_model_derive (base->model, checkpoint);

  return sut_state_derive (base, model);
}

SutState *
sut_state_derive_links (SutState *base)
{
  SutState *self = sut_state_derive (base, NULL);

  sut_links_unref (self->links);
  self->links = sut_links_derive (base->links);
  return self;
}

SutState *
sut_state_ref (SutState *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
state_clear (gpointer data)
{
  SutState *self = data;

  g_clear_pointer (&self->links, sut_links_unref);
  g_clear_pointer (&self->mapping, sut_mapping_unref);
  g_clear_pointer (&self->alignment, sut_alignment_unref);
  g_ptr_array_unref (self->notes);
  sut_model_unref (self->model);
}

void
sut_state_unref (SutState *self)
{
  g_atomic_rc_box_release_full (self, state_clear);
}
