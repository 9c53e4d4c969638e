#include "config.h"

#include "core/model/sut-link.h"

#include "core/tensor/sut-operation.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* A link in the making. Each stage replaces the tensors of the one before. */
typedef struct
{
  const SutRoute *route;
  GPtrArray *tensors;
  GPtrArray *keys; /* for each of @tensors, the source that errors name */
} Build;

static gboolean
check_axis (const Build *build, guint index, int axis, int spare, GError **error)
{
  SutTensor *tensor = build->tensors->pdata[index];
  const char *key = build->keys->pdata[index];
  g_autofree char *shape = NULL;

  if (sut_tensor_is_opaque (tensor))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED, _ ("“%s” is of type %s, whose values Suture cannot read."),
                     key, sut_tensor_get_type_name (tensor));
  if (axis >= 0 && axis < tensor->rank + spare && tensor->rank + spare <= SUT_MAX_RANK)
    return TRUE;
  shape = sut_tensor_dup_shape_text (tensor);
  return sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” has no such axis: its shape is %s."), key, shape);
}

/* Takes @tensor. */
static void
replace (Build *build, guint index, SutTensor *tensor)
{
  sut_tensor_unref (build->tensors->pdata[index]);
  build->tensors->pdata[index] = tensor;
}

static gboolean
cut (Build *build, guint index, int axis, gint64 start, gint64 length, GError **error)
{
  SutTensor *tensor = build->tensors->pdata[index];

  if (!check_axis (build, index, axis, 0, error))
    return FALSE;
  if (start > tensor->shape[axis] || length > tensor->shape[axis] - start)
    return sut_fail (error, SUT_ERROR_MISMATCH, _ ("Axis %d of “%s” is too short: its length is %lld."), axis,
                     (const char *) build->keys->pdata[index], (long long) tensor->shape[axis]);
  replace (build, index, sut_tensor_slice (tensor, axis, start, length, 1));
  return TRUE;
}

/* Adds an axis of length 1 before @axis, or takes that axis away. */
static void
change_rank (Build *build, guint index, int axis, gboolean add)
{
  SutTensor *tensor = build->tensors->pdata[index];
  gint64 shape[SUT_MAX_RANK];
  int rank = 0;

  for (int i = 0; i <= tensor->rank; i++)
    {
      if (add && i == axis)
        shape[rank++] = 1;
      if (i < tensor->rank && (add || i != axis))
        shape[rank++] = tensor->shape[i];
    }
  replace (build, index, sut_tensor_reshape (tensor, rank, shape));
}

static gboolean
unstack (Build *build, GError **error)
{
  for (guint i = 0; build->route->layering == SUT_LAYERS_UNSTACK && i < build->tensors->len; i++)
    {
      if (!cut (build, i, build->route->layer_axis, build->route->layer, 1, error))
        return FALSE;
      change_rank (build, i, build->route->layer_axis, FALSE);
    }
  return TRUE;
}

/* @done gets the operations that changed something. */
static gboolean
operate (Build *build, GString *done, GError **error)
{
  g_auto (GStrv) words = g_strsplit (build->route->operations, " ", -1);

  for (char **word = words; *word; word++)
    {
      g_autofree char *text = NULL;
      SutOperation operation;

      if (!sut_operation_parse (&operation, *word, error))
        return FALSE;
      for (guint i = 0; i < build->tensors->len; i++)
        {
          SutTensor *result =
              sut_operation_apply (&operation, build->tensors->pdata[i], build->keys->pdata[i], error);

          if (!result)
            return FALSE;
          if (result != build->tensors->pdata[i] && !text)
            text = sut_operation_to_text (&operation);
          replace (build, i, result);
        }
      if (text)
        g_string_append_printf (done, "%s%s", done->len > 0 ? " " : "", text);
    }
  return TRUE;
}

/* The plainest type that both @a and @b convert to with little or no loss. */
static SutDtype
get_common_dtype (SutDtype a, SutDtype b)
{
  if (sut_dtype_kind (a) == sut_dtype_kind (b) && sut_dtype_size (a) != sut_dtype_size (b))
    return sut_dtype_size (a) > sut_dtype_size (b) ? a : b;
  if (sut_dtype_kind (a) == SUT_KIND_COMPLEX || sut_dtype_kind (b) == SUT_KIND_COMPLEX)
    return SUT_DTYPE_COMPLEX128;
  return MAX (sut_dtype_size (a), sut_dtype_size (b)) > 4 ? SUT_DTYPE_FLOAT64 : SUT_DTYPE_FLOAT32;
}

static gboolean
check_agreement (const Build *build, guint first, guint other, int axis, GError **error)
{
  SutTensor *a = build->tensors->pdata[first], *b = build->tensors->pdata[other];
  gboolean agree = a->rank == b->rank;
  g_autofree char *shape_a = NULL;
  g_autofree char *shape_b = NULL;

  for (int i = 0; agree && i < a->rank; i++)
    agree = i == axis || a->shape[i] == b->shape[i];
  if (agree && a->dtype == b->dtype)
    return TRUE;
  if (agree)
    return sut_fail (
        error, SUT_ERROR_MISMATCH,
        _ ("“%s” is %s and “%s” is %s, but one tensor has one type. Convert them with an operation, "
           "as in --then cast=%s."),
        (const char *) build->keys->pdata[first], sut_dtype_name (a->dtype),
        (const char *) build->keys->pdata[other], sut_dtype_name (b->dtype),
        sut_dtype_name (get_common_dtype (a->dtype, b->dtype)));
  shape_a = sut_tensor_dup_shape_text (a);
  shape_b = sut_tensor_dup_shape_text (b);
  return sut_fail (error, SUT_ERROR_MISMATCH,
                   _ ("“%s” (%s %s) and “%s” (%s %s) cannot be joined along axis %d."),
                   (const char *) build->keys->pdata[first], sut_dtype_name (a->dtype), shape_a,
                   (const char *) build->keys->pdata[other], sut_dtype_name (b->dtype), shape_b, axis);
}

/* Gives the groups an axis of their own before @axis, or takes that away again. */
static gboolean
regroup (Build *build, int axis, gboolean apart, GError **error)
{
  gint64 groups = build->route->groups;

  for (guint i = 0; i < build->tensors->len; i++)
    {
      SutTensor *tensor = build->tensors->pdata[i];
      gint64 shape[SUT_MAX_RANK];
      int rank = 0;

      if (apart && (!check_axis (build, i, axis, 0, error) || !check_axis (build, i, axis, 1, error)))
        return FALSE;
      if (apart
          && (tensor->shape[axis] % groups != 0 || build->route->start % groups != 0
              || build->route->length % groups != 0))
        return sut_fail (error, SUT_ERROR_MISMATCH,
                         _ ("“%s” and its parts cannot be divided into %lld equal groups."),
                         (const char *) build->keys->pdata[i], (long long) groups);
      for (int j = 0; j < tensor->rank; j++)
        if (j != axis)
          shape[rank++] = tensor->shape[j];
        else if (!apart)
          shape[rank++] = groups * tensor->shape[++j];
        else
          {
            shape[rank++] = groups;
            shape[rank++] = tensor->shape[j] / groups;
          }
      replace (build, i, sut_tensor_reshape (tensor, rank, shape));
    }
  return TRUE;
}

/* Makes one tensor of every @count. */
static gboolean
join (Build *build, guint count, int axis, GError **error)
{
  guint joined = 0;

  if (count == 1)
    return TRUE;
  for (guint first = 0; first < build->tensors->len; first += count, joined++)
    {
      gint64 elements = 0;

      for (guint i = first; i < first + count; i++)
        {
          if (!check_axis (build, i, axis, 0, error) || !check_agreement (build, first, i, axis, error))
            return FALSE;
          elements += MAX (((SutTensor *) build->tensors->pdata[i])->count,
                           ((SutTensor *) build->tensors->pdata[i])->shape[axis]);
          if (elements > SUT_MAX_ELEMENTS)
            return sut_fail (error, SUT_ERROR_LIMIT, _ ("Joined with the others, “%s” would be too large."),
                             (const char *) build->keys->pdata[first]);
        }
      replace (build, joined, sut_tensor_concat ((SutTensor **) &build->tensors->pdata[first], count, axis));
      build->keys->pdata[joined] = build->keys->pdata[first];
    }
  g_ptr_array_set_size (build->tensors, (int) joined);
  return TRUE;
}

static gboolean
join_and_split (Build *build, guint count, GError **error)
{
  const SutRoute *route = build->route;
  gint64 groups = count > 1 || route->is_part ? MAX (route->groups, 1) : 1;
  int axis = route->axis + (groups > 1);

  if ((groups > 1 && !regroup (build, route->axis, TRUE, error)) || !join (build, count, axis, error))
    return FALSE;
  for (guint i = 0; route->is_part && i < build->tensors->len; i++)
    if (!cut (build, i, axis, route->start / groups, route->length / groups, error))
      return FALSE;
  return groups == 1 || regroup (build, route->axis, FALSE, error);
}

static gboolean
stack (Build *build, GError **error)
{
  for (guint i = 0; build->route->layering == SUT_LAYERS_STACK && i < build->tensors->len; i++)
    {
      if (!check_axis (build, i, build->route->layer_axis, 1, error))
        return FALSE;
      change_rank (build, i, build->route->layer_axis, TRUE);
    }
  return join (build, build->tensors->len, build->route->layer_axis, error);
}

/* Takes a reference to @tensor. */
static SutLink *
link_alloc (SutTensor *tensor, const guint *sources, guint n_sources, SutRoute route)
{
  SutLink *self = g_atomic_rc_box_alloc0 (sizeof (SutLink) + n_sources * sizeof (guint));

  self->tensor = sut_tensor_ref (tensor);
  self->route = route;
  self->route.operations = *route.operations ? g_strdup (route.operations) : "";
  self->n_sources = n_sources;
  memcpy (self->sources, sources, n_sources * sizeof (guint));
  return self;
}

static char *
dup_identity (const SutLink *self, SutCheckpoint *source)
{
  g_autofree char *route = sut_route_to_text (&self->route);
  GString *identity = g_string_new (route);

  for (guint i = 0; i < self->n_sources; i++)
    g_string_append_printf (identity, " %p", (void *) sut_checkpoint_get (source, self->sources[i])->tensor);
  return g_string_free (identity, FALSE);
}

SutLink *
sut_link_new (SutCheckpoint *source, const guint *sources, guint n_sources, const SutRoute *route,
              GError **error)
{
  g_autoptr (GPtrArray) tensors = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();
  g_autoptr (GString) done = g_string_new (NULL);
  gint64 layers = route->layering == SUT_LAYERS_STACK ? route->layer : 1;
  SutRoute taken = *route;
  Build build = { &taken, tensors, keys };
  SutLink *self;

  for (guint i = 0; i < n_sources; i++)
    {
      g_ptr_array_add (tensors, sut_tensor_ref (sut_checkpoint_get (source, sources[i])->tensor));
      g_ptr_array_add (keys, (gpointer) sut_checkpoint_get (source, sources[i])->path->key);
    }
  if (layers < 1 || n_sources % layers != 0)
    return sut_fail_null (error, SUT_ERROR_MISMATCH,
                          _ ("“%s” and the keys that go with it do not make %lld layers."),
                          (const char *) keys->pdata[0], (long long) layers);
  if (n_sources > layers && taken.axis == SUT_NO_AXIS)
    taken.axis = 0;
  if (!unstack (&build, error) || !operate (&build, done, error)
      || !join_and_split (&build, (guint) (n_sources / layers), error) || !stack (&build, error))
    return NULL;

  taken.operations = done->str;
  if (n_sources == layers && !taken.is_part)
    taken.axis = SUT_NO_AXIS;
  self = link_alloc (tensors->pdata[0], sources, n_sources, taken);
  if (self->tensor != sut_checkpoint_get (source, sources[0])->tensor)
    self->identity = dup_identity (self, source);
  return self;
}

SutLink *
sut_link_new_direct (SutCheckpoint *source, guint position)
{
  return link_alloc (sut_checkpoint_get (source, position)->tensor, &position, 1, SUT_ROUTE_DIRECT);
}

SutLink *
sut_link_ref (SutLink *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
link_clear (gpointer data)
{
  SutLink *self = data;

  if (*self->route.operations)
    g_free ((char *) self->route.operations);
  g_free (self->identity);
  sut_tensor_unref (self->tensor);
}

void
sut_link_unref (SutLink *self)
{
  g_atomic_rc_box_release_full (self, link_clear);
}

gboolean
sut_link_equal (const SutLink *self, const SutLink *other)
{
  return self->tensor == other->tensor
         || (self->identity && g_strcmp0 (self->identity, other->identity) == 0);
}

gboolean
sut_link_is_transformed (const SutLink *self)
{
  for (const char *word = self->route.operations; *word; word += strspn (word, " "))
    {
      if (!g_str_has_prefix (word, "cast="))
        return TRUE;
      word += strcspn (word, " ");
    }
  return self->route.axis != SUT_NO_AXIS || self->route.layering != SUT_LAYERS_NONE;
}

gboolean
sut_link_is_piece (const SutLink *self)
{
  return self->route.is_part || self->route.layering == SUT_LAYERS_UNSTACK;
}

gboolean
sut_link_is_copied_square (const SutLink *self)
{
  return self->tensor->rank == 2 && self->tensor->shape[0] == self->tensor->shape[1]
         && self->tensor->count > 1 && !sut_link_is_transformed (self);
}

gboolean
sut_link_is_cast (const SutLink *self)
{
  return strstr (self->route.operations, "cast=") != NULL;
}

char *
sut_route_to_text (const SutRoute *self)
{
  GString *text = g_string_new (NULL);

  if (self->layering == SUT_LAYERS_UNSTACK)
    g_string_append_printf (text, "unstack=%d,%" G_GINT64_FORMAT " ", self->layer_axis, self->layer);
  if (*self->operations)
    g_string_append_printf (text, "%s ", self->operations);
  if (self->groups > 1 && self->axis != SUT_NO_AXIS)
    g_string_append_printf (text, "groups=%d,%" G_GINT64_FORMAT " ", self->axis, self->groups);
  if (self->is_part)
    g_string_append_printf (text, "split=%d,%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT " ", self->axis,
                            self->start, self->start + self->length);
  else if (self->axis != SUT_NO_AXIS)
    g_string_append_printf (text, "join=%d ", self->axis);
  if (self->layering == SUT_LAYERS_STACK)
    g_string_append_printf (text, "stack=%d,%" G_GINT64_FORMAT, self->layer_axis, self->layer);
  return g_strchomp (g_string_free (text, FALSE));
}

/* Reads "@name=AXIS,N:N" with @count numbers, the axis included. */
static gboolean
read_word (const char *word, const char *name, guint count, gint64 *numbers)
{
  g_auto (GStrv) parts = g_strsplit_set (word, "=,:", -1);

  if (g_strv_length (parts) != count + 1 || !g_str_equal (parts[0], name))
    return FALSE;
  for (guint i = 0; i < count; i++)
    if (!g_ascii_string_to_signed (parts[i + 1], 10, 0, i == 0 ? SUT_MAX_RANK : SUT_MAX_ELEMENTS, &numbers[i],
                                   NULL))
      return FALSE;
  return TRUE;
}

gboolean
sut_route_parse (SutRoute *self, const char *text, GString *operations, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);

  *self = SUT_ROUTE_DIRECT;
  g_string_truncate (operations, 0);
  for (char **word = words; *word; word++)
    {
      SutOperation operation;
      gint64 numbers[3];

      if (read_word (*word, "stack", 2, numbers) || read_word (*word, "unstack", 2, numbers))
        {
          self->layering = **word == 's' ? SUT_LAYERS_STACK : SUT_LAYERS_UNSTACK;
          self->layer_axis = (int) numbers[0];
          self->layer = numbers[1];
        }
      else if (read_word (*word, "groups", 2, numbers))
        self->groups = numbers[1];
      else if (read_word (*word, "join", 1, numbers))
        self->axis = (int) numbers[0];
      else if (read_word (*word, "split", 3, numbers) && numbers[1] <= numbers[2])
        {
          self->axis = (int) numbers[0];
          self->is_part = TRUE;
          self->start = numbers[1];
          self->length = numbers[2] - numbers[1];
        }
      else if (**word && !sut_operation_parse (&operation, *word, error))
        return FALSE;
      else if (**word)
        g_string_append_printf (operations, "%s%s", operations->len > 0 ? " " : "", *word);
    }
  self->operations = operations->str;
  return TRUE;
}
