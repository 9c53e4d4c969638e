/* One side of a mapping, folded. A module is a weight with its bias and statistics; a role is one module in
 * all the layers where it has the same shapes. A model of 100,000 keys has a few dozen roles. */
#pragma once

#include "core/analysis/match/sut-folding.h"
#include "core/analysis/match/sut-groups.h"
#include "core/analysis/match/sut-key-list.h"
#include "core/analysis/match/sut-layout.h"
#include "core/analysis/match/sut-lexicon.h"

#define SUT_NO_KEY G_MAXUINT
#define SUT_MAX_MEMBERS 4
/* Further words of a name are not compared. */
#define SUT_MAX_WORDS 32

typedef struct _SutRole SutRole;

/* Of two norms whose names only a separator tells apart, `conv_norm` lies before the block and `conv.norm`
 * within it. */
typedef enum
{
  SUT_TWIN_NONE,
  SUT_TWIN_OUTER,
  SUT_TWIN_INNER,
} SutTwin;

typedef struct
{
  const char *name;             /* with dots */
  guint keys[SUT_N_PARAMETERS]; /* indices into the key list, or SUT_NO_KEY */
  SutStyle style;
  SutNumbers layers;
  guint ordinal; /* among the modules of the same folded name, whatever their shapes */
  SutRole *role;
} SutModule;

struct _SutRole
{
  char *name;         /* folded, with dots */
  GPtrArray *modules; /* of SutModule, by layer */
  guint parameters;   /* a bit for each SutParameter that it has */
  SutSizes shapes[SUT_N_PARAMETERS];

  /* A bundle is a query, a key and a value, or the like, taken together as the counterpart of a fused role.
   * It has the modules and shapes of its first member. Any other role is its own one member. */
  SutRole *members[SUT_MAX_MEMBERS];
  guint n_members;

  /* What sut_roles_describe() makes of it. */
  GArray *words;         /* of SutWord */
  SutMeaning said;       /* by its words */
  SutMeaning implied;    /* by the other names of its layer */
  SutMeaning meaning;    /* what follows from those, its place and its shape */
  SutMeaning guessed;    /* the part of that which is just the likeliest */
  gsize stack_length;    /* of its name up to the last layer's number; 0 outside layers */
  guint place, n_places; /* its turn among the roles that only order tells apart; 0 of 0 if there is none */
  guint number, n_numbered; /* likewise among the names that differ only in a number, whatever their sizes */
  float lateness;        /* of a norm: roughly where in its layer it comes, from 0 to 1; 0 if it is no norm */
  int turn;              /* likewise, but only in order, and 0 unless its name tells */
  gboolean turn_guessed; /* only a number tells, and code bases number such a layer in several ways */
  guint n_contested;     /* the norms of its layer, if another of them claims its turn; otherwise 0 */
  SutTwin twin;
  gboolean
      gate_guessed;    /* only its number makes it the gate or the way up, and code bases number both ways */
  gboolean holds_gate; /* it leads up to twice the width that its feed-forward comes down from */
  gboolean may_count_down;  /* its stack raises the resolution, and some number such stages from the end */
  gboolean direction_known; /* as for its keys */
  SutStyle style;
  gboolean inputs_first; /* the order of its weight's axes */
  gboolean axes_known;
  gboolean shows_heads; /* an axis for the heads gives that order */

  /* What sut_roles_refresh() finds still open. */
  GArray *open; /* indices (guint) into @modules */
  guint open_parameters;
  guint open_hash; /* of their ordinals */

  /* A single is a copy of a role with just one of its modules open. */
  SutRole *whole; /* that role; NULL unless it is a single */
  float rank;     /* from 0 to 1: how late it comes among the singles of its size */
};

typedef struct
{
  const SutKeyList *keys;
  GPtrArray *names;      /* which the modules borrow */
  GPtrArray *roles;      /* of SutRole, bundles last */
  GPtrArray *modules;    /* of SutModule */
  SutModule **module_of; /* for each key; NULL unless it is a tensor */
  guint8 *taken;         /* for each key: it needs no link any more. The matcher sets these. */
} SutRoles;

/* @keys must outlive the result. If @coarse, every number is folded, that of `conv2` too.
 * Returns: (transfer full) */
SutRoles *sut_roles_new (const SutKeyList *keys, gboolean coarse);
void sut_roles_free (SutRoles *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutRoles, sut_roles_free)

/* Brings each role's open modules up to date with @self's taken keys. */
void sut_roles_refresh (SutRoles *self);
/* Whether every member of @role has @parameter free in its module number @index. */
gboolean sut_roles_is_open (const SutRoles *self, const SutRole *role, guint index, SutParameter parameter);

/* Whether the two have their modules under the same layer numbers. */
gboolean sut_role_has_layers_of (const SutRole *self, const SutRole *other);
/* Returns: the length of its name without the last level. */
gsize sut_role_measure_parent (const SutRole *self);
/* Returns: how many elements @parameter has in one layer, in all members together. */
gint64 sut_role_count_elements (const SutRole *self, SutParameter parameter);

static inline SutModule *
sut_role_get_module (const SutRole *self, guint index)
{
  return g_ptr_array_index (self->modules, index);
}

static inline const SutSizes *
sut_role_get_weight (const SutRole *self)
{
  return &self->shapes[SUT_PARAMETER_WEIGHT];
}

static inline gboolean
sut_role_is_matrix (const SutRole *self)
{
  return sut_sizes_count_long_axes (sut_role_get_weight (self)) >= 2;
}

static inline gboolean
sut_role_is_linear_map (const SutRole *self)
{
  return self->style != SUT_STYLE_TABLE && sut_role_is_matrix (self);
}

static inline gboolean
sut_role_has (const SutRole *self, SutParameter parameter)
{
  return (self->parameters & 1U << parameter) != 0;
}

static inline const SutModule *
sut_role_get_open (const SutRole *self, guint index)
{
  return sut_role_get_module (self, g_array_index (self->open, guint, index));
}

static inline SutParameter
sut_role_get_first_open (const SutRole *self)
{
  return g_bit_nth_lsf (self->open_parameters, -1);
}

/* The first key of the first module that is open. */
static inline guint
sut_role_get_open_key (const SutRole *self)
{
  return sut_role_get_open (self, 0)->keys[sut_role_get_first_open (self)];
}

static inline SutTensor *
sut_roles_get_tensor (const SutRoles *self, guint key)
{
  return sut_key_list_get (self->keys, key)->tensor;
}
