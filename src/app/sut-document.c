#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-request.h"
#include "app/sut-task.h"
#include "app/sut-timeline.h"
#include "core/io/sut-text.h"

#define OFFER_SECONDS 15
#define LONG_SAVE (2 * G_TIME_SPAN_SECOND)

struct _SutDocument
{
  GObject parent_instance;

  SutTimeline *timeline;  /* NULL until A is open */
  SutOpenOptions options; /* A's; owns its strings */
  SutModel *b;

  GQueue waiting;
  SutRequest *running; /* belongs to @task */
  SutTask *task;
  gint64 started; /* when @running did */
  gboolean busy;
  gboolean dispatching; /* a request made by a signal's handler waits its turn */
};

G_DEFINE_FINAL_TYPE (SutDocument, sut_document, G_TYPE_OBJECT)

enum
{
  STATE_CHANGED,
  B_CHANGED,
  SAVED,
  TOAST,
  FAILED,
  LONG_SAVE_ENDED,
  CHOOSE_PART,
  CHOOSE_FOLDER,
  N_SIGNALS
};

static guint signals[N_SIGNALS];
static GParamSpec *busy_property;

static void dispatch (SutDocument *self);

/* Messages */

static AdwToast *
toast_new (const char *text)
{
  g_autofree char *printable = sut_text_printable (text);
  g_autofree char *markup = g_markup_escape_text (printable, -1);

  return adw_toast_new (markup);
}

void
sut_document_show_toast (SutDocument *self, const char *text)
{
  g_autoptr (AdwToast) toast = toast_new (text);

  g_signal_emit (self, signals[TOAST], 0, toast);
}

void
sut_document_show_error (SutDocument *self, const char *heading, const GError *error)
{
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_signal_emit (self, signals[FAILED], 0, heading, error);
}

static void
show_reply_toast (SutDocument *self, SutRequest *request, GObject *owner)
{
  const SutReply *reply = &request->reply;
  g_autoptr (AdwToast) toast = toast_new (reply->toast);

  if (reply->button != NULL && owner != NULL)
    {
      /* Unlike Undo, this offer is nowhere else, so it stays longer. */
      adw_toast_set_timeout (toast, OFFER_SECONDS);
      adw_toast_set_button_label (toast, reply->button);
      g_signal_connect_object (toast, "button-clicked", G_CALLBACK (reply->clicked), owner,
                               G_CONNECT_SWAPPED);
    }
  else if (request->new_history != NULL)
    {
      adw_toast_set_button_label (toast, _ ("_Undo"));
      adw_toast_set_action_name (toast, "win.undo");
    }
  g_signal_emit (self, signals[TOAST], 0, toast);
}

/* The queue */

static void
set_options (SutDocument *self, const char *tokenizer, const char *config)
{
  g_free ((char *) self->options.tokenizer);
  g_free ((char *) self->options.config);
  self->options = (SutOpenOptions){ .tokenizer = g_strdup (tokenizer), .config = g_strdup (config) };
}

static void
commit (SutDocument *self, SutRequest *request)
{
  gboolean b_changes;

  if (request->swaps && self->b != NULL)
    {
      request->new_a = sut_model_ref (self->b);
      request->new_b = sut_model_ref (sut_history_get_state (request->history, 0)->model);
    }

  if (request->saves)
    sut_timeline_mark_saved (self->timeline);
  if (request->move != 0)
    sut_timeline_move (self->timeline, request->move);
  if (request->new_a != NULL)
    {
      g_clear_pointer (&self->timeline, sut_timeline_free);
      self->timeline = sut_timeline_new (request->new_a);
      set_options (self, request->tokenizer, request->config);
    }
  if (request->new_history != NULL)
    sut_timeline_add (self->timeline, request->new_history);
  b_changes = request->new_b != NULL || request->closes_b;
  if (b_changes)
    {
      g_clear_pointer (&self->b, sut_model_unref);
      self->b = g_steal_pointer (&request->new_b);
    }

  if (request->move != 0 || request->new_history != NULL || request->new_a != NULL)
    g_signal_emit (self, signals[STATE_CHANGED], 0);
  if (b_changes)
    g_signal_emit (self, signals[B_CHANGED], 0);
  if (request->saves)
    g_signal_emit (self, signals[SAVED], 0);
}

static void
finish (SutDocument *self, SutRequest *request, const GError *error)
{
  g_autoptr (GObject) owner = g_weak_ref_get (&request->owner);
  const SutReply *reply = &request->reply;
  gboolean is_heard = reply->done != NULL && owner != NULL;

  if (error == NULL)
    commit (self, request);
  if (error == NULL && reply->toast != NULL)
    show_reply_toast (self, request, owner);
  if (request->saves && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED)
      && g_get_monotonic_time () - self->started >= LONG_SAVE)
    g_signal_emit (self, signals[LONG_SAVE_ENDED], 0, error == NULL ? reply->toast : request->heading,
                   error == NULL);
  if (request->lacks_folder)
    g_signal_emit (self, signals[CHOOSE_FOLDER], 0, request->path, request->run == sut_request_open_b);
  else if (request->parts != NULL && request->parts[0] != NULL)
    g_signal_emit (self, signals[CHOOSE_PART], 0, request->parts, request->run == sut_request_open_b);
  else if (error != NULL && !(reply->quiet && is_heard))
    sut_document_show_error (self, request->heading, error);
  if (request->reopen_error != NULL)
    sut_document_show_error (self, _ ("Saved, but Could Not Open the Result"), request->reopen_error);
  if (is_heard)
    reply->done (owner, error);
}

static void
drop (SutDocument *self, SutRequest *request)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, _ ("Cancelled"));

  finish (self, request, error);
  sut_request_free (request);
}

static gpointer
run_request (gpointer input, SutJob *job, GError **error)
{
  SutRequest *request = input;

  return request->run (request, job, error) ? request : NULL;
}

static void
request_done (gpointer owner, gpointer result, const GError *error)
{
  g_autoptr (SutDocument) self = g_object_ref (owner);

  self->dispatching = TRUE;
  finish (self, g_steal_pointer (&self->running), error);
  self->dispatching = FALSE;
  dispatch (self);
}

static void
start (SutDocument *self, SutRequest *request)
{
  static const SutTaskType task_type = { run_request, request_done, (GDestroyNotify) sut_request_free };

  /* The A that it was queued for failed to open, and that has been said. */
  if (request->needs_a && self->timeline == NULL)
    {
      drop (self, request);
      return;
    }

  request->history = self->timeline != NULL ? sut_history_ref (sut_document_get_history (self)) : NULL;
  request->b = self->b != NULL ? sut_model_ref (self->b) : NULL;
  if (request->needs_a && !request->swaps)
    {
      request->tokenizer =
          request->tokenizer != NULL ? request->tokenizer : g_strdup (self->options.tokenizer);
      request->config = request->config != NULL ? request->config : g_strdup (self->options.config);
    }

  if (request->run != NULL)
    {
      self->running = request;
      self->started = g_get_monotonic_time ();
      sut_task_start (&self->task, &task_type, self, request);
      return;
    }
  finish (self, request, NULL);
  sut_request_free (request);
}

static void
dispatch (SutDocument *self)
{
  g_autoptr (SutDocument) alive = g_object_ref (self);

  if (self->dispatching)
    return;
  self->dispatching = TRUE;
  while (self->running == NULL && !g_queue_is_empty (&self->waiting))
    start (self, g_queue_pop_head (&self->waiting));
  self->dispatching = FALSE;

  if (self->busy != (self->running != NULL))
    {
      self->busy = !self->busy;
      g_object_notify_by_pspec (G_OBJECT (alive), busy_property);
    }
}

void
sut_document_enqueue (SutDocument *self, SutRequest *request)
{
  g_queue_push_tail (&self->waiting, request);
  dispatch (self);
}

void
sut_document_wait (SutDocument *self, const SutReply *reply)
{
  sut_document_enqueue (self, sut_request_new (NULL, reply));
}

void
sut_document_cancel (SutDocument *self)
{
  GQueue dropped = self->waiting;

  g_queue_init (&self->waiting);
  if (self->task != NULL)
    {
      g_free (self->running->activity);
      self->running->activity = g_strdup (_ ("Cancelling…"));
      sut_task_interrupt (self->task);
    }
  while (!g_queue_is_empty (&dropped))
    drop (self, g_queue_pop_head (&dropped));
}

gboolean
sut_document_is_busy (SutDocument *self)
{
  return self->busy;
}

gboolean
sut_document_is_saving (SutDocument *self)
{
  return self->running != NULL && self->running->saves;
}

const char *
sut_document_get_activity (SutDocument *self)
{
  return self->running != NULL ? self->running->activity : NULL;
}

double
sut_document_get_progress (SutDocument *self)
{
  return self->task != NULL ? sut_task_get_progress (self->task) : -1;
}

/* What it holds */

SutHistory *
sut_document_get_history (SutDocument *self)
{
  return self->timeline != NULL ? sut_timeline_get_history (self->timeline) : NULL;
}

SutState *
sut_document_get_state (SutDocument *self)
{
  return self->timeline != NULL ? sut_history_get_current (sut_document_get_history (self)) : NULL;
}

SutModel *
sut_document_get_a (SutDocument *self)
{
  return self->timeline != NULL ? sut_document_get_state (self)->model : NULL;
}

SutState *
sut_document_get_link_state (SutDocument *self)
{
  SutHistory *history = sut_document_get_history (self);

  if (history == NULL)
    return NULL;
  return sut_history_get_state (history, sut_request_count_steps_before_links (history, self->b));
}

SutModel *
sut_document_get_b (SutDocument *self)
{
  return self->b;
}

const SutOpenOptions *
sut_document_get_options (SutDocument *self)
{
  return &self->options;
}

gboolean
sut_document_can_undo (SutDocument *self)
{
  return self->timeline != NULL && sut_timeline_can_move (self->timeline, -1);
}

gboolean
sut_document_can_redo (SutDocument *self)
{
  return self->timeline != NULL && sut_timeline_can_move (self->timeline, 1);
}

gboolean
sut_document_is_modified (SutDocument *self)
{
  return self->timeline != NULL && sut_timeline_is_modified (self->timeline);
}

/* The object */

static void
sut_document_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_boolean (value, SUT_DOCUMENT (object)->busy);
}

static void
sut_document_finalize (GObject *object)
{
  SutDocument *self = SUT_DOCUMENT (object);

  sut_task_clear (&self->task);
  g_queue_clear_full (&self->waiting, (GDestroyNotify) sut_request_free);
  g_clear_pointer (&self->timeline, sut_timeline_free);
  g_clear_pointer (&self->b, sut_model_unref);
  set_options (self, NULL, NULL);

  G_OBJECT_CLASS (sut_document_parent_class)->finalize (object);
}

static guint
add_signal (const char *name, guint n_parameters, GType first, GType second)
{
  GType types[] = { first, second };

  return g_signal_newv (name, SUT_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, NULL, NULL, NULL, NULL, G_TYPE_NONE,
                        n_parameters, types);
}

static void
sut_document_class_init (SutDocumentClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = sut_document_get_property;
  object_class->finalize = sut_document_finalize;

  busy_property = g_param_spec_boolean ("busy", NULL, NULL, FALSE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, 1, busy_property);

  signals[STATE_CHANGED] = add_signal ("state-changed", 0, 0, 0);
  signals[B_CHANGED] = add_signal ("b-changed", 0, 0, 0);
  signals[TOAST] = add_signal ("toast", 1, ADW_TYPE_TOAST, 0);
  signals[SAVED] = add_signal ("saved", 0, 0, 0);
  signals[FAILED] = add_signal ("failed", 2, G_TYPE_STRING, G_TYPE_ERROR);
  signals[LONG_SAVE_ENDED] = add_signal ("long-save-ended", 2, G_TYPE_STRING, G_TYPE_BOOLEAN);
  signals[CHOOSE_FOLDER] = add_signal ("choose-folder", 2, G_TYPE_STRING, G_TYPE_BOOLEAN);
  signals[CHOOSE_PART] = add_signal ("choose-part", 2, G_TYPE_STRV, G_TYPE_BOOLEAN);
}

static void
sut_document_init (SutDocument *self)
{
}

SutDocument *
sut_document_new (void)
{
  return g_object_new (SUT_TYPE_DOCUMENT, NULL);
}
