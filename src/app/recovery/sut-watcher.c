#include "config.h"

#include <glib/gi18n.h>

#include "app/recovery/sut-watcher.h"
#include "app/sut-task.h"
#include "core/steps/sut-inputs.h"

#define POLL_MS 2000
#define LONGEST_POLL_MS 60000
/* Thousands of files on a slow share are looked at for no more than one part in this many of the time. */
#define REST_FACTOR 50

struct _SutWatcher
{
  GObject parent_instance;

  SutDocument *document;
  GPtrArray *inputs; /* NULL until they are listed */
  char *message;     /* the latest */
  SutTask *task;
  guint poll_source;
};

G_DEFINE_FINAL_TYPE (SutWatcher, sut_watcher, G_TYPE_OBJECT)

static guint changed_signal;

typedef struct
{
  SutHistory *history;
  SutModel *b;       /* nullable */
  GPtrArray *inputs; /* nullable at first */
  char *message;
  gint64 milliseconds;
} Check;

static void
check_free (gpointer data)
{
  Check *check = data;

  sut_history_unref (check->history);
  g_clear_pointer (&check->b, sut_model_unref);
  g_clear_pointer (&check->inputs, g_ptr_array_unref);
  g_free (check->message);
  g_free (check);
}

static char *
describe (SutFile *file)
{
  g_autofree char *folder_path = g_path_get_dirname (sut_file_get_path (file));
  g_autofree char *folder = g_path_get_basename (folder_path);
  g_autofree char *name = g_path_get_basename (sut_file_get_path (file));

  /* Translators: a file's name, and that of its folder. */
  if (g_file_test (sut_file_get_path (file), G_FILE_TEST_EXISTS))
    return g_strdup_printf (
        _ ("“%s” in “%s” has changed on disk. Reloading reads it again and replays the steps."), name,
        folder);
  return g_strdup_printf (
      _ ("“%s” in “%s” was deleted or moved. Reloading looks again and replays the steps."), name, folder);
}

static gpointer
run_check (gpointer input, SutJob *job, GError **error)
{
  Check *check = input;
  SutFile *changed;
  gint64 start;

  if (check->inputs == NULL)
    {
      check->inputs = sut_inputs_of_history (check->history);
      if (check->b != NULL)
        g_ptr_array_extend_and_steal (check->inputs, sut_inputs_of_model (check->b));
    }
  start = g_get_monotonic_time ();
  changed = sut_inputs_find_changed (check->inputs);
  check->milliseconds = (g_get_monotonic_time () - start) / G_TIME_SPAN_MILLISECOND;
  check->message = changed != NULL ? describe (changed) : NULL;
  return check;
}

static void
poll_cb (gpointer data)
{
  SutWatcher *self = data;

  self->poll_source = 0;
  sut_watcher_check (self);
}

static void
check_done (gpointer owner, gpointer result, const GError *error)
{
  SutWatcher *self = owner;
  Check *check = result;

  if (self->inputs == NULL)
    self->inputs = g_ptr_array_ref (check->inputs);
  self->poll_source = g_timeout_add_once (
      (guint) CLAMP (check->milliseconds * REST_FACTOR, POLL_MS, LONGEST_POLL_MS), poll_cb, self);

  /* A save in place replaces the inputs a moment before the document opens them again. */
  if (sut_document_is_saving (self->document) || g_strcmp0 (check->message, self->message) == 0)
    return;
  g_free (self->message);
  self->message = g_steal_pointer (&check->message);
  g_signal_emit (self, changed_signal, 0, self->message);
}

void
sut_watcher_check (SutWatcher *self)
{
  static const SutTaskType task_type = { run_check, check_done, check_free };
  SutHistory *history = sut_document_get_history (self->document);
  SutModel *b = sut_document_get_b (self->document);
  Check *check;

  if (history == NULL || self->task != NULL)
    return;
  g_clear_handle_id (&self->poll_source, g_source_remove);
  check = g_new0 (Check, 1);
  check->history = sut_history_ref (history);
  check->b = b != NULL ? sut_model_ref (b) : NULL;
  check->inputs = self->inputs != NULL ? g_ptr_array_ref (self->inputs) : NULL;
  sut_task_start (&self->task, &task_type, self, check);
}

static void
forget (SutWatcher *self)
{
  sut_task_clear (&self->task);
  g_clear_handle_id (&self->poll_source, g_source_remove);
  g_clear_pointer (&self->inputs, g_ptr_array_unref);
}

static void
document_changed_cb (SutWatcher *self)
{
  forget (self);
  self->poll_source = g_timeout_add_once (self->message != NULL ? 0 : POLL_MS, poll_cb, self);
}

static void
sut_watcher_finalize (GObject *object)
{
  SutWatcher *self = SUT_WATCHER (object);

  forget (self);
  g_object_unref (self->document);
  g_free (self->message);

  G_OBJECT_CLASS (sut_watcher_parent_class)->finalize (object);
}

static void
sut_watcher_class_init (SutWatcherClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_watcher_finalize;
  changed_signal = g_signal_new ("changed", SUT_TYPE_WATCHER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
sut_watcher_init (SutWatcher *self)
{
}

SutWatcher *
sut_watcher_new (SutDocument *document)
{
  SutWatcher *self = g_object_new (SUT_TYPE_WATCHER, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "state-changed", G_CALLBACK (document_changed_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "b-changed", G_CALLBACK (document_changed_cb), self, G_CONNECT_SWAPPED);
  return self;
}
