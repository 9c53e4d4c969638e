/* The pickle machine, with every effect replaced by a node. */
#include "config.h"

#include "core/formats/pytorch/sut-pickle-opcodes.h"
#include "core/formats/pytorch/sut-pickle-survey.h"
#include "core/formats/pytorch/sut-pickle.h"
#include "core/io/sut-tally.h"

#include <glib/gi18n-lib.h>

#define BUFFER_SIZE (2 * SUT_PICKLE_NEAR_TEXT)

#define HIGHEST_PROTOCOL 5

typedef struct
{
  SutArena *arena;
  SutPickleInput *input;
  SutJob *job;
  GError *error; /* the first fault; once it is set, nothing else has any effect */

  guint8 *buffer;
  gint64 buffer_start, buffer_end; /* the range of the source that it holds */
  gint64 far_size;
  gint64 n_items; /* put in lists, sets and maps; a pair is one */
  gint64 start;

  GPtrArray *stack;
  GArray *marks; /* heights of the stack */
  GPtrArray *memo;
  SutNode *none, *empty_tuple, *bools[2];
} Machine;

static const char *
get_path (Machine *self)
{
  return self->input->source->file != NULL ? sut_file_get_path (self->input->source->file) : "";
}

static void
fail_damaged (Machine *self)
{
  g_autofree char *offset = g_strdup_printf ("%" G_GINT64_FORMAT, self->input->offset);

  if (self->error == NULL)
    sut_fail (&self->error, SUT_ERROR_DAMAGED,
              _ ("%s is damaged: its pickle makes no sense at byte %s. Copy or download the file again."),
              get_path (self), offset);
}

static gboolean
check_left (Machine *self, guint64 size)
{
  if (self->error != NULL)
    return FALSE;
  if (size > (guint64) (self->input->source->size - self->input->offset))
    return sut_fail (&self->error, SUT_ERROR_TRUNCATED,
                     _ ("%s is truncated: its pickle stops halfway. Copy or download the file again."),
                     get_path (self));
  return TRUE;
}

static gboolean
refill (Machine *self)
{
  gint64 offset = self->input->offset;
  gint64 kept = MAX (self->buffer_end - offset, 0);
  gint64 size = MIN (BUFFER_SIZE, self->input->source->size - offset);

  if (!sut_check_limit (SUT_LIMIT_ENTRIES, self->stack->len / 2, get_path (self), &self->error))
    return FALSE;
  if (kept > 0)
    memmove (self->buffer, self->buffer + (offset - self->buffer_start), kept);
  self->buffer_start = offset;
  self->buffer_end = offset + size;
  return sut_job_check (self->job, &self->error)
         && sut_source_read (self->input->source, offset + kept, self->buffer + kept, size - kept,
                             &self->error);
}

/* Returns: (nullable): the next @size bytes, at most SUT_PICKLE_NEAR_TEXT; valid until the next call. */
static const guint8 *
take (Machine *self, gint64 size)
{
  if (!check_left (self, size) || (self->input->offset + size > self->buffer_end && !refill (self)))
    return NULL;
  self->input->offset += size;
  return self->buffer + (self->input->offset - size - self->buffer_start);
}

static guint64
take_number (Machine *self, int size)
{
  const guint8 *bytes = take (self, size);
  guint64 number = 0;

  if (bytes != NULL)
    memcpy (&number, bytes, size);
  return number;
}

/* Returns: (transfer full): the text before the next newline. */
static char *
take_line (Machine *self)
{
  GString *line = g_string_new (NULL);

  for (char c; (c = (char) take_number (self, 1)) != '\n' && self->error == NULL;)
    if (c == '\0' || line->len >= SUT_PICKLE_NEAR_TEXT)
      fail_damaged (self);
    else
      g_string_append_c (line, c);
  return g_string_free (line, FALSE);
}

static guint64
take_decimal (Machine *self)
{
  g_autofree char *line = take_line (self);
  guint64 number = 0;

  if (!g_ascii_string_to_unsigned (line, 10, 0, G_MAXUINT32, &number, NULL))
    fail_damaged (self);
  return number;
}

static gboolean
count_items (Machine *self, guint count)
{
  self->n_items += count;
  return self->error == NULL
         && sut_check_limit (SUT_LIMIT_ENTRIES, self->n_items, get_path (self), &self->error);
}

static void
push (Machine *self, SutNode *node)
{
  if (node == NULL)
    fail_damaged (self);
  else
    g_ptr_array_add (self->stack, node);
}

static guint
get_floor (Machine *self)
{
  return self->marks->len > 0 ? g_array_index (self->marks, guint, self->marks->len - 1) : 0;
}

/* Returns: the height of the stack without its top @count nodes. */
static guint
below (Machine *self, guint count)
{
  if (self->stack->len - get_floor (self) >= count)
    return self->stack->len - count;
  fail_damaged (self);
  return self->stack->len;
}

/* Returns: the height of the stack at the mark. */
static guint
pop_mark (Machine *self)
{
  guint height = get_floor (self);

  if (self->marks->len == 0)
    fail_damaged (self);
  else
    g_array_set_size (self->marks, self->marks->len - 1);
  return height;
}

static SutNode *
top (Machine *self)
{
  guint height = below (self, 1);

  return self->error == NULL ? g_ptr_array_index (self->stack, height) : self->none;
}

static SutNode *
pop (Machine *self)
{
  SutNode *node = top (self);

  if (self->error == NULL)
    g_ptr_array_set_size (self->stack, (int) self->stack->len - 1);
  return node;
}

/* Takes everything above @height off the stack, as a new node. */
static SutNode *
collect (Machine *self, SutNodeKind kind, guint height)
{
  guint count = self->stack->len - height;
  SutNode *node = sut_node_new_items (self->arena, kind,
                                      count > 0 ? (SutNode **) self->stack->pdata + height : NULL, count);

  if (kind == SUT_NODE_DICT && count % 2 != 0)
    fail_damaged (self);
  g_ptr_array_set_size (self->stack, (int) height);
  return node;
}

/* Moves everything above @height into the node below it, which is of @kind or else an object. */
static void
fill (Machine *self, SutNodeKind kind, guint height)
{
  SutNode *target = height > get_floor (self) ? g_ptr_array_index (self->stack, height - 1) : NULL;
  SutNodeList *list = NULL;

  if (sut_node_is (target, kind))
    list = &target->items;
  else if (sut_node_is_call (target) && kind == SUT_NODE_LIST)
    list = &sut_node_ensure_parts (self->arena, target)->items;
  else if (sut_node_is_call (target) && kind == SUT_NODE_DICT)
    list = &sut_node_ensure_parts (self->arena, target)->pairs;

  if (list == NULL || (kind == SUT_NODE_DICT && (self->stack->len - height) % 2 != 0))
    {
      fail_damaged (self);
      return;
    }
  if (!count_items (self, (self->stack->len - height) / (kind == SUT_NODE_DICT ? 2 : 1)))
    return;
  for (guint i = height; i < self->stack->len; i++)
    sut_node_list_add (self->arena, list, g_ptr_array_index (self->stack, i));
  g_ptr_array_set_size (self->stack, (int) height);
}

static SutNode *
read_text (Machine *self, SutNodeKind kind, int length_size)
{
  guint64 length = take_number (self, length_size);
  SutNode *node;

  if (!check_left (self, length))
    return NULL;
  if (length <= SUT_PICKLE_NEAR_TEXT)
    {
      const guint8 *bytes = take (self, (gint64) length);

      if (bytes == NULL)
        return NULL;
      return kind == SUT_NODE_BIG_INT
                 ? sut_node_new_long (self->arena, bytes, length)
                 : sut_node_new_text (self->arena, kind, (const char *) bytes, (gssize) length);
    }

  node = sut_node_new (self->arena, kind);
  node->length = (gint64) length;
  node->far = sut_arena_alloc (self->arena, sizeof *node->far);
  *node->far = (SutFarText){ self->input->source, self->input->offset };
  self->input->offset += node->length;
  self->far_size += node->length;
  return node;
}

static SutNode *
new_float (Machine *self, double value)
{
  SutNode *node = sut_node_new (self->arena, SUT_NODE_FLOAT);

  node->real = value;
  return node;
}

static SutNode *
read_binary_float (Machine *self)
{
  guint64 bits = take_number (self, 8);
  double value;

  bits = GUINT64_FROM_BE (bits);
  memcpy (&value, &bits, sizeof value);
  return new_float (self, value);
}

/* The values that protocols 0 and 1 spell as a line of text. */
static SutNode *
read_spelt (Machine *self, guint8 opcode)
{
  g_autofree char *line = take_line (self);
  char *end;
  double real;

  if (opcode == OP_FLOAT)
    {
      real = g_ascii_strtod (line, &end);
      return end != line && *end == '\0' ? new_float (self, real) : NULL;
    }
  if (opcode == OP_INT && (g_str_equal (line, "00") || g_str_equal (line, "01")))
    return self->bools[line[1] == '1'];
  if (g_str_has_suffix (line, "L"))
    line[strlen (line) - 1] = '\0';
  return sut_node_new_decimal (self->arena, line);
}

static SutNode *
read_global (Machine *self)
{
  g_autofree char *module = take_line (self);
  g_autofree char *name = take_line (self);

  return sut_node_new_global (self->arena, module, name);
}

static SutNode *
pop_global (Machine *self)
{
  const char *name = sut_node_get_string (pop (self));
  const char *module = sut_node_get_string (pop (self));

  if (name == NULL || module == NULL || strchr (name, '\n') != NULL || strchr (module, '\n') != NULL)
    return NULL;
  return sut_node_new_global (self->arena, module, name);
}

/* Python 2 gives an OrderedDict its pairs as an argument. Both forms load alike, so only one is kept. */
static void
modernize_ordered_dict (Machine *self, SutNode *call)
{
  SutNode *list = sut_node_get_arg (call, 0);

  if (!sut_node_is (list, SUT_NODE_LIST) || !sut_node_calls (call, "collections", "OrderedDict")
      || !count_items (self, list->items.length))
    return;
  for (guint i = 0; i < list->items.length; i++)
    if (sut_node_get_item (list->items.nodes[i], 1) == NULL)
      return;
  for (guint i = 0; i < 2 * list->items.length; i++)
    sut_node_list_add (self->arena, &sut_node_ensure_parts (self->arena, call)->pairs,
                       sut_node_get_item (list->items.nodes[i / 2], i % 2));
  call->args = self->empty_tuple;
}

static SutNode *
new_call (Machine *self, SutNodeKind kind, SutNode *callable, SutNode *args)
{
  SutNode *node;

  if (callable == NULL || args->kind != SUT_NODE_TUPLE)
    return NULL;
  node = sut_node_new (self->arena, kind);
  node->callable = callable;
  node->args = args;
  modernize_ordered_dict (self, node);
  return node;
}

static SutNode *
pop_call (Machine *self, SutNodeKind kind)
{
  SutNode *args = kind == SUT_NODE_NEWOBJ_EX ? collect (self, SUT_NODE_TUPLE, below (self, 2)) : pop (self);

  return new_call (self, kind, pop (self), args);
}

/* An instance of one of Python 2's old-style classes. Without arguments, its __init__ is not run. */
static SutNode *
pop_instance (Machine *self, SutNode *class)
{
  guint height = pop_mark (self);
  SutNode *args;

  if (class == NULL && height < self->stack->len)
    class = g_ptr_array_remove_index (self->stack, height);
  args = collect (self, SUT_NODE_TUPLE, height);
  return new_call (self, args->items.length > 0 ? SUT_NODE_REDUCE : SUT_NODE_NEWOBJ, class, args);
}

static void
build (Machine *self)
{
  SutNode *state = pop (self);
  SutNode *target = top (self);

  if (!sut_node_is_call (target) || sut_node_get_state (target) != NULL)
    fail_damaged (self);
  else
    sut_node_ensure_parts (self->arena, target)->state = state;
}

static SutNode *
pop_persistent (Machine *self)
{
  SutNode *id = pop (self);

  if (self->error != NULL || self->input->resolve == NULL)
    return NULL;
  return self->input->resolve (id, self->input->data, &self->error);
}

static void
remember (Machine *self, guint64 index)
{
  /* Picklers count upwards, so an index beyond the bytes read so far would only waste memory. */
  if (index > (guint64) (self->input->offset - self->start - self->far_size) + G_MAXUINT16)
    {
      fail_damaged (self);
      return;
    }
  if (index >= self->memo->len)
    g_ptr_array_set_size (self->memo, (int) index + 1);
  self->memo->pdata[index] = top (self);
}

static SutNode *
recall (Machine *self, guint64 index)
{
  return index < self->memo->len ? g_ptr_array_index (self->memo, index) : NULL;
}

/* Runs an opcode that leaves one more node on the stack. Returns: (nullable): that node. */
static SutNode *
make_node (Machine *self, guint8 opcode)
{
  /* clang-format off */
  switch (opcode)
    {
    case OP_NONE:             return self->none;
    case OP_NEWFALSE:         return self->bools[FALSE];
    case OP_NEWTRUE:          return self->bools[TRUE];
    case OP_BININT1:          return sut_node_new_int (self->arena, (gint64) take_number (self, 1));
    case OP_BININT2:          return sut_node_new_int (self->arena, (gint64) take_number (self, 2));
    case OP_BININT:           return sut_node_new_int (self->arena, (gint32) take_number (self, 4));
    case OP_BINFLOAT:         return read_binary_float (self);
    case OP_INT:
    case OP_LONG:
    case OP_FLOAT:            return read_spelt (self, opcode);
    case OP_LONG1:            return read_text (self, SUT_NODE_BIG_INT, 1);
    case OP_LONG4:            return read_text (self, SUT_NODE_BIG_INT, 4);
    case OP_SHORT_BINUNICODE: return read_text (self, SUT_NODE_STRING, 1);
    case OP_BINUNICODE:       return read_text (self, SUT_NODE_STRING, 4);
    case OP_BINUNICODE8:      return read_text (self, SUT_NODE_STRING, 8);
    case OP_SHORT_BINSTRING:  return read_text (self, SUT_NODE_OLD_STRING, 1);
    case OP_BINSTRING:        return read_text (self, SUT_NODE_OLD_STRING, 4);
    case OP_SHORT_BINBYTES:   return read_text (self, SUT_NODE_BYTES, 1);
    case OP_BINBYTES:         return read_text (self, SUT_NODE_BYTES, 4);
    case OP_BINBYTES8:        return read_text (self, SUT_NODE_BYTES, 8);
    case OP_BYTEARRAY8:       return read_text (self, SUT_NODE_BYTEARRAY, 8);
    case OP_EMPTY_TUPLE:      return self->empty_tuple;
    case OP_EMPTY_LIST:       return sut_node_new (self->arena, SUT_NODE_LIST);
    case OP_EMPTY_DICT:       return sut_node_new (self->arena, SUT_NODE_DICT);
    case OP_EMPTY_SET:        return sut_node_new (self->arena, SUT_NODE_SET);
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:           return collect (self, SUT_NODE_TUPLE, below (self, opcode - OP_TUPLE1 + 1));
    case OP_TUPLE:            return collect (self, SUT_NODE_TUPLE, pop_mark (self));
    case OP_LIST:             return collect (self, SUT_NODE_LIST, pop_mark (self));
    case OP_DICT:             return collect (self, SUT_NODE_DICT, pop_mark (self));
    case OP_FROZENSET:        return collect (self, SUT_NODE_FROZENSET, pop_mark (self));
    case OP_GLOBAL:           return read_global (self);
    case OP_STACK_GLOBAL:     return pop_global (self);
    case OP_REDUCE:           return pop_call (self, SUT_NODE_REDUCE);
    case OP_NEWOBJ:           return pop_call (self, SUT_NODE_NEWOBJ);
    case OP_NEWOBJ_EX:        return pop_call (self, SUT_NODE_NEWOBJ_EX);
    case OP_INST:             return pop_instance (self, read_global (self));
    case OP_OBJ:              return pop_instance (self, NULL);
    case OP_BINPERSID:        return pop_persistent (self);
    case OP_DUP:              return top (self);
    case OP_GET:              return recall (self, take_decimal (self));
    case OP_BINGET:           return recall (self, take_number (self, 1));
    case OP_LONG_BINGET:      return recall (self, take_number (self, 4));
    default:                  return NULL;
    }
  /* clang-format on */
}

static void
read_protocol (Machine *self)
{
  self->input->protocol = (int) take_number (self, 1);
  if (self->input->protocol > HIGHEST_PROTOCOL)
    sut_fail (&self->error, SUT_ERROR_UNSUPPORTED,
              _ ("%s uses pickle protocol %d, and Suture knows them up to %d. Save it with a lower one."),
              get_path (self), self->input->protocol, HIGHEST_PROTOCOL);
}

static void
discard (Machine *self)
{
  if (self->stack->len > get_floor (self))
    pop (self);
  else
    pop_mark (self);
}

static void
run (Machine *self, guint8 opcode)
{
  /* clang-format off */
  switch (opcode)
    {
    case OP_PROTO:       read_protocol (self); break;
    case OP_FRAME:       take (self, 8); break;
    case OP_MARK:        g_array_append_val (self->marks, self->stack->len); break;
    case OP_POP:         discard (self); break;
    case OP_POP_MARK:    g_ptr_array_set_size (self->stack, (int) pop_mark (self)); break;
    case OP_APPEND:      fill (self, SUT_NODE_LIST, below (self, 1)); break;
    case OP_APPENDS:     fill (self, SUT_NODE_LIST, pop_mark (self)); break;
    case OP_SETITEM:     fill (self, SUT_NODE_DICT, below (self, 2)); break;
    case OP_SETITEMS:    fill (self, SUT_NODE_DICT, pop_mark (self)); break;
    case OP_ADDITEMS:    fill (self, SUT_NODE_SET, pop_mark (self)); break;
    case OP_BUILD:       build (self); break;
    case OP_PUT:         remember (self, take_decimal (self)); break;
    case OP_BINPUT:      remember (self, take_number (self, 1)); break;
    case OP_LONG_BINPUT: remember (self, take_number (self, 4)); break;
    case OP_MEMOIZE:     remember (self, self->memo->len); break;
    default:             push (self, make_node (self, opcode)); break;
    }
  /* clang-format on */
}

SutNode *
sut_pickle_read (SutArena *arena, SutPickleInput *input, SutJob *job, GError **error)
{
  g_autofree guint8 *buffer = g_malloc (BUFFER_SIZE);
  g_autoptr (GPtrArray) stack = g_ptr_array_new ();
  g_autoptr (GArray) marks = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GPtrArray) memo = g_ptr_array_new ();
  Machine self = {
    .arena = arena,
    .input = input,
    .job = job,
    .buffer = buffer,
    .start = input->offset,
    .stack = stack,
    .marks = marks,
    .memo = memo,
    .none = sut_node_new (arena, SUT_NODE_NONE),
    .empty_tuple = sut_node_new (arena, SUT_NODE_TUPLE),
    .bools = { sut_node_new_bool (arena, FALSE), sut_node_new_bool (arena, TRUE) },
  };
  SutNode *root;

  if (!sut_pickle_survey (input, job, error))
    return NULL;
  input->protocol = 0;
  for (guint8 opcode; (opcode = (guint8) take_number (&self, 1)) != OP_STOP && self.error == NULL;)
    run (&self, opcode);
  root = pop (&self);
  if (self.error == NULL)
    return root;
  g_propagate_error (error, self.error);
  return NULL;
}
