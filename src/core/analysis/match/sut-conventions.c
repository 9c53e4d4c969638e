#include "config.h"

#include "core/analysis/match/sut-conventions.h"

#include "core/analysis/match/sut-convolutions.h"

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
get_head_size (const SutJson *config)
{
  gint64 size = get_count (config, "head_dim", "head_size");
  gint64 heads = get_count (config, "num_attention_heads", "n_heads");

  heads = heads > 0 ? heads : get_count (config, "n_head", "num_heads");
  return size > 0 || heads <= 0 ? size : get_count (config, "hidden_size", "dim") / heads;
}

static gboolean
has_rotary_setting (const SutJson *config)
{
  for (guint i = 0; config && sut_json_is (config, SUT_JSON_OBJECT) && i < config->length; i++)
    {
      const SutJson *setting = &config->children[i];

      if ((g_str_has_prefix (setting->key, "rope") || strstr (setting->key, "rotary"))
          && !sut_json_is (setting, SUT_JSON_NULL) && sut_json_bool (setting, TRUE))
        return TRUE;
    }
  return FALSE;
}

static void
read_config (SutConventions *self, SutModel *model, const char *file_name)
{
  SutSideFile *file = sut_model_get_side_file (model, file_name);
  g_autoptr (SutJsonDoc) doc = file ? sut_side_file_read_json (file, NULL) : NULL;
  const SutJson *config = doc ? sut_json_doc_get_root (doc) : NULL;

  if (sut_json_member (config, "text_config"))
    config = sut_json_member (config, "text_config");
  if (self->head_size <= 0)
    self->head_size = get_head_size (config);
  self->looks_rotary |= has_rotary_setting (config);
}

static gint64
get_metadata_count (SutCheckpoint *table, const char *architecture, const char *name)
{
  g_autofree char *key = g_strjoin (".", architecture, name, NULL);
  const SutEntry *entry = sut_checkpoint_lookup_metadata (table, key);

  return entry && entry->value->kind == SUT_VALUE_INT ? entry->value->integer : 0;
}

/* Returns: whether @table is GGUF of the kind that keeps Meta's order of rows. */
static gboolean
read_gguf (SutConventions *self, SutCheckpoint *table)
{
  const SutEntry *entry = sut_checkpoint_lookup_metadata (table, "general.architecture");
  const char *architecture = entry && entry->value->kind == SUT_VALUE_STRING ? entry->value->text : "";
  gint64 heads = get_metadata_count (table, architecture, "attention.head_count");

  if (heads > 0 && self->head_size <= 0)
    self->head_size = get_metadata_count (table, architecture, "attention.key_length");
  if (heads > 0 && self->head_size <= 0)
    self->head_size = get_metadata_count (table, architecture, "embedding_length") / heads;
  return heads > 0 && g_str_equal (architecture, "llama");
}

/* The converters to GGUF mostly treat a model as a Llama if its layers are a Llama's. */
static void
read_ggml_names (SutConventions *self, const SutRoles *side, int index)
{
  static const char start[] = { 'b', 'l', 'k', '.', SUT_LAYER_MARK, '\0' };
  guint n_norms = 0;
  SutMeaning all = 0;
  gboolean is_plain = TRUE;

  for (guint i = 0; i < side->roles->len; i++)
    {
      const SutRole *role = side->roles->pdata[i];

      if (role->n_members > 1 || !g_str_has_prefix (role->name, start))
        continue;
      all |= role->meaning;
      self->is_recurrent |= strstr (role->name, ".ssm_") || strstr (role->name, ".time_mix_");
      n_norms += !sut_role_is_matrix (role);
      is_plain &= !sut_role_has (role, SUT_PARAMETER_BIAS) && !(role->meaning & SUT_FUSED);
    }
  self->is_ggml[index] = all != 0;
  self->may_pair_rows[index] = is_plain && n_norms == 2 && all & SUT_GATE;
}

static gboolean
is_table (const SutRole *role)
{
  if (role->meaning & SUT_TOKEN)
    return sut_role_get_weight (role)->rank == 2 && sut_role_is_matrix (role)
           && !sut_role_has (role, SUT_PARAMETER_BIAS);
  return role->meaning & (SUT_POSITION | SUT_RELATIVE) && !(role->said & SUT_FREQUENCIES);
}

static void
read_side (SutConventions *self, SutModel *model, const SutRoles *side)
{
  read_config (self, model, "config.json");
  read_config (self, model, SUT_META_CONFIG_NAME);
  for (guint i = 0; i < side->roles->len; i++)
    {
      const SutRole *role = side->roles->pdata[i];

      self->reads_images |=
          role->meaning & SUT_PATCH
          || (role->stack_length == 0 && sut_sizes_count_long_axes (sut_role_get_weight (role)) == 4);
      self->reads_tokens |= role->meaning & SUT_TOKEN && is_table (role);
      if (is_table (role) && self->n_tables < SUT_MAX_TABLES)
        self->tables[self->n_tables++] = role;
      if (role->meaning & (SUT_VISION | SUT_AUDIO))
        continue;
      self->is_latent |= (role->meaning & (SUT_NORM | SUT_QKV)) == (SUT_NORM | SUT_KEY | SUT_VALUE);
      self->looks_rotary |= role->said & SUT_FREQUENCIES
                            || (role->meaning & SUT_NORM && !sut_role_has (role, SUT_PARAMETER_BIAS));
    }
}

static gboolean
has_sandwich (const SutRoles *side)
{
  SutMeaning all = 0;

  for (guint i = 0; i < side->roles->len; i++)
    {
      const SutRole *role = side->roles->pdata[i];

      if (role->n_places == 4 && role->meaning & SUT_NORM && role->meaning & SUT_FEED_FORWARD)
        all |= role->meaning;
    }
  return all & SUT_BEFORE && all & SUT_AFTER;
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
  *self = (SutConventions){ .sources = sources,
                            .has_sandwich = { has_sandwich (sources), has_sandwich (targets) } };
  read_side (self, template_model, targets);
  read_side (self, source, sources);
  self->pairs_rows[0] = read_gguf (self, sources->keys->table);
  self->pairs_rows[1] = read_gguf (self, targets->keys->table);
  read_ggml_names (self, sources, 0);
  read_ggml_names (self, targets, 1);
  read_frequencies (self, sources);
  read_frequencies (self, targets);
}

void
sut_conventions_learn (SutConventions *self, const SutRole *source, const SutRole *target)
{
  SutFit fit;

  if (!sut_role_is_linear_map (source) || !sut_role_is_linear_map (target)
      || !sut_fit_find (source, target, SUT_PARAMETER_WEIGHT, &fit) || !fit.forced)
    return;
  if (MIN (source->shapes[SUT_PARAMETER_WEIGHT].rank, fit.layout.shape.rank) == 2)
    self->turns[source->style][target->style][source->stack_length > 0][fit.turned]++;
  else
    self->turns_convolutions |= fit.turned;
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

/* Whether @role has an axis for the heads, which @other lacks, and it is not known on which side they lie. */
static gboolean
hides_heads (const SutRole *role, const SutRole *other)
{
  return !role->shows_heads && !(role->meaning & SUT_FUSED)
         && sut_sizes_count_long_axes (sut_role_get_weight (role))
                > sut_sizes_count_long_axes (sut_role_get_weight (other));
}

/* The shapes allow a turn and its absence. The oblong matrices that were paired have the last word. */
static const char *
settle_turn (const SutConventions *self, const SutRole *source, const SutRole *target, SutFit *fit)
{
  const guint *seen = self->turns[source->style][target->style][source->stack_length > 0];
  gboolean known = source->axes_known && target->axes_known;
  gboolean shows_heads = known && (source->shows_heads || target->shows_heads);
  gboolean sure = known || (source->style == target->style && !fit->turned);
  SutFit other;

  if (seen[!fit->turned] > 0)
    {
      sure = !known && seen[fit->turned] == 0;
      if (!shows_heads && seen[!fit->turned] > seen[fit->turned]
          && sut_fit_find_turned (source, target, SUT_PARAMETER_WEIGHT, !fit->turned, &other))
        *fit = other;
    }
  else if (seen[fit->turned] > 0)
    sure = TRUE;
  sure = sure && !is_outvoted (self, source, target, fit) && !hides_heads (source, target)
         && !hides_heads (target, source);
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

/* Whether a table of one of the @kinds serves the pair's own tower. */
static gboolean
has_table (const SutConventions *self, const SutRole *source, const SutRole *target, SutMeaning kinds)
{
  const SutSizes *weight = sut_role_get_weight (source);

  for (guint i = 0; i < self->n_tables; i++)
    {
      const SutRole *table = self->tables[i];

      if (!(table->meaning & kinds)
          || table->meaning & (SUT_VISION | SUT_AUDIO) & ~(source->meaning | target->meaning))
        continue;
      if (table->meaning & SUT_RELATIVE || table->stack_length > 0 || weight->rank != 2
          || sut_sizes_have (sut_role_get_weight (table), weight->size[!source->inputs_first]))
        return TRUE;
    }
  return FALSE;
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
  gboolean is_likely = !from_pairs && !to_pairs && self->is_ggml[0] != self->is_ggml[1]
                       && (self->may_pair_rows[0] || self->may_pair_rows[1]);

  if (has_table (self, source, target, SUT_POSITION | SUT_RELATIVE))
    return self->looks_rotary && from_pairs != to_pairs ? unclear : NULL;
  if (is_likely)
    to_pairs = self->may_pair_rows[1];
  else if (from_pairs == to_pairs)
    return from_pairs || keeps_rows (self, source, target, fit->axis >= 0) ? NULL : unclear;
  if (fit->axis >= 0 || self->is_latent
      || !add_reordering (source, parameter, self->head_size > 0 ? self->head_size : guess, to_pairs, fit)
      || is_likely)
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

static gboolean
have_same_ending (const SutRole *source, const SutRole *target)
{
  return sut_names_measure_ending (source->name, strlen (source->name), target->name, strlen (target->name))
         > 0;
}

/* Both sides fuse a gate with the way up, under different names that do not both give the order. */
static gboolean
may_swap_halves (const SutRole *source, const SutRole *target)
{
  return source->n_members + target->n_members == 2 && (source->holds_gate || target->holds_gate)
         && !(source->said & target->said & SUT_GATE) && !have_same_ending (source, target);
}

/* Models of images fuse queries, keys and values one after another, and so do PyTorch's own attention and
 * GPT-2's. Other models of language also do it head by head, group by group, or with the keys first. */
static gboolean
fuses_as_usual (const SutConventions *self, const SutRole *source, const SutRole *target)
{
  return (source->said | target->said) & SUT_CUSTOMARY
         || (source->meaning | target->meaning) & (SUT_VISION | SUT_AUDIO)
         || !(self->reads_images ? has_table (self, source, target, SUT_TOKEN) : self->reads_tokens);
}

static gboolean
may_mix_parts (const SutConventions *self, const SutRole *source, const SutRole *target)
{
  const SutRole *fused = source->n_members > 1 ? target : source,
                *bundle = source->n_members > 1 ? source : target;
  const SutSizes *weight = sut_role_get_weight (fused);

  if (!(fused->meaning & SUT_FUSED) || !(fused->meaning & bundle->meaning & SUT_KEY))
    return FALSE;
  if (bundle->n_members == 1)
    return !have_same_ending (source, target) && !fuses_as_usual (self, source, target);
  if (weight->rank > 2)
    return weight->size[0] != bundle->n_members
           && (weight->size[1] != bundle->n_members || !fused->inputs_first);
  return sut_sizes_count (weight) / bundle->n_members != sut_sizes_count (sut_role_get_weight (bundle))
         || !fuses_as_usual (self, source, target);
}

/* Code that names its norms so mostly stores a scale as an offset from 1. Other code may add the 1. */
static gboolean
may_be_offset (const SutConventions *self, const SutRole *source)
{
  return self->has_sandwich[0] != self->has_sandwich[1] && source->meaning & SUT_NORM
         && !sut_role_has (source, SUT_PARAMETER_BIAS);
}

static gboolean
is_kernel (const SutRole *role)
{
  return role->style == SUT_STYLE_KERNEL;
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
  if (may_swap_halves (source, target) || (fit->axis >= 0 && sut_roles_hold_experts (source, target)))
    doubt = _ ("The sizes add up, but the name of the fused tensor does not give the order of its parts.");
  if (may_mix_parts (self, source, target))
    doubt = _ ("The fused tensor may hold its parts head by head, rather than one after another.");
  if (parameter == SUT_PARAMETER_WEIGHT
      && (self->turns_convolutions || is_kernel (source) != is_kernel (target))
      && sut_convolution_is_flattened_into (self->sources, source))
    doubt = _ (
        "Its inputs seem to be a flattened image, and the two sides order channels and pixels differently.");
  if (parameter == SUT_PARAMETER_WEIGHT && is_kernel (source) != is_kernel (target)
      && sut_convolution_is_transposed (is_kernel (source) ? target : source,
                                        is_kernel (source) ? source : target))
    doubt = _ ("This seems to be a transposed convolution, whose kernel Flax stores mirrored.");
  if (may_be_offset (self, source))
    doubt = _ ("One side may store this scale as an offset from 1.");
  if (parameter == SUT_PARAMETER_WEIGHT && self->is_recurrent && self->is_ggml[0] != self->is_ggml[1]
      && !doubt)
    doubt =
        _ ("Converters to GGUF often scale or shift the weights of a recurrent model, which no link does.");
  if ((source->meaning ^ target->meaning) & SUT_INTERLEAVED)
    doubt = settle_interleaving (self, source, target, parameter, fit);
  if (both & (SUT_QUERY | SUT_KEY) && !(both & SUT_CROSS))
    rotary_doubt = settle_rotary (self, source, target, parameter, fit);
  if (rotary_doubt && may_mix_parts (self, source, target)
      && !((source->meaning ^ target->meaning) & SUT_INTERLEAVED))
    return _ ("The fused tensor may hold its parts head by head, and its rotary queries and keys may need "
              "their rows reordered.");
  return doubt ? doubt : rotary_doubt;
}
