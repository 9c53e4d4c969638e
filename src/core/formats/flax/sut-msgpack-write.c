#include "core/formats/flax/sut-msgpack-write.h"

#include "core/formats/flax/sut-pytree.h"
#include "core/tensor/sut-walk.h"

/* Flax splits an array above this, because msgpack lengths have 32 bits. */
#define LONGEST_RUN SUT_GIB

static int
append (void *data, const char *bytes, size_t size)
{
  SutMsgpackWriter *self = data;

  return self->error == NULL && sut_sink_write (self->sink, bytes, size, &self->error) ? 0 : -1;
}

void
sut_msgpack_writer_begin (SutMsgpackWriter *self, const SutTarget *target, const char *name)
{
  *self = (SutMsgpackWriter){ .job = target->job };
  self->sink = sut_output_create (target->output, name, &self->error);
  msgpack_packer_init (&self->packer, self, append);
}

gboolean
sut_msgpack_writer_finish (SutMsgpackWriter *self, GError **error)
{
  if (self->error == NULL)
    return sut_sink_close (self->sink, error);
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

static void
pack_string (msgpack_packer *packer, const char *text)
{
  msgpack_pack_str_with_body (packer, text, strlen (text));
}

static void
pack_shape (msgpack_packer *packer, int rank, const gint64 *shape)
{
  msgpack_pack_array (packer, rank);
  for (int i = 0; i < rank; i++)
    msgpack_pack_int64 (packer, shape[i]);
}

void
sut_msgpack_write_string (SutMsgpackWriter *self, const char *text)
{
  pack_string (&self->packer, text);
}

void
sut_msgpack_write_shape (SutMsgpackWriter *self, int rank, const gint64 *shape)
{
  pack_shape (&self->packer, rank, shape);
}

static void
write_number_key (SutMsgpackWriter *self, gint64 number)
{
  char text[24];

  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, number);
  pack_string (&self->packer, text);
}

/* All of an array but its elements. */
static void
write_array_header (SutMsgpackWriter *self, int ext_type, SutDtype dtype, int rank, const gint64 *shape,
                    gint64 size)
{
  msgpack_sbuffer header;
  msgpack_packer packer;

  msgpack_sbuffer_init (&header);
  msgpack_packer_init (&packer, &header, msgpack_sbuffer_write);
  msgpack_pack_array (&packer, 3);
  pack_shape (&packer, rank, shape);
  pack_string (&packer, sut_dtype_name (dtype));
  msgpack_pack_bin (&packer, size);

  msgpack_pack_ext (&self->packer, header.size + size, ext_type);
  msgpack_pack_ext_body (&self->packer, header.data, header.size);
  msgpack_sbuffer_destroy (&header);
}

typedef struct
{
  SutMsgpackWriter *writer;
  SutTensor *tensor;
  gint64 written;
} Runs;

static gboolean
add_to_runs (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Runs *self = user_data;

  for (gint64 done = 0, step; done < size; done += step, self->written += step)
    {
      if (self->written % LONGEST_RUN == 0)
        {
          gint64 length = MIN (LONGEST_RUN, sut_tensor_get_size (self->tensor) - self->written);
          gint64 count = length / sut_dtype_size (self->tensor->dtype);

          write_number_key (self->writer, self->written / LONGEST_RUN);
          write_array_header (self->writer, SUT_MSGPACK_EXT_ARRAY, self->tensor->dtype, 1, &count, length);
        }
      step = MIN (size - done, LONGEST_RUN - self->written % LONGEST_RUN);
      if (append (self->writer, (const char *) data + done, step) != 0)
        {
          g_propagate_error (error, g_steal_pointer (&self->writer->error));
          return FALSE;
        }
    }
  return TRUE;
}

static void
write_split_array (SutMsgpackWriter *self, SutTensor *tensor)
{
  Runs runs = { self, tensor };
  GError *error = NULL;

  msgpack_pack_map (&self->packer, 3);
  pack_string (&self->packer, SUT_MSGPACK_CHUNKED_KEY);
  msgpack_pack_true (&self->packer);
  pack_string (&self->packer, "shape");
  msgpack_pack_map (&self->packer, tensor->rank);
  for (int i = 0; i < tensor->rank; i++)
    {
      write_number_key (self, i);
      msgpack_pack_int64 (&self->packer, tensor->shape[i]);
    }
  pack_string (&self->packer, "chunks");
  msgpack_pack_map (&self->packer, (sut_tensor_get_size (tensor) + LONGEST_RUN - 1) / LONGEST_RUN);

  if (self->error == NULL && !sut_tensor_stream (tensor, add_to_runs, &runs, self->job, &error))
    self->error = error;
}

static void
write_tensor (SutMsgpackWriter *self, SutTensor *tensor, gboolean is_scalar)
{
  gint64 size = sut_tensor_get_size (tensor);

  if (size > LONGEST_RUN)
    {
      write_split_array (self, tensor);
      return;
    }
  write_array_header (self, is_scalar && tensor->rank == 0 ? SUT_MSGPACK_EXT_SCALAR : SUT_MSGPACK_EXT_ARRAY,
                      tensor->dtype, tensor->rank, tensor->shape, size);
  if (self->error == NULL)
    sut_tensor_write (tensor, self->sink, NULL, self->job, &self->error);
}

static void
write_value (SutMsgpackWriter *self, const SutValue *value)
{
  switch (value->kind)
    {
    case SUT_VALUE_BOOL:
      (value->integer ? msgpack_pack_true : msgpack_pack_false) (&self->packer);
      break;
    case SUT_VALUE_INT:
      msgpack_pack_int64 (&self->packer, value->integer);
      break;
    case SUT_VALUE_FLOAT:
      msgpack_pack_double (&self->packer, value->real);
      break;
    case SUT_VALUE_STRING:
      msgpack_pack_str_with_body (&self->packer, value->text, value->length);
      break;
    case SUT_VALUE_BYTES:
      msgpack_pack_bin_with_body (&self->packer, value->text, value->length);
      break;
    case SUT_VALUE_EMPTY_MAP:
    case SUT_VALUE_EMPTY_LIST: /* Flax restores a sequence from a map */
      msgpack_pack_map (&self->packer, 0);
      break;
    default:
      msgpack_pack_nil (&self->packer);
    }
}

/* Returns: (transfer none) (nullable): the node that @entry came from, if a Flax or a T5X file had it. */
static const SutMsgpack *
get_origin (const SutEntry *entry)
{
  return entry->origin != NULL && sut_pytree_is_msgpack (entry->origin->structure->format)
             ? entry->origin->slot
             : NULL;
}

static void
write_leaf (SutMsgpackWriter *self, SutEntry *entry)
{
  const SutMsgpack *origin = get_origin (entry);

  if (entry->tensor != NULL && self->refer != NULL && self->refer (self, entry))
    return;

  if (origin != NULL && origin->tensor == entry->tensor && origin->value == entry->value)
    {
      g_autoptr (SutSource) stored = sut_source_new_for_file (entry->origin->structure->file, origin->start,
                                                              origin->end - origin->start);

      if (self->error == NULL)
        sut_sink_write_source (self->sink, stored, 0, stored->size, self->job, &self->error);
    }
  else if (entry->tensor != NULL)
    write_tensor (self, entry->tensor, origin != NULL && origin->is_scalar);
  else
    write_value (self, entry->value);
}

void
sut_msgpack_write_tree (SutMsgpackWriter *self, const SutTree *tree)
{
  if (tree->entry != NULL)
    {
      write_leaf (self, tree->entry);
      return;
    }

  gboolean is_list = tree->children->len > 0 && sut_tree_is_list (tree);

  (is_list ? msgpack_pack_array : msgpack_pack_map) (&self->packer, tree->children->len);
  for (guint i = 0; i < tree->children->len && self->error == NULL; i++)
    {
      const SutTree *child = g_ptr_array_index (tree->children, i);

      if (!is_list)
        pack_string (&self->packer, child->level.name);
      sut_msgpack_write_tree (self, child);
    }
}
