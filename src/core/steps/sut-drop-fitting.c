#include "config.h"

#include "core/steps/sut-drop-fitting.h"

#include "core/formats/sut-format.h"
#include "core/steps/sut-numbers.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_FITTINGS 6
#define MAX_PERMUTED_RANK 6

/* The fittings so far, and what the next ones are a part of. */
typedef struct
{
  GPtrArray *fittings;
  gboolean square;
  const char *heading; /* nullable */
  const char *options;
} Listing;

SutFitting *
sut_fitting_new (char *label, const char *options)
{
  SutFitting *self = g_new (SutFitting, 1);
  g_autofree char *words = g_strstrip (g_strdup (options));

  *self = (SutFitting){ label, g_strsplit (words, " ", -1) };
  return self;
}

void
sut_fitting_free (SutFitting *self)
{
  g_strfreev (self->options);
  g_free (self->label);
  g_free (self);
}

static SutShape
get_shape (const SutTensor *tensor, gboolean reversed)
{
  SutShape shape = { tensor->rank };

  for (int i = 0; i < shape.rank; i++)
    shape.sizes[i] = tensor->shape[reversed ? shape.rank - 1 - i : i];
  return shape;
}

static gboolean
shapes_equal (const SutShape *a, const SutShape *b)
{
  return a->rank == b->rank && memcmp (a->sizes, b->sizes, a->rank * sizeof (gint64)) == 0;
}

/* Whether @coarse is @fine with neighbouring axes merged: other reshapes are hardly ever meant. */
static gboolean
merges_into (const SutShape *fine, const SutShape *coarse)
{
  int next = 0;

  for (int i = 0; i <= coarse->rank; i++)
    {
      gint64 wanted = i < coarse->rank ? coarse->sizes[i] : 1, size = 1;

      while (next < fine->rank && fine->sizes[next] > 0 && (size < wanted || fine->sizes[next] == 1))
        size *= fine->sizes[next++];
      if (size != wanted)
        return FALSE;
    }
  return next == fine->rank;
}

/* Takes @operations, words or NULL. */
static void
add (const Listing *self, char *operations)
{
  g_autofree char *words = operations;
  g_autofree char *options = g_strconcat (self->options, words ? " --then " : NULL, words, NULL);
  char *label;

  if (self->fittings->len == MAX_FITTINGS)
    return;
  if (self->heading)
    label = g_strconcat (self->heading, words ? ": " : NULL, words, NULL);
  else if (g_strcmp0 (words, "transpose") == 0)
    label = g_strdup (_ ("Transpose"));
  else
    label = g_strdup (words ? words : _ ("Copy As It Is"));
  g_ptr_array_add (self->fittings, sut_fitting_new (label, options));
}

static char *
spell (const char *before, const SutShape *numbers, const char *after)
{
  GString *text = g_string_new (before);

  for (int i = 0; i < numbers->rank; i++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, i > 0 ? "," : "", numbers->sizes[i]);
  return g_string_free (g_string_append (text, after), FALSE);
}

/* Completes @axes in each way that turns @from into @to. Equal axes that keep their order come first. */
static void
add_permutations (const Listing *self, const SutShape *from, const SutShape *to, SutShape axes, guint used)
{
  if (axes.rank == to->rank)
    add (self, spell ("permute=", &axes, ""));
  for (int axis = 0; axes.rank < to->rank && axis < from->rank; axis++)
    if (!(used >> axis & 1) && from->sizes[axis] == to->sizes[axes.rank])
      {
        SutShape longer = axes;

        longer.sizes[longer.rank++] = axis;
        add_permutations (self, from, to, longer, used | 1U << axis);
        if (from->sizes[axis] == 1)
          break;
      }
}

static void
add_ways (const Listing *self, const SutShape *from, const SutShape *to)
{
  SutShape turned_from = { 2, { from->sizes[1], from->sizes[0] } },
           turned_to = { 2, { to->sizes[1], to->sizes[0] } };
  gboolean equal = shapes_equal (from, to);

  if (equal)
    add (self, NULL);
  if (from->rank == 2 && shapes_equal (&turned_from, to) && (!equal || self->square))
    add (self, g_strdup ("transpose"));
  if (!equal && from->rank == to->rank && from->rank > 2 && from->rank <= MAX_PERMUTED_RANK)
    add_permutations (self, from, to, (SutShape){ 0 }, 0);
  if (from->rank == to->rank)
    return;
  if (merges_into (from, to) || merges_into (to, from))
    add (self, spell ("reshape=", to, ""));
  if (to->rank == 2 && from->rank > 2 && merges_into (from, &turned_to))
    add (self, spell ("reshape=", &turned_to, " transpose"));
  if (from->rank == 2 && to->rank > 2 && merges_into (to, &turned_from))
    add (self, spell ("transpose reshape=", to, ""));
}

/* @whole: (out): @parts end to end along @axis. Returns: FALSE if they do not go together. */
static gboolean
join_shapes (const GPtrArray *parts, int axis, gboolean reversed, SutShape *whole)
{
  *whole = get_shape (parts->pdata[0], reversed);
  for (guint i = 1; i < parts->len; i++)
    {
      SutShape part = get_shape (parts->pdata[i], reversed);
      gint64 length = part.sizes[axis];

      part.sizes[axis] = whole->sizes[axis];
      if (!shapes_equal (&part, whole) || whole->sizes[axis] > SUT_MAX_ELEMENTS)
        return FALSE;
      whole->sizes[axis] += length;
    }
  return axis < whole->rank;
}

static gboolean
all_alike (const GPtrArray *tensors)
{
  for (guint i = 1; i < tensors->len; i++)
    if (!sut_tensor_same_shape (tensors->pdata[0], tensors->pdata[i]))
      return FALSE;
  return TRUE;
}

static void
add_joins (Listing listing, const GPtrArray *parts, const SutShape *to, int axis)
{
  g_autofree char *heading = g_strdup_printf (_ ("Join Along Axis %d"), axis);
  g_autofree char *options = g_strdup_printf ("--axis %d", axis);
  SutShape whole, first = get_shape (parts->pdata[0], FALSE), share = *to;

  listing.heading = heading;
  listing.options = options;
  share.sizes[axis] /= parts->len;
  if (all_alike (parts) && to->sizes[axis] % parts->len == 0)
    add_ways (&listing, &first, &share);
  else if (join_shapes (parts, axis, FALSE, &whole) && shapes_equal (&whole, to))
    add (&listing, NULL);
  else if (to->rank == 2 && join_shapes (parts, axis, TRUE, &whole) && shapes_equal (&whole, to))
    add (&listing, g_strdup ("transpose"));
}

static void
add_splits (Listing listing, const SutShape *from, const GPtrArray *parts, int axis)
{
  g_autofree char *heading = g_strdup_printf (_ ("Split Along Axis %d"), axis);
  g_autofree char *options = g_strdup_printf ("--axis %d", axis);
  SutShape whole;

  listing.heading = heading;
  listing.options = options;
  if (join_shapes (parts, axis, FALSE, &whole))
    add_ways (&listing, from, &whole);
}

static void
add_stacks (Listing listing, const SutShape *layer, guint layers, const SutShape *stack, gboolean to_stack)
{
  for (int axis = 0; layers > 1 && axis < stack->rank; axis++)
    if (stack->sizes[axis] == layers)
      {
        g_autofree char *heading = g_strdup_printf (
            to_stack ? _ ("Stack the Layers on Axis %d") : _ ("Take the Layers From Axis %d"), axis);
        g_autofree char *options =
            g_strdup_printf ("--%s n --layer-axis %d", to_stack ? "stack" : "unstack", axis);
        SutShape slice = { 0 };

        for (int i = 0; i < stack->rank; i++)
          if (i != axis)
            slice.sizes[slice.rank++] = stack->sizes[i];
        listing.heading = heading;
        listing.options = options;
        add_ways (&listing, to_stack ? layer : &slice, to_stack ? &slice : layer);
      }
}

GPtrArray *
sut_fittings_list (SutFittingSide from, SutFittingSide to, gboolean square)
{
  Listing listing = { g_ptr_array_new_with_free_func ((GDestroyNotify) sut_fitting_free), square, NULL, "" };
  SutShape source = get_shape (from.tensors->pdata[0], FALSE),
           target = get_shape (to.tensors->pdata[0], FALSE);

  if (from.tensors->len == 1 && all_alike (to.tensors))
    add_ways (&listing, &source, &target);
  for (int axis = 0; axis < target.rank; axis++)
    if (from.tensors->len > 1 && to.tensors->len == 1)
      add_joins (listing, from.tensors, &target, axis);
    else if (from.tensors->len == 1 && to.tensors->len > 1)
      add_splits (listing, &source, to.tensors, axis);
  if (from.tensors->len == 1 && to.tensors->len == 1 && to.layers == 1)
    add_stacks (listing, &source, from.layers, &target, TRUE);
  if (from.tensors->len == 1 && to.tensors->len == 1 && from.layers == 1)
    add_stacks (listing, &target, to.layers, &source, FALSE);
  return listing.fittings;
}

static gboolean
is_from_jax (SutCheckpoint *table)
{
  return g_strv_contains ((const char *[]){ "flax", "t5x", "orbax", NULL }, table->format->id);
}

/* Returns: (transfer full): the set of the shapes of @table's matrices, as text. */
static GHashTable *
collect_matrices (SutCheckpoint *table, gboolean reversed)
{
  GHashTable *shapes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutTensor *tensor = sut_checkpoint_get (table, i)->tensor;

      if (tensor && tensor->rank == 2)
        {
          SutShape shape = get_shape (tensor, reversed);

          g_hash_table_add (shapes, spell ("", &shape, ""));
        }
    }
  return shapes;
}

/* Whether the link of @target has a transpose, or would fit with one. */
static gboolean
shows_transpose (SutLinks *links, guint target)
{
  const SutLink *link = sut_links_get (links, target);
  SutShape turned, wanted;

  if (!link || sut_links_is_filled (links, target))
    return link && strstr (link->route.operations, "transpose");
  turned = get_shape (link->tensor, TRUE);
  wanted = get_shape (sut_checkpoint_get (sut_links_get_template (links)->checkpoint, target)->tensor, FALSE);
  return turned.rank == 2 && shapes_equal (&turned, &wanted);
}

gboolean
sut_fitting_layouts_differ (SutLinks *links)
{
  SutCheckpoint *source = sut_links_get_source (links), *table = sut_links_get_template (links)->checkpoint;
  g_autoptr (GHashTable) found = collect_matrices (source, FALSE);
  g_autoptr (GHashTable) wanted = collect_matrices (table, FALSE);
  g_autoptr (GHashTable) turned = collect_matrices (table, TRUE);
  GHashTableIter iter;
  gpointer shape;

  for (g_hash_table_iter_init (&iter, found); g_hash_table_iter_next (&iter, &shape, NULL);)
    if (g_hash_table_contains (turned, shape) && !g_hash_table_contains (wanted, shape))
      return TRUE;
  for (guint i = 0; i < table->entries->len; i++)
    if (shows_transpose (links, i))
      return TRUE;
  return is_from_jax (source) != is_from_jax (table);
}

gboolean
sut_fitting_names_differ (const char *source_key, const char *target_key)
{
  return g_str_has_suffix (source_key, "kernel") != g_str_has_suffix (target_key, "kernel")
         || g_str_has_suffix (source_key, "weight") != g_str_has_suffix (target_key, "weight");
}
