/* What the derived tensors share. */
#pragma once

#include "core/tensor/sut-views.h"

/* A view of @input with its rank and grain. @shape: NULL for the input's. */
gpointer _sut_view_alloc (const SutTensorClass *klass, gsize struct_size, SutTensor *input, SutDtype dtype,
                          const gint64 *shape);
/* Returns: (transfer full): @box of @tensor in a new buffer. */
void *_sut_view_read_new (SutTensor *tensor, const SutBox *box, GError **error);
/* The same as float64. */
double *_sut_view_read_doubles (SutTensor *tensor, const SutBox *box, GError **error);
/* Fills @shape with @input's, but for @size along @axis. */
void _sut_view_resize_axis (SutTensor *input, int axis, gint64 size, gint64 *shape);

static inline SutTensor *
_sut_view_get_input (SutTensor *self, guint index)
{
  return g_ptr_array_index (self->inputs, index);
}

/* A box in memory as @outer blocks, each of one @inner-byte slice per position along an axis. */
typedef struct
{
  gint64 outer;
  gint64 inner;
} SutAxisLayout;

SutAxisLayout _sut_view_get_axis_layout (SutTensor *self, const SutBox *box, int axis);
