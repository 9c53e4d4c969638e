#include "config.h"

#include "core/steps/sut-history.h"

#include "core/io/sut-file-log.h"

#include <glib/gi18n-lib.h>

/* A step and what came of it. Histories share records. */
typedef struct
{
  SutStep *step;
  SutState *state;
  GError *error; /* nullable; then @state has the model and links of the state before */
  GPtrArray *files;
} Record;

struct _SutHistory
{
  SutState *first;
  GPtrArray *records; /* shared between histories that differ in their cursor alone */
  guint cursor;
};

static void
record_clear (gpointer data)
{
  Record *record = data;

  g_ptr_array_unref (record->files);
  g_clear_error (&record->error);
  sut_state_unref (record->state);
  sut_step_unref (record->step);
}

static void
record_unref (gpointer record)
{
  g_atomic_rc_box_release_full (record, record_clear);
}

static Record *
get_record (SutHistory *self, guint index)
{
  return g_ptr_array_index (self->records, index);
}

/* Takes over @first and @records. */
static SutHistory *
history_alloc (SutState *first, GPtrArray *records, guint cursor)
{
  SutHistory *self = g_atomic_rc_box_new0 (SutHistory);

  *self = (SutHistory){ first, records, cursor };
  return self;
}

SutHistory *
sut_history_new (SutModel *model)
{
  return history_alloc (sut_state_new (model), g_ptr_array_new_with_free_func (record_unref), 0);
}

SutHistory *
sut_history_ref (SutHistory *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
history_clear (gpointer data)
{
  SutHistory *self = data;

  g_ptr_array_unref (self->records);
  sut_state_unref (self->first);
}

void
sut_history_unref (SutHistory *self)
{
  g_atomic_rc_box_release_full (self, history_clear);
}

/* Returns: (transfer full): a history of @self's first @count steps, which may be extended. */
static SutHistory *
copy_start (SutHistory *self, guint count)
{
  GPtrArray *records = g_ptr_array_new_full (count + 1, record_unref);

  for (guint i = 0; i < count; i++)
    g_ptr_array_add (records, g_atomic_rc_box_acquire (get_record (self, i)));
  return history_alloc (sut_state_ref (self->first), records, count);
}

static void
name_step_in_error (SutStep *step, GError *error)
{
  g_autofree char *text = sut_step_to_text (step, NULL);
  g_autofree char *message = error->message;

  error->message = g_strdup_printf (_ ("In the step “%s”: %s"), text, message);
}

/* Runs @step at the end of @self. If it @may_fail, only cancelling is an error. */
static gboolean
append (SutHistory *self, SutStep *step, gboolean may_fail, SutJob *job, GError **error)
{
  SutState *before = sut_history_get_current (self);
  GError *failure = NULL;
  GPtrArray *outer_log = sut_file_log_begin ();
  SutState *after = sut_step_run (step, before, job, &failure);
  g_autoptr (GPtrArray) files = sut_file_log_end (outer_log);
  gboolean cancelled = g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  Record *record;

  if (failure && (cancelled || !may_fail))
    {
      if (!cancelled)
        name_step_in_error (step, failure);
      g_propagate_error (error, failure);
      return FALSE;
    }
  record = g_atomic_rc_box_new0 (Record);
  *record = (Record){ sut_step_ref (step), after ? after : sut_state_derive (before, NULL), failure,
                      g_steal_pointer (&files) };
  g_ptr_array_add (self->records, record);
  self->cursor++;
  return TRUE;
}

SutHistory *
sut_history_push (SutHistory *self, const GPtrArray *steps, SutJob *job, GError **error)
{
  g_autoptr (SutHistory) result = copy_start (self, self->cursor);

  for (guint i = 0; i < steps->len; i++)
    if (!append (result, g_ptr_array_index (steps, i), FALSE, job, error))
      return NULL;
  return g_steal_pointer (&result);
}

SutHistory *
sut_history_splice (SutHistory *self, guint index, guint count, const GPtrArray *steps, SutJob *job,
                    GError **error)
{
  g_autoptr (SutHistory) result = NULL;

  g_return_val_if_fail (index + count <= self->records->len, NULL);

  result = copy_start (self, index);
  for (guint i = 0; i < steps->len; i++)
    if (!append (result, g_ptr_array_index (steps, i), FALSE, job, error))
      return NULL;
  for (guint i = index + count; i < self->cursor; i++)
    if (!append (result, get_record (self, i)->step, TRUE, job, error))
      return NULL;
  return g_steal_pointer (&result);
}

SutHistory *
sut_history_swap (SutHistory *self, guint index, SutJob *job, GError **error)
{
  g_autoptr (SutHistory) result = NULL;

  g_return_val_if_fail (index + 1 < self->cursor, NULL);

  result = copy_start (self, index);
  for (guint i = index; i < self->cursor; i++)
    if (!append (result, get_record (self, i > index + 1 ? i : 2 * index + 1 - i)->step, TRUE, job, error))
      return NULL;
  return g_steal_pointer (&result);
}

SutHistory *
sut_history_replay (SutModel *model, const GPtrArray *steps, SutJob *job, GError **error)
{
  g_autoptr (SutHistory) result = sut_history_new (model);

  for (guint i = 0; i < steps->len; i++)
    if (!append (result, g_ptr_array_index (steps, i), TRUE, job, error))
      return NULL;
  return g_steal_pointer (&result);
}

SutHistory *
sut_history_move (SutHistory *self, guint cursor)
{
  return history_alloc (sut_state_ref (self->first), g_ptr_array_ref (self->records),
                        MIN (cursor, self->records->len));
}

guint
sut_history_get_length (SutHistory *self)
{
  return self->records->len;
}

guint
sut_history_get_cursor (SutHistory *self)
{
  return self->cursor;
}

SutStep *
sut_history_get_step (SutHistory *self, guint index)
{
  g_return_val_if_fail (index < self->records->len, NULL);

  return get_record (self, index)->step;
}

const GError *
sut_history_get_error (SutHistory *self, guint index)
{
  g_return_val_if_fail (index < self->records->len, NULL);

  return get_record (self, index)->error;
}

const GPtrArray *
sut_history_get_files (SutHistory *self, guint index)
{
  g_return_val_if_fail (index < self->records->len, NULL);

  return get_record (self, index)->files;
}

SutState *
sut_history_get_state (SutHistory *self, guint count)
{
  g_return_val_if_fail (count <= self->records->len, NULL);

  return count == 0 ? self->first : get_record (self, count - 1)->state;
}

SutState *
sut_history_get_current (SutHistory *self)
{
  return sut_history_get_state (self, self->cursor);
}
