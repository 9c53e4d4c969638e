/* A template may list one tensor under several keys without saying that they are tied: a token table for the
 * encoder, the decoder and the head, or a head's bias twice. */
#include "config.h"

#include "core/analysis/match/sut-matcher-private.h"

#include <glib/gi18n-lib.h>

/* No real model has more tables and heads; this keeps the search below from growing with the square. */
#define MAX_CANDIDATES 64

typedef struct
{
  guint target;
  guint source;
  SutSuggestion *suggestion; /* nullable: the link was made before */
} Filled;

/* Returns: SUT_TOKEN or SUT_HEAD if the key is of a kind that models share, else 0. */
static SutMeaning
get_kind (const SutRoles *side, guint key)
{
  const SutModule *module = side->module_of[key];

  if (!module || module->role->stack_length > 0 || module->role->meaning & SUT_NORM)
    return 0;
  return module->role->meaning & (SUT_TOKEN | SUT_HEAD);
}

static gboolean
is_bias (const SutRoles *side, guint key)
{
  return side->module_of[key]->keys[SUT_PARAMETER_BIAS] == key;
}

static GArray *
list_filled (SutMapping *mapping, const SutRoles *sources, const SutRoles *targets,
             const GPtrArray *suggestions)
{
  GArray *filled = g_array_new (FALSE, FALSE, sizeof (Filled));

  for (guint i = 0; i < suggestions->len; i++)
    {
      SutSuggestion *suggestion = suggestions->pdata[i];
      Filled one = { g_array_index (suggestion->targets, guint, 0),
                     g_array_index (suggestion->sources, guint, 0), suggestion };

      if (suggestion->axis == SUT_NO_AXIS && suggestion->layering == SUT_LAYERS_NONE
          && get_kind (targets, one.target))
        g_array_append_val (filled, one);
    }
  for (guint i = 0; i < targets->keys->table->entries->len; i++)
    {
      const SutLink *link = sut_links_get (mapping->links, i);

      if (mapping->targets[i].status == SUT_KEY_LINKED && get_kind (targets, i)
          && link->tensor == sut_roles_get_tensor (sources, link->sources[0]))
        g_array_append_vals (filled, &(Filled){ i, link->sources[0], NULL }, 1);
    }
  return g_array_set_size (filled, MIN (filled->len, MAX_CANDIDATES));
}

/* A table or a head's matrix can come from a table, and a bias from a head that it lies in or around. */
static gboolean
can_share (const SutRoles *targets, guint open, guint filled)
{
  const char *name = targets->module_of[open]->role->name, *other = targets->module_of[filled]->role->name;

  if (!sut_tensor_same_shape (sut_roles_get_tensor (targets, open), sut_roles_get_tensor (targets, filled))
      || is_bias (targets, open) != is_bias (targets, filled))
    return FALSE;
  if (is_bias (targets, open))
    return g_str_has_prefix (name, other) || g_str_has_prefix (other, name);
  return get_kind (targets, filled) == SUT_TOKEN;
}

/* An encoder's table may be just as large as the decoder's, and yet another one. */
static gboolean
is_other_tower (const SutRole *source, const SutRole *target)
{
  SutMeaning towers = SUT_ENCODER | SUT_DECODER;

  return source->meaning & towers && target->meaning & towers
         && !(source->meaning & target->meaning & towers);
}

static gboolean
config_ties_head (SutModel *model)
{
  SutSideFile *file = sut_model_get_side_file (model, "config.json");
  g_autoptr (SutJsonDoc) doc = file ? sut_side_file_read_json (file, NULL) : NULL;

  return doc && sut_json_bool (sut_json_member (sut_json_doc_get_root (doc), "tie_word_embeddings"), FALSE);
}

static void
share (const Filled *filled, guint target, gboolean sure, GPtrArray *suggestions)
{
  SutSuggestion *suggestion = filled->suggestion;

  if (suggestion && (sure || !suggestion->sure))
    {
      g_array_append_val (suggestion->targets, target);
      return;
    }
  suggestion = sut_suggestion_new ();
  g_array_append_val (suggestion->sources, filled->source);
  g_array_append_val (suggestion->targets, target);
  if (filled->suggestion)
    {
      g_strfreev (suggestion->operations);
      suggestion->operations = g_strdupv (filled->suggestion->operations);
    }
  suggestion->sure = sure;
  suggestion->reason = sure ? _ ("The model has this tensor once, and the template under several keys.")
                            : _ ("The model has no tensor of its own for this key, so it may be tied.");
  g_ptr_array_add (suggestions, suggestion);
}

/* Returns: the one bias of a head that is still open, or SUT_NO_KEY if there is none or several. */
static guint
find_open_head_bias (const SutRoles *side)
{
  guint found = SUT_NO_KEY;

  for (guint i = 0; i < side->keys->table->entries->len; i++)
    if (!side->taken[i] && get_kind (side, i) & SUT_HEAD && is_bias (side, i))
      {
        if (found != SUT_NO_KEY)
          return SUT_NO_KEY;
        found = i;
      }
  return found;
}

static gboolean
is_lone_bias (const SutRoles *side, guint key)
{
  return side->module_of[key]->keys[SUT_PARAMETER_WEIGHT] == SUT_NO_KEY;
}

/* Modules pair by their weights, and a file may leave out that of a head because it is the token table. */
static void
match_lone_bias (const SutRoles *sources, const SutRoles *targets, GPtrArray *suggestions)
{
  guint source = find_open_head_bias (sources), target = find_open_head_bias (targets);
  SutSuggestion *suggestion;

  if (source == SUT_NO_KEY || target == SUT_NO_KEY
      || is_lone_bias (sources, source) == is_lone_bias (targets, target)
      || !sut_tensor_same_shape (sut_roles_get_tensor (sources, source),
                                 sut_roles_get_tensor (targets, target)))
    return;
  suggestion = sut_suggestion_new ();
  g_array_append_val (suggestion->sources, source);
  g_array_append_val (suggestion->targets, target);
  suggestion->sure = TRUE;
  suggestion->reason = _ ("The names mean the same, and the shapes fit.");
  g_ptr_array_add (suggestions, suggestion);
  sources->taken[source] = targets->taken[target] = TRUE;
}

void
sut_match_shared (SutMapping *mapping, const SutRoles *sources, const SutRoles *targets,
                  GPtrArray *suggestions)
{
  g_autoptr (GArray) filled = NULL;
  gboolean head_is_tied = config_ties_head (sut_links_get_template (mapping->links));

  match_lone_bias (sources, targets, suggestions);
  filled = list_filled (mapping, sources, targets, suggestions);
  for (guint i = 0; i < targets->keys->table->entries->len; i++)
    {
      const Filled *found = NULL;
      gboolean sure = TRUE;

      if (targets->taken[i] || !get_kind (targets, i))
        continue;
      for (guint j = 0; j < filled->len; j++)
        {
          const Filled *one = &g_array_index (filled, Filled, j);

          if (!can_share (targets, i, one->target))
            continue;
          sure &=
              !found
              || sut_roles_get_tensor (sources, found->source) == sut_roles_get_tensor (sources, one->source);
          sure &= !is_other_tower (sources->module_of[one->source]->role, targets->module_of[i]->role);
          found = found ? found : one;
        }
      if (!found)
        continue;
      if (get_kind (targets, i) == SUT_HEAD && !is_bias (targets, i) && !head_is_tied)
        sure = FALSE;
      share (found, i,
             sure || sut_roles_get_tensor (targets, i) == sut_roles_get_tensor (targets, found->target),
             suggestions);
    }
}
