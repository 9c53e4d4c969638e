/* Streams a tree to a file in Flax's msgpack. */
#pragma once

#include "core/formats/flax/sut-msgpack.h"
#include "core/formats/sut-tree.h"

#include <msgpack.h>

typedef struct _SutMsgpackWriter SutMsgpackWriter;

/* Packs a reference in place of @entry's tensor. Returns: FALSE if the tensor should be inline instead. */
typedef gboolean (*SutMsgpackRefer) (SutMsgpackWriter *writer, SutEntry *entry);

/* The first failure is kept in @error and makes every later call do nothing, so only the end is checked. */
struct _SutMsgpackWriter
{
  msgpack_packer packer; /* for msgpack_pack_map() and its kin */
  SutSink *sink;
  SutJob *job;
  GError *error;
  SutMsgpackRefer refer; /* nullable */
  gpointer data;         /* for @refer */
};

/* Starts the file @name in @target's output. Always end with sut_msgpack_writer_finish(). */
void sut_msgpack_writer_begin (SutMsgpackWriter *self, const SutTarget *target, const char *name);
gboolean sut_msgpack_writer_finish (SutMsgpackWriter *self, GError **error);

void sut_msgpack_write_string (SutMsgpackWriter *self, const char *text);
void sut_msgpack_write_shape (SutMsgpackWriter *self, int rank, const gint64 *shape);
/* @tree is that of a checkpoint which went through sut_pytree_adapt(). */
void sut_msgpack_write_tree (SutMsgpackWriter *self, const SutTree *tree);
