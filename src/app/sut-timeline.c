#include "app/sut-timeline.h"

struct _SutTimeline
{
  GPtrArray *histories;
  guint position;
  SutHistory *shown;
  SutHistory *saved; /* nullable */
};

static SutHistory *
history_at (SutTimeline *self, guint position)
{
  return g_ptr_array_index (self->histories, position);
}

static gboolean
extends (SutHistory *later, SutHistory *earlier)
{
  guint length = sut_history_get_length (earlier);

  if (sut_history_get_length (later) < length)
    return FALSE;
  for (guint i = 0; i < length; i++)
    if (sut_history_get_step (later, i) != sut_history_get_step (earlier, i))
      return FALSE;
  return TRUE;
}

static void
move_to (SutTimeline *self, guint position)
{
  guint last = position;

  while (last + 1 < self->histories->len && extends (history_at (self, last + 1), history_at (self, last)))
    last++;
  self->position = position;
  g_clear_pointer (&self->shown, sut_history_unref);
  self->shown =
      sut_history_move (history_at (self, last), sut_history_get_length (history_at (self, position)));
}

SutTimeline *
sut_timeline_new (SutModel *model)
{
  SutTimeline *self = g_new0 (SutTimeline, 1);

  self->histories = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_history_unref);
  g_ptr_array_add (self->histories, sut_history_new (model));
  move_to (self, 0);
  return self;
}

void
sut_timeline_free (SutTimeline *self)
{
  g_clear_pointer (&self->saved, sut_history_unref);
  sut_history_unref (self->shown);
  g_ptr_array_unref (self->histories);
  g_free (self);
}

SutHistory *
sut_timeline_get_history (SutTimeline *self)
{
  return self->shown;
}

void
sut_timeline_add (SutTimeline *self, SutHistory *history)
{
  g_ptr_array_set_size (self->histories, (int) self->position + 1);
  g_ptr_array_add (self->histories, sut_history_ref (history));
  move_to (self, self->position + 1);
}

gboolean
sut_timeline_can_move (SutTimeline *self, int by)
{
  return by < 0 ? self->position > 0 : self->position + 1 < self->histories->len;
}

void
sut_timeline_move (SutTimeline *self, int by)
{
  if (sut_timeline_can_move (self, by))
    move_to (self, self->position + by);
}

void
sut_timeline_mark_saved (SutTimeline *self)
{
  g_clear_pointer (&self->saved, sut_history_unref);
  self->saved = sut_history_ref (history_at (self, self->position));
}

gboolean
sut_timeline_is_modified (SutTimeline *self)
{
  SutHistory *history = history_at (self, self->position);

  return history != self->saved && sut_history_get_length (history) > 0;
}
