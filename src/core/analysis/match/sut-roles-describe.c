/* What a role does in its model, from its words and its shape. */
#include "core/analysis/match/sut-roles-private.h"

#include <string.h>

#define TOWERS (SUT_ENCODER | SUT_DECODER | SUT_TEXT | SUT_VISION | SUT_AUDIO)
#define TABLES (SUT_TOKEN | SUT_POSITION | SUT_SEGMENT | SUT_PATCH | SUT_CLASS | SUT_RELATIVE | SUT_MASK)

/* The way out of a feed-forward narrows; one that widens leads to a vocabulary. */
static gboolean
is_tall (const SutRole *role)
{
  const SutSizes *weight = sut_role_get_weight (role);

  return weight->rank == 2 && role->said & SUT_OUT && role->style == SUT_STYLE_WEIGHT
         && weight->size[0] > weight->size[1];
}

/* Of `position_embeddings` under `patch_embed`, say, the narrower word counts. */
static SutMeaning
pick_table (SutMeaning said)
{
  static const SutMeaning by_rank[] = { SUT_RELATIVE, SUT_SEGMENT, SUT_MASK, SUT_POSITION,
                                        SUT_CLASS,    SUT_PATCH,   SUT_TOKEN };

  for (gsize i = 0; i < G_N_ELEMENTS (by_rank); i++)
    if (said & by_rank[i])
      return by_rank[i];
  return 0;
}

/* In the notation of gated linear units, W is the gate and V the way up. */
static gboolean
is_v_of_gated_unit (const SutRole *role, SutMeaning said)
{
  if ((said & (SUT_QKV | SUT_ATTENTION | SUT_FEED_FORWARD)) != (SUT_VALUE | SUT_FEED_FORWARD))
    return FALSE;
  for (guint i = 0; i < role->words->len; i++)
    if (g_str_equal (g_array_index (role->words, SutWord, i).start, "v"))
      return TRUE;
  return FALSE;
}

static SutMeaning
interpret_in_layer (const SutRole *role, SutMeaning said)
{
  SutMeaning meaning = said & ~(TOWERS | TABLES | SUT_HEAD);

  if (said & SUT_RELATIVE)
    return SUT_RELATIVE;
  if (said & (SUT_NORM | SUT_MODULATION) || (!sut_role_is_matrix (role) && !(said & SUT_QKV)))
    return meaning;
  if (is_v_of_gated_unit (role, said))
    return (meaning & ~SUT_VALUE) | SUT_UP;
  if (said & (SUT_ATTENTION | SUT_QKV))
    {
      meaning = (meaning & ~(SUT_FEED_FORWARD | SUT_OUT)) | SUT_ATTENTION;
      return !(said & (SUT_QKV | SUT_POSITION | SUT_GATE | SUT_IN)) && said & (SUT_OUT | SUT_LINEAR)
                 ? meaning | SUT_OUT
                 : meaning;
    }
  if (sut_sizes_count_long_axes (sut_role_get_weight (role)) > 2
      || (said & (SUT_CONVOLUTION | SUT_SHORTCUT) && !(said & SUT_FEED_FORWARD)))
    return meaning;
  if (said & SUT_IN && said & SUT_FEED_FORWARD)
    meaning |= SUT_UP;
  if (said & SUT_OUT)
    meaning = (meaning & ~SUT_OUT) | SUT_DOWN;
  return meaning | SUT_FEED_FORWARD;
}

static SutMeaning
interpret_outside (const SutRole *role, SutMeaning said)
{
  SutMeaning meaning = said & ~TABLES;

  if (said & SUT_MODULATION)
    return meaning & ~(SUT_OUT | SUT_FINAL | SUT_HEAD);
  if (said & SUT_TIME)
    return meaning & ~(TOWERS | SUT_OUT);
  if (said & (SUT_POOLER | SUT_HEAD) && said & (SUT_ATTENTION | SUT_QKV | SUT_POSITION) && !(said & SUT_NORM))
    return said & SUT_POSITION ? SUT_POSITION : interpret_in_layer (role, said) & ~SUT_POOLER;
  if (said & SUT_POOLER)
    return meaning & ~SUT_HEAD;
  if (said & SUT_HEAD)
    return meaning & ~(SUT_ENCODER | SUT_DECODER | SUT_OUT | SUT_EMBEDDING | SUT_BEFORE | SUT_FINAL);
  if (said & SUT_NORM)
    {
      meaning &= ~(SUT_BEFORE | SUT_FINAL | SUT_OUT);
      if (said & (SUT_EMBEDDING | SUT_BEFORE))
        return meaning | SUT_BEFORE;
      return said & (SUT_AFTER | SUT_FINAL | SUT_OUT) ? meaning | SUT_FINAL : meaning;
    }
  meaning &= ~(SUT_BEFORE | SUT_FINAL);
  if (pick_table (said))
    return meaning | pick_table (said);
  if (said & SUT_ATTENTION || (said & SUT_FEED_FORWARD && !is_tall (role)))
    return interpret_in_layer (role, said) | (said & TOWERS);
  if (said & SUT_OUT || g_str_equal (role->name, "fc") || g_str_has_suffix (role->name, ".fc"))
    return (meaning & ~(SUT_OUT | SUT_ENCODER | SUT_DECODER)) | SUT_HEAD;
  if (said & (SUT_EMBEDDING | SUT_SHARED) && sut_role_get_weight (role)->rank == 2 && !(said & SUT_LINEAR))
    return (meaning & ~SUT_SHARED) | SUT_TOKEN;
  return meaning;
}

/* A convolution over three colours takes the image in, whatever it is called. */
static gboolean
reads_pixels (const SutRole *role)
{
  const SutSizes *weight = sut_role_get_weight (role);

  return weight->rank == 4 && weight->size[role->style == SUT_STYLE_KERNEL ? 2 : 1] == 3;
}

/* A feed-forward may lie in a block that is called an attention, so the innermost word counts. */
static SutMeaning
find_innermost (const SutRole *role, SutMeaning rivals)
{
  for (guint i = role->words->len; i-- > 0;)
    if (g_array_index (role->words, SutWord, i).meaning & rivals)
      return g_array_index (role->words, SutWord, i).meaning & rivals;
  return 0;
}

static void
read_name (SutRole *role)
{
  const char *last_mark = strrchr (role->name, SUT_LAYER_MARK);

  role->stack_length = last_mark ? (gsize) (last_mark - role->name) + 1 : 0;
  role->said = sut_lexicon_read (role->name, strlen (role->name), role->words);
  role->said = (role->said & ~(SUT_TIME | SUT_TEXT)) | find_innermost (role, SUT_TIME | SUT_TEXT);
}

/* A gate that is two matrices has the way up beside it. */
static gboolean
is_double_gate (const SutRole *role)
{
  const SutSizes *weight = sut_role_get_weight (role);

  return (role->said & (SUT_GATE | SUT_FEED_FORWARD | SUT_EXPERT)) == (SUT_GATE | SUT_FEED_FORWARD)
         && sut_sizes_count_long_axes (weight) == 3 && weight->size[0] == 2;
}

static void
interpret (SutRole *role)
{
  const char *first_mark = strchr (role->name, SUT_LAYER_MARK);

  role->said |= role->implied;
  if (role->style == SUT_STYLE_TABLE)
    role->said |= SUT_EMBEDDING;
  if (sut_role_has (role, SUT_PARAMETER_MEAN)
      || (sut_role_get_weight (role)->rank == 1 && sut_role_has (role, SUT_PARAMETER_BIAS)))
    role->said |= SUT_NORM;
  if (role->said & SUT_IN && role->said & SUT_LINEAR && role->said & SUT_ATTENTION && !(role->said & SUT_QKV)
      && sut_role_get_weight (role)->rank == 2
      && sut_role_get_weight (role)->size[0] != sut_role_get_weight (role)->size[1])
    role->said |= SUT_QKV | SUT_FUSED;
  if (role->said & SUT_NORM && role->said & SUT_LINEAR && sut_role_is_matrix (role))
    role->said = (role->said & ~SUT_NORM) | SUT_MODULATION;
  if (!first_mark)
    role->meaning = interpret_outside (role, role->said);
  else
    {
      SutMeaning inner = (sut_lexicon_read (first_mark, strlen (first_mark), NULL) & ~SUT_NORM)
                         | (role->said & (SUT_NORM | SUT_MODULATION));

      inner |= role->said & SUT_FUSED ? role->said & (SUT_QKV | SUT_FUSED) : 0;
      inner = (inner & ~(SUT_ATTENTION | SUT_FEED_FORWARD))
              | find_innermost (role, SUT_ATTENTION | SUT_FEED_FORWARD);
      inner |= role->implied | (is_double_gate (role) ? SUT_UP | SUT_FUSED : 0);
      role->said &= ~(inner & SUT_MIDDLE);
      role->meaning = interpret_in_layer (role, inner & ~SUT_MIDDLE)
                      | (role->said & (TOWERS | SUT_SHADOW | SUT_SHORTCUT | SUT_MIDDLE));
      if (!(inner & (SUT_ATTENTION | SUT_FEED_FORWARD | SUT_QKV | SUT_UP | SUT_DOWN | SUT_GATE)))
        role->guessed = SUT_FEED_FORWARD | SUT_DOWN;
    }
  if (reads_pixels (role))
    role->meaning = (role->meaning & (TOWERS | SUT_SHADOW)) | SUT_PATCH;
  if (role->meaning & TABLES & ~SUT_PATCH && role->style != SUT_STYLE_KERNEL && !(role->said & SUT_LINEAR))
    role->style = SUT_STYLE_TABLE;
}

/* The heads and their size lie side by side: among the outputs of a query, and the inputs of the way out. The
 * model's width is longer than either. */
static gboolean
read_heads (const SutRole *role, gboolean *inputs_first)
{
  const gint64 *size = sut_role_get_weight (role)->size;
  gboolean width_first = size[0] > MAX (size[1], size[2]), width_last = size[2] > MAX (size[0], size[1]);

  if (!(role->meaning & SUT_ATTENTION) || !(role->meaning & (SUT_QKV | SUT_OUT)) || role->meaning & SUT_FUSED
      || sut_sizes_count_long_axes (sut_role_get_weight (role)) != 3 || width_first == width_last)
    return FALSE;
  *inputs_first = width_first == !(role->meaning & SUT_OUT);
  return TRUE;
}

/* Returns: whether the role's own shapes show which axis of its matrix is the input. */
static gboolean
read_axes (const SutRole *role, gboolean *inputs_first)
{
  const SutSizes *weight = sut_role_get_weight (role);
  gint64 bias =
      sut_role_has (role, SUT_PARAMETER_BIAS) ? sut_sizes_count (&role->shapes[SUT_PARAMETER_BIAS]) : -1;
  /* An expert may be narrower than the model, and a kernel's name is the better witness. */
  gboolean widens = !(role->meaning & SUT_EXPERT) && role->style != SUT_STYLE_KERNEL;

  if (weight->rank == 3)
    return read_heads (role, inputs_first);
  if (weight->rank != 2 || weight->size[0] == weight->size[1] || role->style == SUT_STYLE_TABLE)
    return FALSE;
  if (bias == weight->size[0] || bias == weight->size[1])
    *inputs_first = bias == weight->size[1];
  else if (widens && (role->meaning & SUT_QKV) == SUT_QKV)
    *inputs_first = weight->size[0] < weight->size[1];
  else if (widens && role->said & SUT_FEED_FORWARD && role->meaning & (SUT_UP | SUT_DOWN)
           && !(role->meaning & SUT_SHARED))
    *inputs_first = (weight->size[0] < weight->size[1]) == ((role->meaning & SUT_UP) != 0);
  else
    return FALSE;
  return TRUE;
}

/* A square matrix has its axes as the oblong ones of its style do, inside the layers or outside. */
static void
find_axes (GPtrArray *roles)
{
  guint votes[SUT_N_STYLES][2][2] = { 0 };

  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];

      role->axes_known = read_axes (role, &role->inputs_first);
      role->shows_heads = role->axes_known && sut_role_get_weight (role)->rank == 3;
      votes[role->style][role->stack_length > 0][role->inputs_first] +=
          role->axes_known && !role->shows_heads;
    }
  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];
      const guint *near = votes[role->style][role->stack_length > 0];
      const guint *far = votes[role->style][role->stack_length == 0];
      gboolean usual = role->style == SUT_STYLE_KERNEL || role->style == SUT_STYLE_BARE;

      if (role->axes_known)
        continue;
      if (sut_role_get_weight (role)->rank == 2 && near[0] != near[1])
        {
          role->inputs_first = near[1] > near[0];
          role->axes_known = near[!role->inputs_first] == 0;
        }
      else
        {
          role->inputs_first = usual;
          role->axes_known = role->style != SUT_STYLE_BARE
                             && (sut_role_get_weight (role)->rank != 2 || near[!usual] + far[!usual] == 0);
        }
    }
}

/* A word in nearly every name, such as the model's own, tells no role from another. */
static void
mark_fillers (GPtrArray *roles)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (NULL, NULL);

  for (int marking = FALSE; marking <= TRUE; marking++)
    for (guint i = 0; i < roles->len; i++)
      {
        GArray *words = ((SutRole *) roles->pdata[i])->words;

        for (guint j = 0; j < words->len; j++)
          {
            SutWord *word = &g_array_index (words, SutWord, j);
            guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, GUINT_TO_POINTER (word->hash)));

            if (!marking)
              g_hash_table_insert (counts, GUINT_TO_POINTER (word->hash), GUINT_TO_POINTER (count + 1));
            else if (!word->meaning && count > 2 && 4 * count >= 3 * roles->len)
              word->meaning = SUT_FILLER;
          }
      }
}

/* A copy is a shadow only beside the weights themselves, and Flax's old optimizers hold those as `target`. */
static void
clear_false_shadows (GPtrArray *roles)
{
  SutMeaning common = SUT_SHADOW;

  for (guint i = 0; i < roles->len; i++)
    common &= ((SutRole *) roles->pdata[i])->said;
  for (guint i = 0; i < roles->len; i++)
    {
      SutRole *role = roles->pdata[i];

      if (common || g_str_has_prefix (role->name, "optimizer.target."))
        role->said &= ~SUT_SHADOW;
    }
}

void
sut_roles_describe (GPtrArray *roles)
{
  for (guint i = 0; i < roles->len; i++)
    read_name (roles->pdata[i]);
  clear_false_shadows (roles);
  sut_roles_find_attentions (roles);
  for (guint i = 0; i < roles->len; i++)
    interpret (roles->pdata[i]);
  mark_fillers (roles);
  sut_roles_compare_siblings (roles);
  find_axes (roles);
}
