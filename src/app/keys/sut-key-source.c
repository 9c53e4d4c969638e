#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-source.h"
#include "app/sut-task.h"

struct _SutKeySource
{
  GObject parent_instance;

  SutDocument *document;
  SutKeySheet *sheet; /* nullable */
  SutTask *making, *matching;
  SutMatchMethod running, shown; /* of the matching, and of the sheet's suggestions */
  gboolean active, stale;
};

G_DEFINE_FINAL_TYPE (SutKeySource, sut_key_source, G_TYPE_OBJECT)

static guint changed_signal;

typedef struct
{
  SutState *state;
  SutModel *b;            /* nullable */
  GPtrArray *suggestions; /* nullable: earlier ones, which stay until there are new ones */
  SutMatchMethod method;
} Inputs;

static void
inputs_free (gpointer data)
{
  Inputs *inputs = data;

  g_clear_pointer (&inputs->suggestions, g_ptr_array_unref);
  g_clear_pointer (&inputs->b, sut_model_unref);
  sut_state_unref (inputs->state);
  g_free (inputs);
}

/* Takes @sheet. */
static void
set_sheet (SutKeySource *self, SutKeySheet *sheet)
{
  g_autoptr (SutKeySheet) old = self->sheet;

  self->sheet = sheet;
  g_signal_emit (self, changed_signal, 0);
}

static gpointer
match (gpointer input, SutJob *job, GError **error)
{
  const Inputs *inputs = input;
  g_autoptr (GPtrArray) suggestions =
      sut_matcher_suggest (inputs->state->model, inputs->state->links, inputs->method, job, error);

  return suggestions != NULL ? sut_key_sheet_new (inputs->state, suggestions) : NULL;
}

static void
matched (gpointer owner, gpointer result, const GError *error)
{
  SutKeySource *self = owner;
  g_autoptr (SutKeySheet) sheet = result;

  if (sheet == NULL)
    sut_document_show_error (self->document, _ ("Could Not Suggest Links"), error);
  else if (self->running == SUT_MATCH_BY_VALUES && sheet->suggestions->len == 0)
    sut_document_show_toast (self->document, _ ("No unlinked keys hold the same values"));
  else
    {
      self->shown = self->running;
      set_sheet (self, g_steal_pointer (&sheet));
      return;
    }
  g_signal_emit (self, changed_signal, 0);
}

static void
start_matching (SutKeySource *self, SutMatchMethod method)
{
  static const SutTaskType task_type = { match, matched, inputs_free, (GDestroyNotify) sut_key_sheet_unref };
  Inputs *inputs = g_new (Inputs, 1);

  *inputs = (Inputs){ .state = sut_state_ref (self->sheet->state), .method = method };
  self->running = method;
  sut_task_start (&self->matching, &task_type, self, inputs);
}

static gpointer
make (gpointer input, SutJob *job, GError **error)
{
  const Inputs *inputs = input;
  g_autoptr (SutState) state = sut_key_sheet_derive_state (inputs->state, inputs->b);

  return sut_key_sheet_new (state, inputs->suggestions);
}

static void
made (gpointer owner, gpointer result, const GError *error)
{
  SutKeySource *self = owner;

  set_sheet (self, result);
  if (self->sheet != NULL && self->sheet->trees[SUT_SIDE_B].n_left > 0
      && (self->shown == SUT_MATCH_BY_NAMES || self->sheet->suggestions->len == 0))
    start_matching (self, SUT_MATCH_BY_NAMES);
}

static void
refresh (SutKeySource *self)
{
  static const SutTaskType task_type = { make, made, inputs_free, (GDestroyNotify) sut_key_sheet_unref };
  SutState *state = sut_document_get_link_state (self->document);
  SutModel *b = sut_document_get_b (self->document);
  Inputs *inputs;

  sut_task_clear (&self->making);
  sut_task_clear (&self->matching);
  self->stale = !self->active;
  if (self->stale)
    return;
  if (state == NULL || (state->links == NULL && b == NULL))
    {
      set_sheet (self, NULL);
      return;
    }
  inputs = g_new (Inputs, 1);
  *inputs = (Inputs){ sut_state_ref (state), b != NULL ? sut_model_ref (b) : NULL };
  if (self->sheet != NULL && sut_key_sheet_is_of (self->sheet, state, b))
    inputs->suggestions = g_ptr_array_ref (self->sheet->suggestions);
  sut_task_start (&self->making, &task_type, self, inputs);
  if (inputs->suggestions == NULL)
    set_sheet (self, NULL);
}

void
sut_key_source_set_active (SutKeySource *self, gboolean active)
{
  self->active = active;
  if (active && self->stale)
    refresh (self);
}

SutKeySheet *
sut_key_source_get_sheet (SutKeySource *self)
{
  return self->sheet;
}

gboolean
sut_key_source_is_loading (SutKeySource *self)
{
  return self->making != NULL;
}

void
sut_key_source_match_values (SutKeySource *self)
{
  if (self->sheet == NULL || self->making != NULL)
    return;
  start_matching (self, SUT_MATCH_BY_VALUES);
  g_signal_emit (self, changed_signal, 0);
}

gboolean
sut_key_source_is_matching_values (SutKeySource *self)
{
  return self->matching != NULL && self->running == SUT_MATCH_BY_VALUES;
}

void
sut_key_source_stop_matching (SutKeySource *self)
{
  sut_task_clear (&self->matching);
  g_signal_emit (self, changed_signal, 0);
}

static void
sut_key_source_dispose (GObject *object)
{
  SutKeySource *self = SUT_KEY_SOURCE (object);

  sut_task_clear (&self->making);
  sut_task_clear (&self->matching);
  g_clear_pointer (&self->sheet, sut_key_sheet_unref);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sut_key_source_parent_class)->dispose (object);
}

static void
sut_key_source_class_init (SutKeySourceClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sut_key_source_dispose;
  changed_signal =
      g_signal_new ("changed", SUT_TYPE_KEY_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
sut_key_source_init (SutKeySource *self)
{
  self->stale = TRUE;
}

SutKeySource *
sut_key_source_new (SutDocument *document)
{
  SutKeySource *self = g_object_new (SUT_TYPE_KEY_SOURCE, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "state-changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "b-changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  return self;
}
