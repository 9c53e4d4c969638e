#include "config.h"

#include "core/steps/sut-linker.h"

#include "core/steps/sut-mapping-account.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  guint target;
  SutLink *link;
  SutLink *rival; /* nullable: another with as good a claim */
} Offer;

struct _SutLinker
{
  SutState *state;
  GPtrArray *offers;     /* of Offer, in the order that they came */
  GHashTable *by_target; /* the same */
  GPtrArray *taken;      /* keys that were offered something else than they hold */
  guint n_exceptions;    /* those of them that hold the same tensor, with operations that this rule lacks */
  SutMapping *before;    /* made when two offers compete */
};

static void
offer_free (gpointer data)
{
  Offer *offer = data;

  g_clear_pointer (&offer->rival, sut_link_unref);
  sut_link_unref (offer->link);
  g_free (offer);
}

SutLinker *
sut_linker_new (SutState *state)
{
  SutLinker *self = g_new0 (SutLinker, 1);

  self->state = state;
  self->offers = g_ptr_array_new_with_free_func (offer_free);
  self->by_target = g_hash_table_new (g_int_hash, g_int_equal);
  self->taken = g_ptr_array_new ();
  return self;
}

void
sut_linker_free (SutLinker *self)
{
  g_clear_pointer (&self->before, sut_mapping_unref);
  g_ptr_array_unref (self->taken);
  g_hash_table_unref (self->by_target);
  g_ptr_array_unref (self->offers);
  g_free (self);
}

SutLinks *
sut_linker_get_links (SutLinker *self)
{
  return self->state->links;
}

static SutEntry *
get_target (SutLinker *self, guint target)
{
  return sut_checkpoint_get (sut_links_get_template (self->state->links)->checkpoint, target);
}

static const char *
get_source_key (SutLinker *self, const SutLink *link)
{
  return sut_checkpoint_get (sut_links_get_source (self->state->links), link->sources[0])->path->key;
}

/* A link that fits beats one that does not, and then a source that is still unused beats a used one. */
static int
rank_claim (SutLinker *self, guint target, const SutLink *link)
{
  if (!self->before)
    self->before = sut_mapping_new (self->state->links);
  return 2 * sut_tensor_same_shape (link->tensor, get_target (self, target)->tensor)
         + (self->before->sources[link->sources[0]].status != SUT_KEY_LINKED);
}

static void
compete (SutLinker *self, Offer *offer, SutLink *link)
{
  int advantage = rank_claim (self, offer->target, link) - rank_claim (self, offer->target, offer->link);

  if (advantage == 0 && !offer->rival)
    offer->rival = sut_link_ref (link);
  if (advantage <= 0)
    return;
  g_clear_pointer (&offer->rival, sut_link_unref);
  sut_link_unref (offer->link);
  offer->link = sut_link_ref (link);
}

void
sut_linker_offer (SutLinker *self, guint target, SutLink *link)
{
  Offer *offer = g_hash_table_lookup (self->by_target, &target);

  if (sut_links_is_filled (self->state->links, target))
    {
      const SutLink *held = sut_links_get (self->state->links, target);

      if (!sut_link_equal (held, link))
        g_ptr_array_add (self->taken, (gpointer) get_target (self, target)->path->key);
      self->n_exceptions +=
          held->sources[0] == link->sources[0] && *held->route.operations && !*link->route.operations;
    }
  else if (!offer)
    {
      offer = g_new (Offer, 1);
      *offer = (Offer){ target, sut_link_ref (link), NULL };
      g_ptr_array_add (self->offers, offer);
      g_hash_table_insert (self->by_target, &offer->target, offer);
    }
  else if (!sut_link_equal (offer->link, link))
    compete (self, offer, link);
}

void
sut_linker_offer_by_name (SutLinker *self, guint source, const char *key, const char *operations)
{
  SutCheckpoint *table = sut_links_get_source (self->state->links);
  SutRoute route = { .operations = operations, .axis = SUT_NO_AXIS };
  g_autoptr (SutLink) link = NULL;
  guint target;

  if (!sut_key_index_find (sut_links_get_template_index (self->state->links), key, &target))
    return;
  link = *operations ? sut_link_new (table, &source, 1, &route, NULL) : sut_link_new_direct (table, source);
  if (link)
    sut_linker_offer (self, target, link);
}

static void
describe (SutLinker *self, guint linked, const GPtrArray *mismatches, gboolean by_hand, SutNotes *notes)
{
  g_autofree char *mismatched = sut_notes_list_names (mismatches);
  g_autofree char *taken = sut_notes_list_names (self->taken);

  if (linked == 0)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("No further key is linked."));
  else
    sut_notes_add (notes, SUT_NOTE_INFO, ngettext ("Linked %u key.", "Linked %u keys.", linked), linked);
  if (mismatches->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u key has another shape than the template’s: %s.",
                             "%u keys have other shapes than the template’s: %s.", mismatches->len),
                   mismatches->len, mismatched);
  /* It is usual to link the exceptions first, and then the rest by a wider rule. */
  if (by_hand && self->taken->len > (self->offers->len > 0 ? self->n_exceptions : 0))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u key keeps its earlier link, which “unlink” would free: %s.",
                             "%u keys keep their earlier links, which “unlink” would free: %s.",
                             self->taken->len),
                   self->taken->len, taken);
}

SutState *
sut_linker_finish (SutLinker *self, gboolean by_hand, GError **error)
{
  g_autoptr (SutState) result = sut_state_derive_links (self->state);
  g_autoptr (GPtrArray) mismatches = g_ptr_array_new_with_free_func (g_free);
  guint linked = 0;

  for (guint i = 0; i < self->offers->len; i++)
    {
      const Offer *offer = g_ptr_array_index (self->offers, i);
      const SutEntry *target = get_target (self, offer->target);

      if (offer->rival)
        return sut_fail_null (
            error, SUT_ERROR_MISMATCH, _ ("Both “%s” and “%s” would fill “%s”. Link the right one first."),
            get_source_key (self, offer->link), get_source_key (self, offer->rival), target->path->key);
      if (sut_tensor_same_shape (offer->link->tensor, target->tensor))
        linked++;
      else if (sut_links_get (result->links, offer->target))
        continue;
      else
        g_ptr_array_add (mismatches, sut_link_describe_mismatch (offer->link, target));
      sut_links_set (result->links, offer->target, offer->link);
    }
  describe (self, linked, mismatches, by_hand, result->notes);
  return g_steal_pointer (&result);
}
