#include "config.h"

#include "core/analysis/match/sut-conventions.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* Without a configuration: the head sizes of models below and from this width. */
#define WIDE_MODEL 3072
#define WIDE_FUSED_MODEL 2048
#define NARROW_HEAD 64
#define WIDE_HEAD 128

static gint64
get_count (const SutJson *config, const char *name, const char *other_name)
{
  gint64 value = 0;

  if (!sut_json_int (sut_json_member (config, name), &value))
    sut_json_int (sut_json_member (config, other_name), &value);
  return value;
}

static gint64
read_head_size (SutModel *model, const char *file_name)
{
  SutSideFile *file = sut_model_get_side_file (model, file_name);
  g_autoptr (SutJsonDoc) doc = file ? sut_side_file_read_json (file, NULL) : NULL;
  const SutJson *config = doc ? sut_json_doc_get_root (doc) : NULL;
  gint64 size, heads;

  if (sut_json_member (config, "text_config"))
    config = sut_json_member (config, "text_config");
  size = get_count (config, "head_dim", "head_size");
  heads = get_count (config, "num_attention_heads", "n_heads");
  heads = heads > 0 ? heads : get_count (config, "n_head", "num_heads");
  return size > 0 || heads <= 0 ? size : get_count (config, "hidden_size", "dim") / heads;
}

static gint64
get_metadata_count (SutCheckpoint *table, const char *name)
{
  const SutEntry *entry = sut_checkpoint_lookup_metadata (table, name);

  return entry && entry->value->kind == SUT_VALUE_INT ? entry->value->integer : 0;
}

/* Returns: whether @table is GGUF of the kind that keeps Meta's order of rows. */
static gboolean
read_gguf (SutConventions *self, SutCheckpoint *table)
{
  gint64 heads = get_metadata_count (table, "llama.attention.head_count");

  if (heads > 0 && self->head_size <= 0)
    self->head_size = get_metadata_count (table, "llama.attention.key_length");
  if (heads > 0 && self->head_size <= 0)
    self->head_size = get_metadata_count (table, "llama.embedding_length") / heads;
  return heads > 0;
}

static void
read_side (SutConventions *self, SutModel *model, const SutRoles *side)
{
  if (self->head_size <= 0)
    self->head_size = read_head_size (model, "config.json");
  if (self->head_size <= 0)
    self->head_size = read_head_size (model, "params.json");
  for (guint i = 0; i < side->roles->len; i++)
    {
      const SutRole *role = side->roles->pdata[i];

      self->reads_images |= (role->meaning & SUT_PATCH) != 0;
      if (role->meaning & (SUT_VISION | SUT_AUDIO))
        continue;
      self->has_positions |= role->meaning & (SUT_POSITION | SUT_RELATIVE) && !(role->said & SUT_FREQUENCIES);
      self->is_latent |= (role->meaning & (SUT_NORM | SUT_QKV)) == (SUT_NORM | SUT_KEY | SUT_VALUE);
      self->looks_rotary |= role->said & SUT_FREQUENCIES
                            || (role->meaning & SUT_NORM && !sut_role_has (role, SUT_PARAMETER_BIAS));
    }
}

/* There is one frequency for each pair of a head's rows. */
static void
read_frequencies (SutConventions *self, const SutRoles *side)
{
  for (guint i = 0; i < side->roles->len && self->head_size <= 0; i++)
    {
      const SutRole *role = side->roles->pdata[i];
      const SutSizes *shape = sut_role_get_weight (role);

      if (role->said & SUT_FREQUENCIES && shape->rank == 1 && shape->size[0] < G_MAXINT)
        self->head_size = 2 * shape->size[0];
    }
}

void
sut_conventions_init (SutConventions *self, SutModel *source, const SutRoles *sources,
                      SutModel *template_model, const SutRoles *targets)
{
  *self = (SutConventions){ 0 };
  read_side (self, template_model, targets);
  read_side (self, source, sources);
  self->pairs_rows[0] = read_gguf (self, sources->keys->table);
  self->pairs_rows[1] = read_gguf (self, targets->keys->table);
  read_frequencies (self, sources);
  read_frequencies (self, targets);
}

void
sut_conventions_learn (SutConventions *self, const SutRole *source, const SutRole *target)
{
  SutFit fit;

  if (sut_role_is_linear_map (source) && sut_role_is_linear_map (target)
      && sut_fit_find (source, target, SUT_PARAMETER_WEIGHT, &fit) && fit.forced
      && MIN (source->shapes[SUT_PARAMETER_WEIGHT].rank, fit.layout.shape.rank) == 2)
    self->turns[source->style][target->style][source->stack_length > 0][fit.turned]++;
}

/* Whether @fit goes against what `kernel` and `weight` say, with no more matrices behind it than against it
 * in the rest of the model. */
static gboolean
is_outvoted (const SutConventions *self, const SutRole *source, const SutRole *target, const SutFit *fit)
{
  const guint *near = self->turns[source->style][target->style][source->stack_length > 0];
  const guint *far = self->turns[source->style][target->style][source->stack_length == 0];
  gboolean usual = (source->style == SUT_STYLE_KERNEL) != (target->style == SUT_STYLE_KERNEL);

  return fit->turned != usual && far[usual] > 0 && far[usual] >= near[!usual];
}

/* The shapes allow a turn and its absence. The oblong matrices that were paired have the last word. */
static const char *
settle_turn (const SutConventions *self, const SutRole *source, const SutRole *target, SutFit *fit)
{
  const guint *seen = self->turns[source->style][target->style][source->stack_length > 0];
  gboolean known = source->axes_known && target->axes_known;
  gboolean sure = known || (source->style == target->style && !fit->turned);
  SutFit other;

  if (seen[!fit->turned] > 0)
    {
      sure = !known && seen[fit->turned] == 0;
      if (seen[!fit->turned] > seen[fit->turned]
          && sut_fit_find_turned (source, target, SUT_PARAMETER_WEIGHT, !fit->turned, &other))
        *fit = other;
    }
  else if (seen[fit->turned] > 0)
    sure = TRUE;
  sure = sure && !is_outvoted (self, source, target, fit);
  return sure ? NULL : _ ("The matrix is square, and nothing shows whether it must be transposed.");
}

/* Between two sides that call their weights alike, a transpose that others do not need is a sign of a wrong
 * pair. */
static gboolean
turns_alone (const SutConventions *self, const SutRole *source, const SutRole *target, const SutFit *fit)
{
  return fit->turned && source->style == target->style && source->stack_length > 0
         && source->shapes[SUT_PARAMETER_WEIGHT].rank == 2
         && self->turns[source->style][target->style][TRUE][FALSE] > 0;
}

/* Returns: (transfer full): the role's name within its layer; without its last level if @parent. */
static char *
dup_local_name (const SutRole *role, gboolean parent)
{
  const char *start = role->name + role->stack_length, *dot = strrchr (start, '.');

  return parent ? g_strndup (start, dot ? (gsize) (dot - start) : 0) : g_strdup (start);
}

/* Code that names its attention alike is taken to order its rows alike. */
static gboolean
is_named_alike (const SutRole *source, const SutRole *target, gboolean is_fused)
{
  g_autofree char *from = dup_local_name (source, is_fused);
  g_autofree char *to = dup_local_name (target, is_fused);

  return source->stack_length > 0 ? g_str_equal (from, to)
                                  : g_str_has_suffix (from, to) || g_str_has_suffix (to, from);
}

/* PyTorch's own attention, with its `in_proj`, cannot rotate. Where a model of sequences has that name and no
 * table of positions, its attention may be a rewritten one, whatever its norms and the names around it. */
static gboolean
keeps_rows (const SutConventions *self, const SutRole *source, const SutRole *target, gboolean is_fused)
{
  if (is_fused && (source->said | target->said) & SUT_IN && !self->reads_images)
    return FALSE;
  return !self->looks_rotary || is_named_alike (source, target, is_fused);
}

/* The reordering works on rows, so it comes before a transpose or after, wherever the outputs are rows. */
static gboolean
add_reordering (const SutRole *source, SutParameter parameter, gint64 head_size, gboolean back, SutFit *fit)
{
  gboolean is_weight = parameter == SUT_PARAMETER_WEIGHT;
  SutLayout layout;

  if (is_weight && source->inputs_first)
    return fit->turned && sut_layout_reorder_heads (&fit->layout, head_size, back);
  sut_layout_init (&layout, &source->shapes[parameter]);
  if (!sut_layout_reorder_heads (&layout, head_size, back)
      || !sut_layout_fit (&layout, &fit->layout.shape, fit->turned ? SUT_TURN_TO_KERNEL : SUT_TURN_NONE))
    return FALSE;
  fit->layout = layout;
  return TRUE;
}

static const char *
settle_rotary (const SutConventions *self, const SutRole *source, const SutRole *target,
               SutParameter parameter, SutFit *fit)
{
  const SutSizes *weight = sut_role_get_weight (source);
  const char *unclear =
      _ ("Code bases order the rows of rotary queries and keys in two ways; check this one.");
  gint64 guess = weight->size[!source->inputs_first] >= WIDE_MODEL ? WIDE_HEAD : NARROW_HEAD;
  gboolean from_pairs = self->pairs_rows[0] || source->meaning & SUT_PAIRED;
  gboolean to_pairs = self->pairs_rows[1] || target->meaning & SUT_PAIRED;

  if (from_pairs == to_pairs)
    return from_pairs || keeps_rows (self, source, target, fit->axis >= 0) ? NULL : unclear;
  if (fit->axis >= 0 || self->is_latent
      || !add_reordering (source, parameter, self->head_size > 0 ? self->head_size : guess, to_pairs, fit))
    return unclear;
  return self->head_size > 0 ? NULL
                             : _ ("The rows need the rotary reordering, but the number of heads is a guess.");
}

/* Returns: FALSE if the parts are not all as wide as the model, or not whole heads. */
static gboolean
add_interleaving (const SutRole *source, const SutRole *target, SutParameter parameter, gint64 head_size,
                  SutFit *fit)
{
  gboolean back = (target->meaning & SUT_INTERLEAVED) != 0;
  const SutRole *fused = back ? target : source;
  const SutSizes *weight = sut_role_get_weight (fused);
  gint64 width = weight->size[!fused->inputs_first];

  if (weight->rank != 2 || weight->size[fused->inputs_first] / 3 != width || width % head_size != 0)
    return FALSE;
  if (source->n_members == 1)
    return sut_layout_gather_heads (&fit->layout, parameter == SUT_PARAMETER_WEIGHT && target->inputs_first,
                                    head_size, back);
  fit->groups = width / head_size;
  return TRUE;
}

/* With as many keys as queries, a `query_key_value` is nearly always fused head by head. With one key for
 * all, both orders are the same. In between, code bases do it both ways. */
static const char *
settle_interleaving (const SutConventions *self, const SutRole *source, const SutRole *target,
                     SutParameter parameter, SutFit *fit)
{
  gint64 width = sut_role_get_weight (source)->size[!source->inputs_first];
  gint64 guess = width >= WIDE_FUSED_MODEL && width % WIDE_HEAD == 0 ? WIDE_HEAD : NARROW_HEAD;

  if (!add_interleaving (source, target, parameter, self->head_size > 0 ? self->head_size : guess, fit))
    return _ ("The fused tensor may hold its parts head by head, rather than one after another.");
  return self->head_size > 0
             ? _ ("The fused tensor is taken to hold its parts head by head, as most of this name do.")
             : _ ("The fused tensor is taken to hold its parts head by head, and the number of heads is a "
                  "guess.");
}

/* Both sides fuse a gate with the way up, under different names that do not both give the order. */
static gboolean
may_swap_halves (const SutRole *source, const SutRole *target)
{
  return source->n_members + target->n_members == 2 && source->holds_gate && target->holds_gate
         && !(source->said & target->said & SUT_GATE)
         && g_strcmp0 (strrchr (source->name, '.'), strrchr (target->name, '.')) != 0;
}

const char *
sut_conventions_settle (const SutConventions *self, const SutRole *source, const SutRole *target,
                        SutParameter parameter, SutFit *fit)
{
  SutMeaning both = source->meaning & target->meaning;
  const char *doubt = NULL, *rotary_doubt = NULL;

  sut_fit_find (source, target, parameter, fit);
  if (parameter == SUT_PARAMETER_WEIGHT && !fit->forced)
    doubt = settle_turn (self, source, target, fit);
  else if (parameter == SUT_PARAMETER_WEIGHT
           && (sut_fit_is_odd (fit, source, target) || turns_alone (self, source, target, fit)))
    doubt = _ ("The shapes fit only in an order of axes that the other weights do not have.");
  if (sut_fit_regroups (fit, source, target, parameter))
    doubt = _ ("Axes must be joined or divided, and their order is not known.");
  if (may_swap_halves (source, target))
    doubt = _ ("The sizes add up, but the name of the fused tensor does not give the order of its parts.");
  if ((source->meaning ^ target->meaning) & SUT_INTERLEAVED)
    doubt = settle_interleaving (self, source, target, parameter, fit);
  if (!self->has_positions && both & (SUT_QUERY | SUT_KEY) && !(both & SUT_CROSS)
      && (!(both & (SUT_VISION | SUT_AUDIO)) || (source->meaning | target->meaning) & SUT_PAIRED))
    rotary_doubt = settle_rotary (self, source, target, parameter, fit);
  return doubt ? doubt : rotary_doubt;
}
