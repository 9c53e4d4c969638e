/* Pickling a graph. The work lies on a stack of tasks, so that no graph is too deep. */
#include "config.h"

#include "core/formats/pytorch/sut-latin1.h"
#include "core/formats/pytorch/sut-pickle-opcodes.h"
#include "core/formats/pytorch/sut-pickle.h"
#include "core/io/sut-zip-writer.h"
#include "core/tensor/sut-walk.h"

#include <glib/gi18n-lib.h>
#include <libdeflate.h>

/* Items added by one opcode; an even number, for pairs. */
#define BATCH 2000
/* How often a node may be met again before it exists; see start_node(). */
#define MAX_REENTRIES 64

typedef enum
{
  TASK_NODE,
  TASK_OPCODE,
  TASK_MADE, /* the opcode that makes a node out of what was written before it */
} TaskKind;

typedef struct
{
  TaskKind kind;
  guint8 opcode;
  SutNode *node;
} Task;

/* Far text, which goes in at @position of the bytes. */
typedef struct
{
  gsize position;
  const SutNode *node;
} Splice;

struct _SutPickleOutput
{
  GString *bytes;
  GArray *splices;
  gint64 far_size;
};

typedef struct
{
  SutPickleOutput *output;
  GHashTable *substitutes;
  GArray *tasks;
  GHashTable *memo; /* a node's index plus one; negative while it is being made, counting the entries */
  int memo_size;
  int protocol; /* the lowest that has the opcodes so far */
} Pickler;

static void
put (Pickler *self, guint8 opcode, guint64 argument, int size)
{
  g_string_append_c (self->output->bytes, (char) opcode);
  g_string_append_len (self->output->bytes, (const char *) &argument, size);
}

static void
need (Pickler *self, int protocol)
{
  self->protocol = MAX (self->protocol, protocol);
}

static void
later (Pickler *self, TaskKind kind, guint8 opcode, SutNode *node)
{
  Task task = { kind, opcode, node };

  g_array_append_val (self->tasks, task);
}

static void
later_nodes (Pickler *self, SutNode **nodes, guint count)
{
  while (count-- > 0)
    later (self, TASK_NODE, 0, nodes[count]);
}

static void
later_batches (Pickler *self, const SutNodeList *list, guint8 opcode)
{
  for (guint end = list->length; end > 0;)
    {
      guint start = (end - 1) / BATCH * BATCH;

      later (self, TASK_OPCODE, opcode, NULL);
      later_nodes (self, list->nodes + start, end - start);
      later (self, TASK_OPCODE, OP_MARK, NULL);
      end = start;
    }
}

static int
get_memo (Pickler *self, const SutNode *node)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (self->memo, node));
}

static void
put_memo_index (Pickler *self, guint8 short_opcode, guint8 long_opcode, int index)
{
  if (index <= G_MAXUINT8)
    put (self, short_opcode, index, 1);
  else
    put (self, long_opcode, index, 4);
}

static void
remember (Pickler *self, SutNode *node)
{
  put_memo_index (self, OP_BINPUT, OP_LONG_BINPUT, self->memo_size++);
  g_hash_table_insert (self->memo, node, GINT_TO_POINTER (self->memo_size));
}

static void
put_scalar (Pickler *self, const SutNode *node)
{
  guint64 bits = node->integer;

  if (node->kind == SUT_NODE_NONE)
    put (self, OP_NONE, 0, 0);
  else if (node->kind == SUT_NODE_BOOL)
    put (self, bits != 0 ? OP_NEWTRUE : OP_NEWFALSE, 0, 0);
  else if (node->kind == SUT_NODE_FLOAT)
    put (self, OP_BINFLOAT, GUINT64_TO_BE (bits), 8);
  else if (bits <= G_MAXUINT8)
    put (self, OP_BININT1, bits, 1);
  else if (bits <= G_MAXUINT16)
    put (self, OP_BININT2, bits, 2);
  else if (node->integer >= G_MININT32 && node->integer <= G_MAXINT32)
    put (self, OP_BININT, bits, 4);
  else
    {
      put (self, OP_LONG1, sizeof bits, 1);
      g_string_append_len (self->output->bytes, (const char *) &bits, sizeof bits);
    }
}

static void
put_text_header (Pickler *self, SutNodeKind kind, gint64 length)
{
  static const struct
  {
    guint8 opcodes[3]; /* for a length of 1, 4 and 8 bytes */
    int protocol;
  } forms[] = {
    [SUT_NODE_BIG_INT] = { { OP_LONG1, OP_LONG4, 0 }, 2 },
    [SUT_NODE_STRING] = { { 0, OP_BINUNICODE, OP_BINUNICODE8 }, 2 },
    [SUT_NODE_OLD_STRING] = { { OP_SHORT_BINSTRING, OP_BINSTRING, 0 }, 2 },
    [SUT_NODE_BYTES] = { { OP_SHORT_BINBYTES, OP_BINBYTES, OP_BINBYTES8 }, 3 },
    [SUT_NODE_BYTEARRAY] = { { 0, 0, OP_BYTEARRAY8 }, 5 },
  };
  const guint8 *opcodes = forms[kind].opcodes;

  need (self, length > G_MAXUINT32 ? MAX (forms[kind].protocol, 4) : forms[kind].protocol);
  if (length <= G_MAXUINT8 && opcodes[0] != 0)
    put (self, opcodes[0], length, 1);
  else if (length <= G_MAXUINT32 && opcodes[1] != 0)
    put (self, opcodes[1], length, 4);
  else
    put (self, opcodes[2], length, 8);
}

static gboolean
count_as_utf8 (const void *data, gint64 size, gpointer total, GError **error)
{
  *(gint64 *) total += sut_latin1_measure (data, size);
  return TRUE;
}

static gboolean
put_text (Pickler *self, SutNode *node, GError **error)
{
  SutPickleOutput *output = self->output;
  gint64 length = node->length;

  if (node->text == NULL && node->far->tensor != NULL && node->kind == SUT_NODE_STRING
      && !sut_tensor_stream (node->far->tensor, count_as_utf8, &length, NULL, error))
    return FALSE;

  put_text_header (self, node->kind, length);
  if (node->text != NULL)
    g_string_append_len (output->bytes, node->text, length);
  else
    {
      Splice splice = { output->bytes->len, node };

      g_array_append_val (output->splices, splice);
      output->far_size += length;
    }
  remember (self, node);
  return TRUE;
}

static void
put_global (Pickler *self, SutNode *node)
{
  if (strchr (node->name, '.') != NULL)
    need (self, 4);
  g_string_append_printf (self->output->bytes, "%c%s\n%s\n", OP_GLOBAL, node->module, node->name);
  remember (self, node);
}

static void
start_mutable (Pickler *self, SutNode *node, guint8 empty_opcode, guint8 add_opcode)
{
  put (self, empty_opcode, 0, 0);
  remember (self, node);
  later_batches (self, &node->items, add_opcode);
}

static void
start_immutable (Pickler *self, SutNode *node)
{
  guint count = node->items.length;

  if (node->kind == SUT_NODE_TUPLE && count <= 3)
    later (self, TASK_MADE, OP_TUPLE1 + count - 1, node);
  else
    {
      put (self, OP_MARK, 0, 0);
      later (self, TASK_MADE, node->kind == SUT_NODE_TUPLE ? OP_TUPLE : OP_FROZENSET, node);
    }
  later_nodes (self, node->items.nodes, count);
}

static void
start_call (Pickler *self, SutNode *node)
{
  if (node->kind == SUT_NODE_NEWOBJ_EX)
    {
      later (self, TASK_MADE, OP_NEWOBJ_EX, node);
      later_nodes (self, node->args->items.nodes, node->args->items.length);
    }
  else
    {
      later (self, TASK_MADE, node->kind == SUT_NODE_REDUCE ? OP_REDUCE : OP_NEWOBJ, node);
      later (self, TASK_NODE, 0, node->args);
    }
  later (self, TASK_NODE, 0, node->callable);
}

/* A tuple or a call exists only after its contents. Where those lead back to it, it is made a second time
 * inside them, and that one counts, as in Python. */
static gboolean
start_composite (Pickler *self, SutNode *node, int memo, GError **error)
{
  if (-memo > MAX_REENTRIES + self->memo_size)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("The steps make a Python object part of its own arguments, which a pickle cannot "
                        "hold. Drop that object."));
  g_hash_table_insert (self->memo, node, GINT_TO_POINTER (memo - 1));

  if (node->kind == SUT_NODE_PERSISTENT)
    {
      later (self, TASK_MADE, OP_BINPERSID, node);
      later (self, TASK_NODE, 0, node->id);
    }
  else if (sut_node_is_call (node))
    start_call (self, node);
  else
    start_immutable (self, node);
  return TRUE;
}

static gboolean
start_node (Pickler *self, SutNode *node, GError **error)
{
  SutNode *substitute;
  int memo;

  if (node->kind <= SUT_NODE_FLOAT)
    {
      put_scalar (self, node);
      return TRUE;
    }
  substitute = g_hash_table_lookup (self->substitutes, node);
  if (substitute != NULL)
    node = substitute;
  if (node->kind == SUT_NODE_SET || node->kind == SUT_NODE_FROZENSET || node->kind == SUT_NODE_NEWOBJ_EX)
    need (self, 4);

  memo = get_memo (self, node);
  if (memo > 0)
    put_memo_index (self, OP_BINGET, OP_LONG_BINGET, memo - 1);
  else if (sut_node_has_text (node))
    return put_text (self, node, error);
  else if (node->kind == SUT_NODE_GLOBAL)
    put_global (self, node);
  else if (node->kind == SUT_NODE_LIST)
    start_mutable (self, node, OP_EMPTY_LIST, OP_APPENDS);
  else if (node->kind == SUT_NODE_DICT)
    start_mutable (self, node, OP_EMPTY_DICT, OP_SETITEMS);
  else if (node->kind == SUT_NODE_SET)
    start_mutable (self, node, OP_EMPTY_SET, OP_ADDITEMS);
  else if (node->kind == SUT_NODE_TUPLE && node->items.length == 0)
    put (self, OP_EMPTY_TUPLE, 0, 0);
  else
    return start_composite (self, node, memo, error);
  return TRUE;
}

static void
finish_composite (Pickler *self, SutNode *node, guint8 opcode)
{
  int memo = get_memo (self, node);

  put (self, opcode, 0, 0);
  if (memo > 0)
    {
      put (self, OP_POP, 0, 0);
      put_memo_index (self, OP_BINGET, OP_LONG_BINGET, memo - 1);
      return;
    }
  remember (self, node);
  if (!sut_node_is_call (node) || node->parts == NULL)
    return;

  if (node->parts->state != NULL)
    {
      later (self, TASK_OPCODE, OP_BUILD, NULL);
      later (self, TASK_NODE, 0, node->parts->state);
    }
  later_batches (self, &node->parts->pairs, OP_SETITEMS);
  later_batches (self, &node->parts->items, OP_APPENDS);
}

SutPickleOutput *
sut_pickle_output_new (SutNode *root, GHashTable *substitutes, int protocol, GError **error)
{
  g_autoptr (SutPickleOutput) output = g_new0 (SutPickleOutput, 1);
  g_autoptr (GArray) tasks = g_array_new (FALSE, FALSE, sizeof (Task));
  g_autoptr (GHashTable) memo = g_hash_table_new (NULL, NULL);
  Pickler self = { output, substitutes, tasks, memo, .protocol = 2 };

  output->bytes = g_string_new (NULL);
  output->splices = g_array_new (FALSE, FALSE, sizeof (Splice));
  put (&self, OP_PROTO, 0, 1);
  later (&self, TASK_OPCODE, OP_STOP, NULL);
  later (&self, TASK_NODE, 0, root);
  while (tasks->len > 0)
    {
      Task task = g_array_index (tasks, Task, tasks->len - 1);

      g_array_set_size (tasks, tasks->len - 1);
      if (task.kind == TASK_OPCODE)
        put (&self, task.opcode, 0, 0);
      else if (task.kind == TASK_MADE)
        finish_composite (&self, task.node, task.opcode);
      else if (!start_node (&self, task.node, error))
        return NULL;
    }
  output->bytes->str[1] = (char) (protocol != 0 ? protocol : self.protocol);
  return g_steal_pointer (&output);
}

void
sut_pickle_output_free (SutPickleOutput *self)
{
  g_string_free (self->bytes, TRUE);
  g_array_unref (self->splices);
  g_free (self);
}

gint64
sut_pickle_output_get_size (SutPickleOutput *self)
{
  return (gint64) self->bytes->len + self->far_size;
}

typedef struct
{
  SutSink *sink;
  guint32 *crc;
} Summed;

static gboolean
write_summed (const Summed *out, const char *data, gsize size, GError **error)
{
  *out->crc = libdeflate_crc32 (*out->crc, data, size);
  return sut_sink_write (out->sink, data, (gint64) size, error);
}

static gboolean
write_as_utf8 (const void *data, gint64 size, gpointer out, GError **error)
{
  g_autoptr (GString) text = sut_latin1_encode (data, size);

  return write_summed (out, text->str, text->len, error);
}

static gboolean
write_far (Summed *out, const SutNode *node, SutJob *job, GError **error)
{
  const SutFarText *far = node->far;

  if (far->tensor == NULL)
    return sut_zip_write_summed (out->sink, far->source, far->offset, node->length, out->crc, job, error)
           && sut_source_verify (far->source, job, error);
  return (node->kind == SUT_NODE_STRING ? sut_tensor_stream (far->tensor, write_as_utf8, out, job, error)
                                        : sut_tensor_write (far->tensor, out->sink, out->crc, job, error))
         && sut_tensor_verify (far->tensor, job, error);
}

gboolean
sut_pickle_output_write (SutPickleOutput *self, SutSink *sink, guint32 *crc, SutJob *job, GError **error)
{
  Summed out = { sink, crc };
  gsize done = 0;

  for (guint i = 0; i < self->splices->len; i++)
    {
      const Splice *splice = &g_array_index (self->splices, Splice, i);

      if (!write_summed (&out, self->bytes->str + done, splice->position - done, error)
          || !write_far (&out, splice->node, job, error))
        return FALSE;
      done = splice->position;
    }
  return write_summed (&out, self->bytes->str + done, self->bytes->len - done, error);
}
