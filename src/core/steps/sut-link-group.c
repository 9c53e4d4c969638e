#include "config.h"

#include "core/steps/sut-link-group.h"

#include <glib/gi18n-lib.h>

static SutLink *
make_link (const SutLinkGroup *self, SutLinks *links, guint n_sources, const SutRoute *route, GError **error)
{
  return sut_link_new (sut_links_get_source (links), (const guint *) self->sources->data, n_sources, route,
                       error);
}

static const char *
get_first_key (const SutLinkGroup *self, SutLinks *links)
{
  return sut_checkpoint_get (sut_links_get_source (links), g_array_index (self->sources, guint, 0))
      ->path->key;
}

/* An axis counts in one source of one layer, after the operations. */
static gboolean
resolve_axis (const SutLinkGroup *self, SutLinks *links, int *axis, GError **error)
{
  SutRoute route = self->route;
  g_autoptr (SutLink) first = NULL;
  g_autofree char *shape = NULL;

  if (route.layering == SUT_LAYERS_STACK)
    route.layering = SUT_LAYERS_NONE;
  first = make_link (self, links, 1, &route, error);
  if (!first)
    return FALSE;
  *axis = self->axis < 0 ? self->axis + first->tensor->rank : self->axis;
  if (*axis >= 0 && *axis < first->tensor->rank)
    return TRUE;
  shape = sut_tensor_dup_shape_text (first->tensor);
  return sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” has no such axis: its shape is %s."),
                   get_first_key (self, links), shape);
}

/* The length of @tensor, which lies at the end of @route, along the route's axis. */
static gint64
get_length (const SutTensor *tensor, const SutRoute *route)
{
  int axis = route->axis + (route->layering == SUT_LAYERS_STACK && route->layer_axis <= route->axis);

  return axis < tensor->rank ? tensor->shape[axis] : 0;
}

static gint64
get_part_length (const SutLinkGroup *self, SutLinks *links, guint index, const SutRoute *route)
{
  SutCheckpoint *table = sut_links_get_template (links)->checkpoint;

  if (self->sizes)
    return g_array_index (self->sizes, gint64, index);
  return get_length (sut_checkpoint_get (table, g_array_index (self->targets, guint, index))->tensor, route);
}

static gboolean
offer_parts (const SutLinkGroup *self, SutLinker *linker, SutRoute route, gint64 whole, GError **error)
{
  SutLinks *links = sut_linker_get_links (linker);
  gint64 total = 0;

  for (guint i = 0; i < self->targets->len && total <= whole; i++)
    total += get_part_length (self, links, i, &route);
  if (total != whole)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("“%s” cannot be split along axis %d: the parts do not add up to its length of %lld."),
                     get_first_key (self, links), route.axis, (long long) whole);

  route.is_part = TRUE;
  for (guint i = 0; i < self->targets->len; i++, route.start += route.length)
    {
      g_autoptr (SutLink) link = NULL;

      route.length = get_part_length (self, links, i, &route);
      if (g_array_index (self->targets, guint, i) == SUT_NO_KEY)
        continue;
      link = make_link (self, links, self->sources->len, &route, error);
      if (!link)
        return FALSE;
      sut_linker_offer (linker, g_array_index (self->targets, guint, i), link);
    }
  return TRUE;
}

static gboolean
offer (const SutLinkGroup *self, SutLinker *linker, GError **error)
{
  SutLinks *links = sut_linker_get_links (linker);
  SutRoute route = self->route;
  gboolean joins = self->sources->len > (route.layering == SUT_LAYERS_STACK ? route.layer : 1);
  g_autoptr (SutLink) whole = NULL;

  if ((joins || self->splits) && !resolve_axis (self, links, &route.axis, error))
    return FALSE;
  whole = make_link (self, links, self->sources->len, &route, error);
  if (!whole)
    return FALSE;
  if (self->splits)
    return offer_parts (self, linker, route, get_length (whole->tensor, &route), error);
  for (guint i = 0; i < self->targets->len; i++)
    if (g_array_index (self->targets, guint, i) != SUT_NO_KEY)
      sut_linker_offer (linker, g_array_index (self->targets, guint, i), whole);
  return TRUE;
}

gboolean
sut_link_group_offer (const SutLinkGroup *self, SutLinker *linker, GError **error)
{
  for (guint i = 0; i < self->targets->len; i++)
    {
      guint target = g_array_index (self->targets, guint, i);

      if (target != SUT_NO_KEY && !sut_links_is_filled (sut_linker_get_links (linker), target))
        return offer (self, linker, error);
    }
  /* A rule need not fit keys that an earlier one has filled. */
  offer (self, linker, NULL);
  return TRUE;
}
