/* A tensor is a dtype, a shape and a way to read a box of it. It never changes and holds no data, so any
 * thread may read it and an edit costs nothing until somebody looks.
 *
 * Identity matters: keys that hold the same SutTensor are tied. */
#pragma once

#include "core/io/sut-limits.h"
#include "core/io/sut-source.h"
#include "core/tensor/sut-dtype.h"

typedef struct _SutTensor SutTensor;

/* Along each axis, the elements from @start up to @start + @size. */
typedef struct
{
  int rank;
  gint64 start[SUT_MAX_RANK];
  gint64 size[SUT_MAX_RANK];
} SutBox;

typedef struct
{
  /* Fills @out in C order. The box lies inside the tensor and is not empty. NULL: the tensor is opaque. */
  gboolean (*read) (SutTensor *self, const SutBox *box, void *out, GError **error);
  /* Optional: checks what a subclass reads besides @source and @inputs; see sut_tensor_verify(). */
  gboolean (*verify) (SutTensor *self, SutJob *job, GError **error);
  /* Optional: frees the subclass's fields. */
  void (*finalize) (SutTensor *self);
  /* Optional: sut_tensor_gather() along any axis but the last, for an encoding that survives it. */
  SutTensor *(*pick_rows) (SutTensor *self, int axis, const gint64 *indices, gint64 count);
} SutTensorClass;

/* Read these fields freely; only a constructor sets them. The tensor owns what they point to. */
struct _SutTensor
{
  const SutTensorClass *klass;
  SutDtype dtype; /* of what reading gives */
  int rank;
  gint64 count; /* elements */
  gint64 *shape;
  gint64 *grain;     /* the smallest box shape that reads efficiently; the default suits C order */
  SutSource *source; /* nullable: the stored bytes. With @encoding, exactly the encoded ones. */
  GPtrArray *inputs; /* nullable: the tensors that this one is derived from */
  char *encoding;    /* nullable: a stored type that is no SutDtype (`q4_0`, `str`, `qint8`). The tensor
                      * reads as its decoded values, or is opaque; views of it are plain @dtype. */
};

/* Returns: FALSE if @rank or a size is negative or past sut-limits.h. Shapes from files pass here first. */
gboolean sut_shape_count (int rank, const gint64 *shape, gint64 *count);
/* Returns: (transfer full): "[512, 64]" */
char *sut_shape_to_text (int rank, const gint64 *shape);
gint64 sut_box_count (const SutBox *box);
/* Returns: where element @index of @box, in C order, lies in a tensor with these @strides. */
gint64 sut_box_locate (const SutBox *box, const gint64 *strides, gint64 index);

/* For subclasses: a zeroed struct of @struct_size that starts with a SutTensor. */
gpointer sut_tensor_alloc (const SutTensorClass *klass, gsize struct_size, SutDtype dtype, int rank,
                           const gint64 *shape);
/* For subclasses: takes a reference to @input. */
void sut_tensor_add_input (SutTensor *self, SutTensor *input);

/* A tensor that is listed and can be copied, but has no values. @source: (nullable): its stored bytes. */
SutTensor *sut_tensor_new_opaque (const char *encoding, int rank, const gint64 *shape, SutSource *source);

SutTensor *sut_tensor_ref (SutTensor *self);
void sut_tensor_unref (SutTensor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutTensor, sut_tensor_unref)

gboolean sut_tensor_is_opaque (SutTensor *self);
/* What to call its type: the encoding, else the dtype. */
const char *sut_tensor_get_type_name (SutTensor *self);
/* Bytes as stored if it has an encoding, else as read. */
gint64 sut_tensor_get_size (SutTensor *self);
gboolean sut_tensor_same_shape (SutTensor *self, SutTensor *other);
/* Returns: (transfer full) */
char *sut_tensor_dup_shape_text (SutTensor *self);
/* Sets @box to the whole tensor. */
void sut_tensor_get_box (SutTensor *self, SutBox *box);

/* Fills @out with the box, in C order. Keep boxes small: sut-walk.h cuts a tensor into good ones. */
gboolean sut_tensor_read (SutTensor *self, const SutBox *box, void *out, GError **error);

/* Completes the checksums of everything that the tensor reads, which is free after reading it in order.
 * Whoever vouches for a tensor's values (a hash, statistics, a save) calls it afterwards. */
gboolean sut_tensor_verify (SutTensor *self, SutJob *job, GError **error);
/* Adds each SutFile that the tensor reads to the set @files, without a reference. */
void sut_tensor_collect_files (SutTensor *self, GHashTable *files);

/* For subclasses: sets the grain to that of data whose axes lie @strides elements apart. */
void sut_tensor_set_grain_for_strides (SutTensor *self, const gint64 *strides);
/* For subclasses: widens the grain to suit @input too, which has the same rank. */
void sut_tensor_widen_grain (SutTensor *self, SutTensor *input);
/* Fills @strides with those of C order, for elements of size @unit. */
void sut_shape_get_strides (int rank, const gint64 *shape, gint64 unit, gint64 *strides);
