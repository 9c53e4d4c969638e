/* A Python pickle as an inert graph. A global is a pair of names and a call is a node: nothing is imported
 * or run. Nodes may be shared and may form cycles. They live in an arena and do not change once the pickle
 * has been read; an edit makes new nodes, which may point at old ones. */
#pragma once

#include "core/io/sut-output.h"
#include "core/tensor/sut-tensor.h"

typedef struct _SutArena SutArena;
typedef struct _SutNode SutNode;

typedef enum
{
  SUT_NODE_NONE,
  SUT_NODE_BOOL,
  SUT_NODE_INT,
  SUT_NODE_FLOAT,

  /* These have text. */
  SUT_NODE_BIG_INT, /* little-endian two's complement */
  SUT_NODE_STRING,
  SUT_NODE_OLD_STRING, /* Python 2's str, which is text or bytes */
  SUT_NODE_BYTES,
  SUT_NODE_BYTEARRAY,

  /* These have items. */
  SUT_NODE_TUPLE,
  SUT_NODE_LIST,
  SUT_NODE_DICT, /* keys and values in turn */
  SUT_NODE_SET,
  SUT_NODE_FROZENSET,

  /* These are calls. */
  SUT_NODE_REDUCE,
  SUT_NODE_NEWOBJ,
  SUT_NODE_NEWOBJ_EX, /* its arguments are a tuple and a dict */

  SUT_NODE_GLOBAL,
  SUT_NODE_PERSISTENT,
} SutNodeKind;

typedef struct
{
  SutNode **nodes;
  guint length;
} SutNodeList;

/* What is added to an object after the call that made it. */
typedef struct
{
  SutNodeList items;
  SutNodeList pairs; /* keys and values in turn */
  SutNode *state;    /* nullable */
} SutNodeParts;

/* Text that is not in memory: a range of a source, or the elements of a tensor. */
typedef struct
{
  SutSource *source;
  gint64 offset;
  SutTensor *tensor; /* in a string, each byte is one code point, and the node's length is unset */
} SutFarText;

struct _SutNode
{
  SutNodeKind kind;
  union
  {
    gint64 integer;
    double real;
    SutNodeList items;
    struct
    {
      const char *text; /* followed by a NUL; NULL if it is far */
      gint64 length;
      SutFarText *far;
    };
    struct
    {
      SutNode *callable;
      SutNode *args;       /* a tuple */
      SutNodeParts *parts; /* nullable */
    };
    struct
    {
      const char *module;
      const char *name;
    };
    struct
    {
      SutNode *id;
      gpointer resolved; /* what the reader of the archive made of the id */
    };
  };
};

SutArena *sut_arena_new (void);
void sut_arena_free (SutArena *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutArena, sut_arena_free)
/* Returns: (transfer none): zeroed memory that lasts as long as the arena. */
gpointer sut_arena_alloc (SutArena *self, gsize size);
/* Returns: (transfer none): a copy of @text (@length bytes, or -1), followed by a NUL. */
char *sut_arena_copy (SutArena *self, const char *text, gssize length);
/* Has @destroy called on @data when the arena is freed. Returns: (transfer none): @data */
gpointer sut_arena_keep (SutArena *self, gpointer data, GDestroyNotify destroy);

/* Each constructor returns a node of @arena. */
SutNode *sut_node_new (SutArena *arena, SutNodeKind kind);
SutNode *sut_node_new_bool (SutArena *arena, gboolean value);
SutNode *sut_node_new_int (SutArena *arena, gint64 value);
SutNode *sut_node_new_text (SutArena *arena, SutNodeKind kind, const char *text, gssize length);
SutNode *sut_node_new_string (SutArena *arena, const char *text);
SutNode *sut_node_new_items (SutArena *arena, SutNodeKind kind, SutNode *const *items, guint count);
SutNode *sut_node_new_int_tuple (SutArena *arena, const gint64 *values, int count);
/* The same names give the same node, so that they are written once. */
SutNode *sut_node_new_global (SutArena *arena, const char *module, const char *name);
SutNode *sut_node_new_call (SutArena *arena, const char *module, const char *name, SutNode *args);
/* A copy that shares its children, and whose lists and parts may be changed. */
SutNode *sut_node_copy (SutArena *arena, const SutNode *node);

#define SUT_TUPLE(arena, ...)                                                                                \
  sut_node_new_items (arena, SUT_NODE_TUPLE, (SutNode *[]){ __VA_ARGS__ },                                   \
                      sizeof ((SutNode *[]){ __VA_ARGS__ }) / sizeof (SutNode *))

/* Only for a list that has been empty or is a copy, and has grown by nothing else. */
void sut_node_list_add (SutArena *arena, SutNodeList *list, SutNode *node);
/* The parts of the call @node, which are made if it has none. */
SutNodeParts *sut_node_ensure_parts (SutArena *arena, SutNode *node);

/* The getters accept NULL and nodes of any kind, so that they can be chained over unchecked input. */

static inline gboolean
sut_node_is (const SutNode *self, SutNodeKind kind)
{
  return self != NULL && self->kind == kind;
}

gboolean sut_node_has_text (const SutNode *self);
gboolean sut_node_has_items (const SutNode *self);
gboolean sut_node_is_call (const SutNode *self);
/* Whether it is a call of the global @module.@name. */
gboolean sut_node_calls (const SutNode *self, const char *module, const char *name);
/* Returns: (nullable): the text of a string without a NUL in it. */
const char *sut_node_get_string (const SutNode *self);
gboolean sut_node_get_int (const SutNode *self, gint64 *value);
/* Reads a tuple or list of up to SUT_MAX_RANK integers, none negative. Returns: how many, or -1. */
int sut_node_get_sizes (const SutNode *self, gint64 *sizes);
/* These return: (nullable) */
SutNode *sut_node_get_item (const SutNode *self, guint index);
SutNode *sut_node_get_arg (const SutNode *self, guint index);
SutNode *sut_node_get_state (const SutNode *self);
/* The keys and values of a dict, an OrderedDict or any other object that was given some. */
const SutNodeList *sut_node_get_pairs (const SutNode *self);
SutNode *sut_node_lookup (const SutNode *self, const char *key);

/* The places where a node holds others, in the order that they are pickled. */
guint sut_node_count_children (const SutNode *self);
/* Returns: where the child is held; what is there may be NULL. */
SutNode **sut_node_get_child (SutNode *self, guint index);

/* Returns: (transfer container): the persistent nodes that @root leads to, in the order that they are
 * pickled. @substitutes: (nullable): nodes that stand in for others wherever those are held. */
GPtrArray *sut_node_find_persistent (SutNode *root, GHashTable *substitutes);

/* sut-pickle-read.c */

/* Says what a persistent id stands for. Returns: a node, or NULL with @error set. */
typedef SutNode *(*SutResolveFunc) (SutNode *id, gpointer data, GError **error);

typedef struct
{
  SutSource *source; /* must outlive the nodes */
  gint64 offset;     /* where the pickle starts; afterwards, where it ended */
  int protocol;      /* set by reading */
  SutResolveFunc resolve;
  gpointer data;
} SutPickleInput;

/* Returns: (transfer none): the root. */
SutNode *sut_pickle_read (SutArena *arena, SutPickleInput *input, SutJob *job, GError **error);

/* sut-pickle-write.c */

typedef struct _SutPickleOutput SutPickleOutput;

/* Pickles @root with the opcodes that torch's `weights_only` loader knows, wherever one of them will do.
 * @protocol is the one to declare, or 0 for the lowest that fits. Returns: (transfer full) */
SutPickleOutput *sut_pickle_output_new (SutNode *root, GHashTable *substitutes, int protocol, GError **error);
void sut_pickle_output_free (SutPickleOutput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutPickleOutput, sut_pickle_output_free)
gint64 sut_pickle_output_get_size (SutPickleOutput *self);
/* Appends the pickle, adds it to the running @crc, and advances @job by the bytes of far text. */
gboolean sut_pickle_output_write (SutPickleOutput *self, SutSink *sink, guint32 *crc, SutJob *job,
                                  GError **error);

/* sut-pickle-text.c */

/* Returns: (transfer full): the node much as Python would print it, cut short if it is long. */
char *sut_node_to_text (const SutNode *self);
/* Returns: (transfer full) (nullable): a big integer in decimal, unless it has thousands of digits. */
char *sut_node_big_int_to_text (const SutNode *self);
/* Returns: (nullable): NULL unless @text is a decimal integer. */
SutNode *sut_node_new_decimal (SutArena *arena, const char *text);
/* An integer from its little-endian two's complement. */
SutNode *sut_node_new_long (SutArena *arena, const guint8 *bytes, gsize length);
