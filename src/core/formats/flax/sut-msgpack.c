#include "core/formats/flax/sut-msgpack.h"

void
sut_msgpack_free (SutMsgpack *self)
{
  g_free ((char *) self->level.name);
  g_clear_pointer (&self->children, g_ptr_array_unref);
  g_clear_pointer (&self->tensor, sut_tensor_unref);
  g_clear_pointer (&self->value, sut_value_unref);
  g_free (self);
}

const SutMsgpack *
sut_msgpack_member (const SutMsgpack *self, const char *name)
{
  for (guint i = 0; self != NULL && self->children != NULL && i < self->children->len; i++)
    {
      const SutMsgpack *child = g_ptr_array_index (self->children, i);

      if (g_str_equal (child->level.name, name))
        return child;
    }
  return NULL;
}

static gboolean
holds (const SutMsgpack *self, SutValueKind kind)
{
  return self != NULL && self->value != NULL && self->value->kind == kind;
}

const char *
sut_msgpack_string (const SutMsgpack *self)
{
  return holds (self, SUT_VALUE_STRING) ? self->value->text : NULL;
}

gboolean
sut_msgpack_int (const SutMsgpack *self, gint64 *value)
{
  if (!holds (self, SUT_VALUE_INT))
    return FALSE;
  *value = self->value->integer;
  return TRUE;
}

gboolean
sut_msgpack_shape (const SutMsgpack *self, int *rank, gint64 *shape)
{
  gint64 count;

  *rank = 0;
  if (holds (self, SUT_VALUE_EMPTY_LIST) || holds (self, SUT_VALUE_EMPTY_MAP))
    return TRUE;
  if (self == NULL || self->children == NULL || self->children->len > SUT_MAX_RANK)
    return FALSE;

  /* By name, because a sequence that was saved as a map may have had its keys sorted as text. */
  for (; *rank < (int) self->children->len; (*rank)++)
    {
      char name[16];

      g_snprintf (name, sizeof name, "%d", *rank);
      if (!sut_msgpack_int (sut_msgpack_member (self, name), &shape[*rank]))
        return FALSE;
    }
  return sut_shape_count (*rank, shape, &count);
}

gboolean
sut_msgpack_any (const SutMsgpack *self, SutMsgpackTest test)
{
  if (test (self))
    return TRUE;
  for (guint i = 0; self->children != NULL && i < self->children->len; i++)
    if (sut_msgpack_any (g_ptr_array_index (self->children, i), test))
      return TRUE;
  return FALSE;
}

typedef struct
{
  SutCheckpoint *checkpoint;
  SutMsgpackResolve resolve;
  gpointer data;
  SutLevel levels[SUT_MAX_NESTING];
} Leaves;

static gboolean
add_leaves (Leaves *self, const SutMsgpack *node, guint depth, GError **error)
{
  GError *failure = NULL;
  SutTensor *tensor = self->resolve != NULL ? self->resolve (node, self->data, &failure) : NULL;

  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  if (tensor == NULL && node->tensor != NULL)
    tensor = sut_tensor_ref (node->tensor);

  if (tensor != NULL || node->value != NULL)
    {
      sut_checkpoint_add_stored (self->checkpoint, sut_path_new (self->levels, depth), tensor,
                                 tensor != NULL ? NULL : sut_value_ref (node->value), (gpointer) node);
      return TRUE;
    }

  for (guint i = 0; i < node->children->len; i++)
    {
      const SutMsgpack *child = g_ptr_array_index (node->children, i);

      self->levels[depth] = child->level;
      if (!add_leaves (self, child, depth + 1, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
sut_msgpack_add_leaves (const SutMsgpack *root, SutCheckpoint *checkpoint, SutMsgpackResolve resolve,
                        gpointer data, GError **error)
{
  Leaves leaves = { checkpoint, resolve, data };

  if (holds (root, SUT_VALUE_EMPTY_MAP))
    return TRUE;
  return add_leaves (&leaves, root, 0, error);
}
