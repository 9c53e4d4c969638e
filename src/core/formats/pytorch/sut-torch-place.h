/* Where the keys of the table lie in the pickle. The places form a tree even where the pickle does not: a
 * node that two paths lead to has two. A module has a place for each submodule, although its keys are flat.
 */
#pragma once

#include "core/formats/pytorch/sut-torch-archive.h"

typedef enum
{
  SUT_CONTAINER_MAP,
  SUT_CONTAINER_SEQUENCE,
  SUT_CONTAINER_RECORD, /* an object's arguments or state, by position; their number is fixed */
  SUT_CONTAINER_OBJECT,
  SUT_CONTAINER_MODULE,
  SUT_CONTAINER_SCRIPT_MODULE,
  SUT_CONTAINER_CONFIG, /* OmegaConf's, which wraps each value in an object */
} SutContainerKind;

/* The holders of a module. */
enum
{
  SUT_HOLDER_ATTRIBUTES,
  SUT_HOLDER_PARAMETERS,
  SUT_HOLDER_BUFFERS,
  SUT_HOLDER_MODULES,
  SUT_MAX_HOLDERS,
};

#define SUT_MAX_ROUTE 3

/* A list of children somewhere inside a container. */
typedef struct
{
  SutNode *route[SUT_MAX_ROUTE]; /* from the container's node to the one with the list; each holds the next */
  int route_length;
  gboolean has_keys;
} SutHolder;

typedef struct
{
  SutContainerKind kind;
  int n_holders;
  SutHolder holders[SUT_MAX_HOLDERS];
} SutContainer;

/* The slot of an entry. */
struct _SutPlace
{
  SutPlace *parent;
  SutPlace *first_child, *next;
  const SutContainer *container; /* nullable; a leaf has one if it is an empty container */
  SutNode *node;
  SutNode *key; /* nullable */
  SutLevel level;
  int holder; /* of the parent */
};

static inline gboolean
sut_place_is (const SutPlace *self, SutContainerKind kind)
{
  return self != NULL && self->container != NULL && self->container->kind == kind;
}

/* sut-torch-container.c */

/* Returns: whether @node has children to list, which may be none. */
gboolean sut_container_describe (SutNode *node, SutContainer *container);
const SutNodeList *sut_holder_get_list (const SutHolder *self);
/* A copy of the container's node with @lists, one for each holder, in place of their children. */
SutNode *sut_container_refill (const SutContainer *self, SutArena *arena, const SutNodeList *lists);
/* Returns: the value in one of OmegaConf's wrappers; any other node as it is. */
SutNode *sut_config_unwrap (SutNode *node);

/* sut-torch-walk.c */

/* Makes the places of @archive and the table of its leaves. Returns: (transfer full) */
SutCheckpoint *sut_torch_walk (SutTorchArchive *archive, SutJob *job, GError **error);
