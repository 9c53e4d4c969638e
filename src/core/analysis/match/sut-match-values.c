/* From sightings to links: a tensor seen whole, a tensor whose parts are all seen, and the tensors that are
 * together all the parts of one. */
#include "config.h"

#include "core/analysis/match/sut-matcher-private.h"
#include "core/analysis/match/sut-sightings.h"

#include <glib/gi18n-lib.h>

#define SURE_DISTANCE 0.4
/* A rival must be so many times as far off. */
#define SURE_LEAD 2.5
/* What rounding to bfloat16 can explain. */
#define ROUNDING 0.01
/* Fewer values could be near each other by chance. */
#define MIN_SAMPLES_NEAR 16
#define MIN_SAMPLES_EQUAL 4

typedef struct
{
  const SutSought *sought;
  const SutSighting *sighting;
  const char *doubt; /* nullable */
} Find;

typedef struct
{
  SutCheckpoint *source;
  double *nearest; /* for each source, the least distance at which it is seen whole */
  guint8 *used;
  GPtrArray *suggestions;
} Chooser;

static gboolean
is_copy (const SutSighting *a, const SutSighting *b)
{
  return a->checksum == b->checksum && a->view == b->view && a->distance == b->distance;
}

/* Of equal copies in the source, each is used before any is used twice. Returns: whether there is a find. */
static gboolean
choose (Chooser *self, const SutSought *sought, Find *find)
{
  const SutSighting *best = &sought->sightings[0];
  guint enough = best->distance < ROUNDING ? MIN_SAMPLES_EQUAL : MIN_SAMPLES_NEAR;

  /* The norms of two layers look alike. One whose source has a far better partner has none itself. */
  if (sought->n_sightings == 0 || best->distance > SURE_LEAD * self->nearest[best->source] + ROUNDING)
    return FALSE;
  *find = (Find){ sought, best, NULL };
  for (guint i = 1; i < sought->n_sightings; i++)
    {
      const SutSighting *rival = &sought->sightings[i];

      if (!is_copy (rival, best) && rival->distance <= SURE_LEAD * best->distance)
        find->doubt = _ ("Other values are about as near.");
      else if (is_copy (rival, best) && self->used[find->sighting->source] && !self->used[rival->source])
        find->sighting = rival;
    }
  if (best->distance > SURE_DISTANCE)
    find->doubt = _ ("The values are only roughly alike.");
  if (sought->print.count < enough)
    find->doubt = _ ("So few values could agree by chance.");
  return TRUE;
}

static void
add_once (GArray *keys, guint key)
{
  if (keys->len == 0 || g_array_index (keys, guint, keys->len - 1) != key)
    g_array_append_val (keys, key);
}

static void
suggest (Chooser *self, const Find *finds, guint count, int axis)
{
  SutSuggestion *suggestion = sut_suggestion_new ();
  gboolean joins = finds[0].sought->view->axis >= 0;
  const char *doubt = NULL;
  double distance = 0;

  for (guint i = 0; i < count; i++)
    {
      if (joins || i == 0)
        g_array_append_val (suggestion->sources, finds[i].sighting->source);
      add_once (suggestion->targets, finds[i].sought->target);
      self->used[finds[i].sighting->source] = TRUE;
      doubt = doubt ? doubt : finds[i].doubt;
      distance = MAX (distance, finds[i].sighting->distance);
    }
  g_strfreev (suggestion->operations);
  suggestion->operations = sut_layout_dup_words (&finds[0].sighting->view->layout);
  suggestion->axis = axis;
  suggestion->sure = !doubt;
  if (doubt)
    suggestion->reason = doubt;
  else
    suggestion->reason = distance == 0 ? _ ("The sampled values are the same.") : _ ("The values are near.");
  g_ptr_array_add (self->suggestions, suggestion);
}

/* The view that is a part: the template's for a join, and the source's for a split. */
static const SutView *
get_part (const Find *find)
{
  return find->sought->view->axis >= 0 ? find->sought->view : find->sighting->view;
}

static gboolean
continues (Chooser *self, const Find *first, const Find *next, gint64 start)
{
  return get_part (next)->axis == get_part (first)->axis && get_part (next)->start == start
         && sut_layout_has_same_moves (&first->sighting->view->layout, &next->sighting->view->layout)
         && sut_checkpoint_get (self->source, first->sighting->source)->tensor->dtype
                == sut_checkpoint_get (self->source, next->sighting->source)->tensor->dtype;
}

/* Suggests the first run among @parts (of Find) that covers their whole. Returns: whether there is one. */
static gboolean
suggest_parts (Chooser *self, const GArray *parts)
{
  g_autoptr (GArray) run = g_array_new (FALSE, FALSE, sizeof (Find));

  for (guint i = 0; i < parts->len; i++)
    {
      const Find *first = &g_array_index (parts, Find, i);
      int axis = get_part (first)->axis;
      gint64 covered = 0;

      g_array_set_size (run, 0);
      for (guint j = 0; j < parts->len && get_part (first)->start == 0;)
        {
          const Find *next = &g_array_index (parts, Find, j++);

          if (!continues (self, first, next, covered))
            continue;
          g_array_append_vals (run, next, 1);
          covered += get_part (next)->shape.size[axis];
          j = 0;
        }
      if (covered == get_part (first)->layout.shape.size[axis])
        {
          suggest (self, (const Find *) run->data, run->len, axis);
          return TRUE;
        }
    }
  return FALSE;
}

/* @sought: a tensor of the template, and then its parts. @splits gets it if it is a part of a source. */
static void
suggest_target (Chooser *self, const SutSought *sought, guint count, GHashTable *splits)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (Find));
  Find whole, part;
  gboolean seen = choose (self, sought, &whole);
  gpointer source;

  for (guint i = 1; i < count && (!seen || whole.doubt); i++)
    if (choose (self, &sought[i], &part))
      g_array_append_val (parts, part);
  if (suggest_parts (self, parts) || !seen)
    return;
  if (whole.sighting->view->axis < 0)
    {
      suggest (self, &whole, 1, SUT_NO_AXIS);
      return;
    }
  source = GUINT_TO_POINTER (whole.sighting->source);
  if (!g_hash_table_contains (splits, source))
    g_hash_table_insert (splits, source, g_array_new (FALSE, FALSE, sizeof (Find)));
  g_array_append_val ((GArray *) g_hash_table_lookup (splits, source), whole);
}

gboolean
sut_match_by_values (SutMapping *mapping, GPtrArray *suggestions, SutJob *job, GError **error)
{
  SutCheckpoint *source = sut_links_get_source (mapping->links);
  g_autoptr (SutSightings) sightings = sut_sightings_new (mapping, job, error);
  g_autoptr (GHashTable) splits = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  g_autofree double *nearest = g_new (double, source->entries->len + 1);
  g_autofree guint8 *used = g_new0 (guint8, source->entries->len + 1);
  Chooser self = { source, nearest, used, suggestions };
  const SutSought *sought;

  if (!sightings)
    return FALSE;
  sought = (const SutSought *) sightings->sought->data;
  for (guint i = 0; i < source->entries->len; i++)
    nearest[i] = 1;
  for (guint i = 0; i < sightings->sought->len; i++)
    if (sought[i].n_sightings > 0 && sought[i].sightings[0].view->axis < 0)
      nearest[sought[i].sightings[0].source] =
          MIN (nearest[sought[i].sightings[0].source], sought[i].sightings[0].distance);
  for (guint i = 0, end = 0; i < sightings->sought->len; i = end)
    {
      while (end < sightings->sought->len && sought[end].target == sought[i].target)
        end++;
      suggest_target (&self, &sought[i], end - i, splits);
    }
  for (guint i = 0; i < source->entries->len; i++)
    if (g_hash_table_contains (splits, GUINT_TO_POINTER (i)))
      suggest_parts (&self, g_hash_table_lookup (splits, GUINT_TO_POINTER (i)));
  return TRUE;
}
