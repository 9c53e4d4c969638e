#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-gestures.h"
#include "app/sut-task.h"
#include "core/steps/sut-drop.h"
#include "core/steps/sut-suggestion-steps.h"

typedef enum
{
  LINK,
  LINK_SAME_NAMES,
  UNLINK,
  ACCEPT,
} Kind;

typedef struct
{
  Kind kind;
  SutKeySheet *sheet; /* what the user saw */
  SutKeyDrop *drop;   /* for LINK, with its fitting */
  guint fitting;
  GArray *targets;        /* for UNLINK */
  GPtrArray *suggestions; /* for ACCEPT; the sheet owns them */

  SutState *state; /* what the steps will follow */
  SutProposal *proposal;
  SutProposal *only_this; /* for LINK */
} Gesture;

struct _SutGestures
{
  GObject parent_instance;

  SutDocument *document;
  GQueue waiting;
  SutTask *task;
  gboolean busy;
  Gesture *last_rule; /* nullable: what "Only This One" narrows */
};

G_DEFINE_FINAL_TYPE (SutGestures, sut_gestures, G_TYPE_OBJECT)

static void start_next (SutGestures *self);

static void
gesture_clear (gpointer data)
{
  Gesture *gesture = data;

  g_clear_pointer (&gesture->only_this, sut_proposal_free);
  g_clear_pointer (&gesture->proposal, sut_proposal_free);
  g_clear_pointer (&gesture->state, sut_state_unref);
  g_clear_pointer (&gesture->drop, sut_key_drop_free);
  g_ptr_array_unref (gesture->suggestions);
  g_array_unref (gesture->targets);
  sut_key_sheet_unref (gesture->sheet);
}

static void
gesture_unref (gpointer gesture)
{
  g_atomic_rc_box_release_full (gesture, gesture_clear);
}

static Gesture *
gesture_new (Kind kind, SutKeySheet *sheet)
{
  Gesture *gesture = g_atomic_rc_box_new0 (Gesture);

  gesture->kind = kind;
  gesture->sheet = sut_key_sheet_ref (sheet);
  gesture->targets = g_array_new (FALSE, FALSE, sizeof (guint));
  gesture->suggestions = g_ptr_array_new ();
  return gesture;
}

static gpointer
propose (gpointer input, SutJob *job, GError **error)
{
  Gesture *gesture = input;

  if (gesture->kind == LINK_SAME_NAMES)
    gesture->proposal = sut_propose_same_names (gesture->state);
  else if (gesture->kind == UNLINK)
    gesture->proposal = sut_propose_unlink (gesture->state, gesture->targets);
  else if (gesture->kind == ACCEPT)
    gesture->proposal = sut_propose_suggestions (gesture->state, gesture->suggestions);
  else
    {
      SutDrop drop = sut_key_drop_get (gesture->drop, gesture->fitting);

      gesture->proposal = sut_propose_rule (gesture->state, &drop);
      gesture->only_this = sut_propose_pair (gesture->state, &drop);
    }
  return gesture;
}

static void
only_this_clicked (gpointer owner)
{
  SutGestures *self = owner;
  Gesture *gesture = g_steal_pointer (&self->last_rule);

  if (gesture == NULL)
    return;
  sut_document_replace_steps (self->document, gesture->proposal->steps, gesture->only_this->steps, NULL);
  gesture_unref (gesture);
}

static void
finished (gpointer owner, const GError *error)
{
  SutGestures *self = owner;

  self->busy = FALSE;
  start_next (self);
}

static char *
describe (const Gesture *gesture)
{
  guint count = gesture->proposal->count;

  if (count == 0 && gesture->kind == LINK && gesture->drop->sub_trees)
    return g_strdup (_ ("No unlinked keys below these clearly belong together"));
  if (count == 0)
    return g_strdup (gesture->kind == LINK_SAME_NAMES ? _ ("No unlinked keys have the same name and shape")
                                                      : _ ("Nothing to change"));
  if (gesture->kind == UNLINK)
    return g_strdup_printf (ngettext ("Unlinked %u key", "Unlinked %u keys", count), count);
  if (gesture->kind == LINK_SAME_NAMES)
    return g_strdup_printf (ngettext ("Linked %u key by name", "Linked %u keys by name", count), count);
  return g_strdup_printf (ngettext ("Linked %u key", "Linked %u keys", count), count);
}

static void
proposed (gpointer owner, gpointer result, const GError *error)
{
  SutGestures *self = owner;
  Gesture *gesture = result;
  g_autofree char *toast = describe (gesture);
  SutReply reply = { .owner = self, .done = finished, .toast = toast };

  if (gesture->proposal->count == 0)
    {
      sut_document_show_toast (self->document, toast);
      finished (self, NULL);
      return;
    }
  if (gesture->kind == LINK && gesture->only_this->count > 0
      && gesture->proposal->count > gesture->only_this->count)
    {
      g_clear_pointer (&self->last_rule, gesture_unref);
      self->last_rule = g_atomic_rc_box_acquire (gesture);
      reply.button = _ ("_Only This One");
      reply.clicked = only_this_clicked;
    }
  sut_document_push_links (self->document, gesture->proposal->steps, &reply);
}

/* Returns: (transfer none) (nullable): the state to build on, unless the models are no longer those of
 * @sheet. */
static SutState *
find_state (SutGestures *self, SutKeySheet *sheet)
{
  SutState *state = sut_document_get_link_state (self->document);

  if (state == NULL || !sut_key_sheet_is_of (sheet, state, sut_document_get_b (self->document)))
    return NULL;
  if (state->links != NULL)
    return state;
  return !sheet->has_links ? sheet->state : NULL;
}

static void
document_idle (gpointer owner, const GError *error)
{
  static const SutTaskType task_type = { propose, proposed, gesture_unref };
  SutGestures *self = owner;
  Gesture *gesture = g_queue_pop_head (&self->waiting);
  SutState *state = error == NULL ? find_state (self, gesture->sheet) : NULL;

  if (state == NULL)
    {
      gesture_unref (gesture);
      finished (self, NULL);
      return;
    }
  gesture->state = sut_state_ref (state);
  sut_task_start (&self->task, &task_type, self, gesture);
}

static void
start_next (SutGestures *self)
{
  if (self->busy || g_queue_is_empty (&self->waiting))
    return;
  self->busy = TRUE;
  sut_document_wait (self->document, &(SutReply){ .owner = self, .done = document_idle });
}

static void
enqueue (SutGestures *self, Gesture *gesture)
{
  g_queue_push_tail (&self->waiting, gesture);
  start_next (self);
}

void
sut_gestures_link (SutGestures *self, SutKeySheet *sheet, SutKeyDrop *drop, guint index)
{
  Gesture *gesture = gesture_new (LINK, sheet);

  gesture->drop = drop;
  gesture->fitting = index;
  enqueue (self, gesture);
}

void
sut_gestures_link_same_names (SutGestures *self, SutKeySheet *sheet)
{
  enqueue (self, gesture_new (LINK_SAME_NAMES, sheet));
}

void
sut_gestures_unlink (SutGestures *self, SutKeySheet *sheet, const GPtrArray *edges)
{
  Gesture *gesture = gesture_new (UNLINK, sheet);

  for (guint i = 0; i < edges->len; i++)
    {
      const SutKeyEdge *edge = edges->pdata[i];

      if (edge->suggestion == NULL)
        g_array_append_val (gesture->targets,
                            sut_key_tree_get (&sheet->trees[SUT_SIDE_B], edge->ranks[SUT_SIDE_B])->position);
    }
  enqueue (self, gesture);
}

void
sut_gestures_accept (SutGestures *self, SutKeySheet *sheet, const GPtrArray *edges)
{
  Gesture *gesture = gesture_new (ACCEPT, sheet);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < edges->len; i++)
    {
      const SutKeyEdge *edge = edges->pdata[i];

      if (edge->suggestion != NULL && g_hash_table_add (seen, edge->suggestion))
        g_ptr_array_add (gesture->suggestions, edge->suggestion);
    }
  enqueue (self, gesture);
}

static void
sut_gestures_dispose (GObject *object)
{
  SutGestures *self = SUT_GESTURES (object);

  sut_task_clear (&self->task);
  g_queue_clear_full (&self->waiting, gesture_unref);
  g_clear_pointer (&self->last_rule, gesture_unref);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sut_gestures_parent_class)->dispose (object);
}

static void
sut_gestures_class_init (SutGesturesClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sut_gestures_dispose;
}

static void
sut_gestures_init (SutGestures *self)
{
}

SutGestures *
sut_gestures_new (SutDocument *document)
{
  SutGestures *self = g_object_new (SUT_TYPE_GESTURES, NULL);

  self->document = g_object_ref (document);
  return self;
}
