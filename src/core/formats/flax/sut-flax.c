/* Flax's msgpack: one tree, with its arrays inline. */
#include "core/formats/flax/sut-msgpack-write.h"
#include "core/formats/flax/sut-pytree.h"

typedef struct
{
  SutStructure base;
  SutMsgpack *root;
} FlaxStructure;

static void
flax_structure_finalize (SutStructure *structure)
{
  sut_msgpack_free (((FlaxStructure *) structure)->root);
}

static gboolean
flax_probe (const SutProbe *probe)
{
  return probe->file != NULL && sut_msgpack_probe (probe->head, probe->head_size);
}

static SutCheckpoint *
flax_open (const SutProbe *probe, SutJob *job, GError **error)
{
  SutMsgpack *root = sut_msgpack_read (probe->file, job, error);

  if (root == NULL)
    return NULL;

  g_autoptr (SutStructure) structure =
      sut_structure_alloc (sizeof (FlaxStructure), &sut_format_flax, probe->file, flax_structure_finalize);
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_new (structure);

  ((FlaxStructure *) structure)->root = root;
  return sut_msgpack_add_leaves (root, checkpoint, NULL, NULL, error) ? g_steal_pointer (&checkpoint) : NULL;
}

static SutCheckpoint *
flax_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  const SutCapacity capacity = {
    .format = &sut_format_flax,
    .dtypes = SUT_ALL_DTYPES,
    .value_kinds = SUT_PYTREE_VALUES | SUT_BIT (SUT_VALUE_BYTES),
  };

  return sut_pytree_adapt (checkpoint, &capacity, notes, error);
}

static gboolean
flax_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  g_autoptr (SutTree) tree = sut_tree_new (checkpoint, error);
  SutMsgpackWriter writer;

  if (tree == NULL)
    return FALSE;
  sut_msgpack_writer_begin (&writer, target, target->name);
  sut_msgpack_write_tree (&writer, tree);
  return sut_msgpack_writer_finish (&writer, error);
}

const SutFormat sut_format_flax = {
  .id = "flax",
  .title = "Flax",
  .suffixes = (const char *const[]){ ".msgpack", NULL },
  .weights_name = "flax_model.msgpack",
  .nests = TRUE,
  .probe = flax_probe,
  .open = flax_open,
  .adapt = flax_adapt,
  .write = flax_write,
};
