#include "config.h"

#include <glib/gi18n.h>

#include "app/recovery/sut-keeper.h"
#include "app/sut-task.h"

struct _SutKeeper
{
  GObject parent_instance;

  SutDocument *document;
  SutHistory *history; /* the steps to keep; NULL if there are none */
  char *b;             /* B's address then; nullable */
  SutSlot *slot;       /* NULL along with @history */
  GPtrArray *retired;  /* slots to remove */
  SutTask *task;       /* one at a time, so that the latest write is the last */
  gboolean is_behind;  /* the disk lacks a change that @task does not know of either */
  gboolean has_warned;
};

G_DEFINE_FINAL_TYPE (SutKeeper, sut_keeper, G_TYPE_OBJECT)

typedef struct
{
  SutKeeper *keeper;
  GPtrArray *retired;
  SutSlot *slot; /* NULL if there is nothing to write */
  SutHistory *history;
  char *tokenizer;
  char *config;
  char *b;
} Update;

static void catch_up (SutKeeper *self);

static GPtrArray *
slots_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) sut_slot_unref);
}

static void
update_free (gpointer data)
{
  Update *update = data;

  g_ptr_array_unref (update->retired);
  g_clear_pointer (&update->slot, sut_slot_unref);
  g_clear_pointer (&update->history, sut_history_unref);
  g_free (update->tokenizer);
  g_free (update->config);
  g_free (update->b);
  g_object_unref (update->keeper);
  g_free (update);
  g_application_release (g_application_get_default ());
}

static gpointer
run_update (gpointer input, SutJob *job, GError **error)
{
  Update *update = input;
  const SutOpenOptions options = { .tokenizer = update->tokenizer, .config = update->config };
  g_autoptr (GString) text = NULL;

  for (guint i = 0; i < update->retired->len; i++)
    sut_slot_remove (g_ptr_array_index (update->retired, i), NULL);
  if (update->slot == NULL)
    return update;
  text = sut_unsaved_print (update->history, &options, update->b);
  return sut_slot_write (update->slot, text, error) ? update : NULL;
}

static void
update_done (gpointer owner, gpointer result, const GError *error)
{
  SutKeeper *self = owner;

  if (error != NULL && !self->has_warned)
    {
      self->has_warned = TRUE;
      sut_document_show_error (self->document, _ ("Unsaved Steps Would Not Survive a Crash"), error);
    }
  if (self->is_behind)
    catch_up (self);
}

static void
catch_up (SutKeeper *self)
{
  static const SutTaskType task_type = { run_update, update_done, update_free };
  const SutOpenOptions *options = sut_document_get_options (self->document);
  Update *update;

  self->is_behind = self->task != NULL;
  if (self->is_behind)
    return;
  update = g_new0 (Update, 1);
  update->keeper = g_object_ref (self);
  update->retired = self->retired;
  self->retired = slots_new ();
  if (self->history != NULL)
    {
      update->slot = sut_slot_ref (self->slot);
      update->history = sut_history_ref (self->history);
      update->tokenizer = g_strdup (options->tokenizer);
      update->config = g_strdup (options->config);
      update->b = g_strdup (self->b);
    }
  g_application_hold (g_application_get_default ());
  sut_task_start (&self->task, &task_type, self, update);
}

static void
retire_slot (SutKeeper *self)
{
  if (self->slot != NULL)
    g_ptr_array_add (self->retired, g_steal_pointer (&self->slot));
}

/* @history, @b: (nullable) */
static void
keep (SutKeeper *self, SutHistory *history, const char *b)
{
  if (history == self->history && (history == NULL || g_strcmp0 (b, self->b) == 0))
    return;
  g_clear_pointer (&self->history, sut_history_unref);
  self->history = history != NULL ? sut_history_ref (history) : NULL;
  g_free (self->b);
  self->b = g_strdup (b);
  if (history == NULL)
    retire_slot (self);
  else if (self->slot == NULL)
    self->slot = sut_slot_new (NULL);
  catch_up (self);
}

static void
document_changed_cb (SutKeeper *self)
{
  SutModel *b = sut_document_get_b (self->document);

  keep (self, sut_document_is_modified (self->document) ? sut_document_get_history (self->document) : NULL,
        b != NULL ? b->location->address : NULL);
}

void
sut_keeper_adopt (SutKeeper *self, SutSlot *slot)
{
  retire_slot (self);
  self->slot = sut_slot_ref (slot);
  if (self->history == NULL)
    retire_slot (self);
  catch_up (self);
}

void
sut_keeper_stop (SutKeeper *self)
{
  g_signal_handlers_disconnect_by_data (self->document, self);
  keep (self, NULL, NULL);
}

static void
sut_keeper_finalize (GObject *object)
{
  SutKeeper *self = SUT_KEEPER (object);

  g_object_unref (self->document);
  g_clear_pointer (&self->history, sut_history_unref);
  g_clear_pointer (&self->slot, sut_slot_unref);
  g_ptr_array_unref (self->retired);
  g_free (self->b);

  G_OBJECT_CLASS (sut_keeper_parent_class)->finalize (object);
}

static void
sut_keeper_class_init (SutKeeperClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_keeper_finalize;
}

static void
sut_keeper_init (SutKeeper *self)
{
  self->retired = slots_new ();
}

SutKeeper *
sut_keeper_new (SutDocument *document)
{
  static const char *const signals[] = { "state-changed", "b-changed", "saved" };
  SutKeeper *self = g_object_new (SUT_TYPE_KEEPER, NULL);

  self->document = g_object_ref (document);
  for (gsize i = 0; i < G_N_ELEMENTS (signals); i++)
    g_signal_connect_object (document, signals[i], G_CALLBACK (document_changed_cb), self, G_CONNECT_SWAPPED);
  return self;
}
