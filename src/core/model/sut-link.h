/* A link is what fills one key of a template: tensors of the source, and the route that they take. */
#pragma once

#include "core/formats/sut-checkpoint.h"

#define SUT_NO_AXIS (-1)

typedef enum
{
  SUT_LAYERS_NONE,
  SUT_LAYERS_UNSTACK, /* each source holds all layers, and one is taken */
  SUT_LAYERS_STACK,   /* the sources are those of every layer in turn */
} SutLayering;

/* In this order: unstack, the operations on each source, join, split, stack. */
typedef struct
{
  const char *operations; /* words of sut-operation.h with a space between them; perhaps empty */
  int axis;               /* along which sources are joined or a part is split off; else SUT_NO_AXIS */
  gint64 groups;          /* above 1: the fused tensor has so many runs, each with its share of every part */
  gboolean is_part;
  gint64 start, length; /* of that part */
  SutLayering layering;
  int layer_axis;
  gint64 layer; /* the layer to take, or how many are stacked */
} SutRoute;

#define SUT_ROUTE_DIRECT ((SutRoute){ .operations = "", .axis = SUT_NO_AXIS })

/* Immutable. */
typedef struct
{
  SutTensor *tensor; /* the source's own, or a view of the sources */
  SutRoute route;    /* without the operations that changed nothing */
  char *identity;    /* the same for links that make the same view; NULL for the source's own tensor */
  guint n_sources;
  guint sources[]; /* positions in the source's table */
} SutLink;

/* Reads nothing. Fails if the sources cannot take @route. Returns: (transfer full) */
SutLink *sut_link_new (SutCheckpoint *source, const guint *sources, guint n_sources, const SutRoute *route,
                       GError **error);
/* One tensor as it is. Returns: (transfer full) */
SutLink *sut_link_new_direct (SutCheckpoint *source, guint position);
SutLink *sut_link_ref (SutLink *self);
void sut_link_unref (SutLink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLink, sut_link_unref)

/* Whether both give the same tensor, perhaps through different keys that are tied. */
gboolean sut_link_equal (const SutLink *self, const SutLink *other);
/* Whether values change places on the way; and whether they are converted. */
gboolean sut_link_is_transformed (const SutLink *self);
gboolean sut_link_is_cast (const SutLink *self);
/* Whether it takes only a part or a layer of its source. */
gboolean sut_link_is_piece (const SutLink *self);
/* Whether it leaves a square matrix as it is, which would fit transposed too. */
gboolean sut_link_is_copied_square (const SutLink *self);

/* Returns: (transfer full): such as "transpose split=0,768:1536"; empty for a direct route. */
char *sut_route_to_text (const SutRoute *self);
/* Reads that back. @operations gets the words that @self points to. */
gboolean sut_route_parse (SutRoute *self, const char *text, GString *operations, GError **error);
