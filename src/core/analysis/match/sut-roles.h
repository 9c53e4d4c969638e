/* One side of a mapping, folded. A module is a weight with its bias and statistics; a role is one module in
 * all the layers where it has the same shapes. A model of 100,000 keys has a few dozen roles. */
#pragma once

#include "core/analysis/match/sut-folding.h"
#include "core/analysis/match/sut-layout.h"
#include "core/analysis/match/sut-lexicon.h"
#include "core/formats/sut-checkpoint.h"

#define SUT_NO_KEY G_MAXUINT
#define SUT_MAX_MEMBERS 3

typedef struct _SutRole SutRole;

typedef struct
{
  guint keys[SUT_N_PARAMETERS]; /* positions in the table, or SUT_NO_KEY */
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
  SutMeaning meaning;    /* what follows from those, its place and its shape */
  gsize stack_length;    /* of its name up to the last layer's number; 0 outside layers */
  guint place, n_places; /* its turn among the roles that only order tells apart; 0 of 0 if there is none */
  guint n_contested;     /* the norms of its layer, if another of them claims its turn; otherwise 0 */
  gboolean
      gate_guessed; /* only its number makes it the gate or the way up, and code bases number both ways */
  gboolean may_count_down; /* its stack raises the resolution, and some number such stages from the end */
  SutStyle style;
  gboolean inputs_first; /* the order of its weight's axes */
  gboolean axes_known;

  /* What sut_roles_refresh() finds still open. */
  GArray *open; /* indices (guint) into @modules */
  guint open_parameters;
  guint open_hash; /* of their ordinals */
};

typedef struct
{
  SutCheckpoint *table;
  GPtrArray *roles;      /* of SutRole, bundles last */
  GPtrArray *modules;    /* of SutModule */
  SutModule **module_of; /* for each entry; NULL unless it is a tensor */
  guint8 *taken;         /* for each entry: it needs no link any more. The matcher sets these. */
} SutRoles;

/* @table must outlive the result. If @coarse, every number is folded, that of `conv2` too.
 * Returns: (transfer full) */
SutRoles *sut_roles_new (SutCheckpoint *table, gboolean coarse);
void sut_roles_free (SutRoles *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutRoles, sut_roles_free)

/* Brings each role's open modules up to date with @self's taken keys. */
void sut_roles_refresh (SutRoles *self);
/* Whether every member of @role has @parameter free in its module number @index. */
gboolean sut_roles_is_open (const SutRoles *self, const SutRole *role, guint index, SutParameter parameter);

static inline SutModule *
sut_role_get_module (const SutRole *self, guint index)
{
  return g_ptr_array_index (self->modules, index);
}

/* For sut_roles_new(): fills in what the names and shapes of @roles (of SutRole) say. */
void sut_roles_describe (GPtrArray *roles);
