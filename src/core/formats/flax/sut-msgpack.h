/* A file in Flax's msgpack, as a tree whose arrays stay on disk. T5X's index and Orbax's aggregate file
 * are such files too. */
#pragma once

#include "core/formats/sut-format.h"

#define SUT_MSGPACK_EXT_ARRAY 1
#define SUT_MSGPACK_EXT_COMPLEX 2
#define SUT_MSGPACK_EXT_SCALAR 3
#define SUT_MSGPACK_CHUNKED_KEY "__msgpack_chunked_array__"

typedef struct
{
  SutLevel level; /* under which its parent holds it */
  /* Exactly one of these three is set. An empty container is a value, and a split array one tensor. */
  GPtrArray *children; /* of SutMsgpack */
  SutTensor *tensor;
  SutValue *value;
  gboolean is_scalar; /* @tensor is a NumPy scalar, not a 0-d array */
  gint64 start, end;  /* its place in the file */
} SutMsgpack;

/* Whether a file with these first bytes is meant to be one. */
gboolean sut_msgpack_probe (const guint8 *head, gsize size);
/* The same for a path, which need not exist. */
gboolean sut_msgpack_probe_path (const char *path);
/* Returns: (transfer full): the root. */
SutMsgpack *sut_msgpack_read (SutFile *file, SutJob *job, GError **error);
void sut_msgpack_free (SutMsgpack *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutMsgpack, sut_msgpack_free)

/* These three accept NULL and return (transfer none) (nullable), so that lookups can be chained. */
const SutMsgpack *sut_msgpack_member (const SutMsgpack *self, const char *name);
const char *sut_msgpack_string (const SutMsgpack *self);
gboolean sut_msgpack_int (const SutMsgpack *self, gint64 *value);
/* Reads a sequence of at most SUT_MAX_RANK integers that make a valid shape. @self may be NULL. */
gboolean sut_msgpack_shape (const SutMsgpack *self, int *rank, gint64 *shape);

typedef gboolean (*SutMsgpackTest) (const SutMsgpack *node);
/* Returns: whether @test holds for @self or any node below it. */
gboolean sut_msgpack_any (const SutMsgpack *self, SutMsgpackTest test);

/* Returns: (transfer full): the tensor that @node stands for; or NULL with @error unset, if it is no such
 * reference. */
typedef SutTensor *(*SutMsgpackResolve) (const SutMsgpack *node, gpointer data, GError **error);

/* Adds the leaves from @root down to @checkpoint, each with its node as the slot, so the checkpoint's
 * structure must keep the tree. @resolve: (nullable) */
gboolean sut_msgpack_add_leaves (const SutMsgpack *root, SutCheckpoint *checkpoint, SutMsgpackResolve resolve,
                                 gpointer data, GError **error);
