#include "config.h"

#include "core/steps/sut-link-rule.h"

#include "core/model/sut-keys.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

struct _SutLinkRule
{
  GPtrArray *from, *to; /* of SutPattern */
  gboolean has_axis;
  int axis; /* negative counts from the last */
};

/* The keys that one match stands for. */
typedef struct
{
  SutCheckpoint *source, *template_table;
  GArray *sources, *targets; /* of positions */
} Group;

static gboolean
add_patterns (SutLinkRule *self, GPtrArray *patterns, const char *const *texts, GError **error)
{
  for (; *texts; texts++)
    {
      SutPattern *pattern = sut_pattern_new (*texts, error);

      if (!pattern)
        return FALSE;
      g_ptr_array_add (patterns, pattern);
      if (!sut_pattern_check_substitution (pattern, self->from->pdata[0], error))
        return FALSE;
    }
  return TRUE;
}

SutLinkRule *
sut_link_rule_new (const char *const *from, const char *const *to, const char *axis, GError **error)
{
  g_autoptr (SutLinkRule) self = g_new0 (SutLinkRule, 1);
  gint64 number = 0;

  self->from = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_pattern_free);
  self->to = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_pattern_free);
  if (!add_patterns (self, self->from, from, error) || !add_patterns (self, self->to, to, error))
    return NULL;
  if (axis && !g_ascii_string_to_signed (axis, 10, -SUT_MAX_RANK, SUT_MAX_RANK - 1, &number, NULL))
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("--axis must be the number of an axis, not “%s”."),
                          axis);
  if (axis && self->from->len == 1 && self->to->len == 1)
    return sut_fail_null (error, SUT_ERROR_USAGE,
                          _ ("--axis needs several FROM to join, or several TO to split."));
  self->has_axis = axis != NULL;
  self->axis = (int) number;
  return g_steal_pointer (&self);
}

void
sut_link_rule_free (SutLinkRule *self)
{
  g_ptr_array_unref (self->from);
  g_ptr_array_unref (self->to);
  g_free (self);
}

static SutEntry *
get_member (SutCheckpoint *checkpoint, const GArray *positions, guint index)
{
  return sut_checkpoint_get (checkpoint, g_array_index (positions, guint, index));
}

/* Appends the positions of the keys that @patterns, from @first on, give for @match. @absent gets the keys
 * that do not exist. */
static void
find_members (const GPtrArray *patterns, guint first, const SutMatch *match, SutKeyIndex *index,
              GArray *positions, GPtrArray *absent)
{
  for (guint i = first; i < patterns->len; i++)
    {
      g_autofree char *key = sut_pattern_substitute (patterns->pdata[i], match);
      guint position;

      if (sut_key_index_find (index, key, &position))
        g_array_append_val (positions, position);
      else
        g_ptr_array_add (absent, g_steal_pointer (&key));
    }
}

static gboolean
agree_but_for_axis (const SutTensor *a, const SutTensor *b, int axis)
{
  if (a->rank != b->rank || a->dtype != b->dtype)
    return FALSE;
  for (int i = 0; i < a->rank; i++)
    if (i != axis && a->shape[i] != b->shape[i])
      return FALSE;
  return TRUE;
}

/* Returns: (transfer full): the group's sources, end to end. */
static SutTensor *
join (const Group *group, int axis, GError **error)
{
  const SutEntry *first = get_member (group->source, group->sources, 0);
  g_autofree char *first_shape = sut_tensor_dup_shape_text (first->tensor);
  g_autoptr (GPtrArray) inputs = g_ptr_array_new ();

  if (axis < 0 || axis >= first->tensor->rank)
    return sut_fail_null (error, SUT_ERROR_MISMATCH, _ ("“%s” has no such axis: its shape is %s."),
                          first->path->key, first_shape);
  for (guint i = 0; i < group->sources->len; i++)
    {
      const SutEntry *entry = get_member (group->source, group->sources, i);
      g_autofree char *shape = sut_tensor_dup_shape_text (entry->tensor);

      if (sut_tensor_is_opaque (entry->tensor))
        return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                              _ ("“%s” is of type %s, whose values Suture cannot read."), entry->path->key,
                              sut_tensor_get_type_name (entry->tensor));
      if (!agree_but_for_axis (first->tensor, entry->tensor, axis))
        return sut_fail_null (error, SUT_ERROR_MISMATCH,
                              _ ("“%s” (%s %s) and “%s” (%s %s) cannot be joined along axis %d."),
                              first->path->key, sut_dtype_name (first->tensor->dtype), first_shape,
                              entry->path->key, sut_dtype_name (entry->tensor->dtype), shape, axis);
      g_ptr_array_add (inputs, entry->tensor);
    }
  if (inputs->len == 1)
    return sut_tensor_ref (first->tensor);
  return sut_tensor_concat ((SutTensor *const *) inputs->pdata, inputs->len, axis);
}

static gint64
get_target_length (const Group *group, guint index, int axis)
{
  const SutTensor *tensor = get_member (group->template_table, group->targets, index)->tensor;

  return axis < tensor->rank ? tensor->shape[axis] : 0;
}

static void
offer (const Group *group, SutLinker *linker, guint index, SutTensor *tensor, int axis)
{
  g_autoptr (SutLink) link =
      sut_link_new (tensor, axis, (const guint *) group->sources->data, group->sources->len);

  sut_linker_offer (linker, g_array_index (group->targets, guint, index), link);
}

/* The template's shapes give the parts' sizes, which need not be equal. */
static gboolean
offer_parts (const Group *group, SutLinker *linker, SutTensor *whole, int axis, GError **error)
{
  gint64 total = 0;

  for (guint i = 0; i < group->targets->len && total <= whole->shape[axis]; i++)
    total += get_target_length (group, i, axis);
  if (total != whole->shape[axis])
    return sut_fail (
        error, SUT_ERROR_MISMATCH,
        _ ("“%s” cannot be split along axis %d: the template’s parts do not add up to its length of "
           "%lld."),
        get_member (group->source, group->sources, 0)->path->key, axis, (long long) whole->shape[axis]);

  total = 0;
  for (guint i = 0; i < group->targets->len; i++)
    {
      gint64 length = get_target_length (group, i, axis);
      g_autoptr (SutTensor) part = sut_tensor_slice (whole, axis, total, length, 1);

      offer (group, linker, i, part, axis);
      total += length;
    }
  return TRUE;
}

static gboolean
offer_group (SutLinkRule *self, const Group *group, SutLinker *linker, GError **error)
{
  SutTensor *first = get_member (group->source, group->sources, 0)->tensor;
  gboolean as_it_is = self->from->len == 1 && !self->has_axis;
  int axis = self->axis < 0 ? self->axis + first->rank : self->axis;
  g_autoptr (SutTensor) whole = as_it_is ? sut_tensor_ref (first) : join (group, axis, error);

  if (!whole)
    return FALSE;
  if (self->has_axis && self->to->len > 1)
    return offer_parts (group, linker, whole, axis, error);
  for (guint i = 0; i < group->targets->len; i++)
    offer (group, linker, i, whole, as_it_is ? SUT_NO_AXIS : axis);
  return TRUE;
}

/* Fails with @problem, which it frees, and the key of @checkpoint that is nearest to @key. */
static gboolean
fail_absent (char *problem, SutCheckpoint *checkpoint, const char *key, GError **error)
{
  g_autofree char *nearest = sut_keys_dup_nearest (checkpoint, key);
  g_autofree char *sentence = problem;

  if (!nearest || g_str_equal (nearest, key))
    return sut_fail (error, SUT_ERROR_NOT_FOUND, "%s", sentence);
  /* Translators: the first %s is a sentence that says what is wrong. */
  return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("%s Did you mean “%s”?"), sentence, nearest);
}

static void
note_absent (const GPtrArray *sources, const GPtrArray *targets, SutNotes *notes)
{
  g_autofree char *source_list = sut_notes_list_names (sources);

  if (sources->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u key to join is not in the model: %s.",
                             "%u keys to join are not in the model: %s.", sources->len),
                   sources->len, source_list);
  if (targets->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("%u name is not in the template: %s.",
                             "%u names are not in the template, such as %s.", targets->len),
                   targets->len, (const char *) targets->pdata[0]);
}

gboolean
sut_link_rule_offer (SutLinkRule *self, SutLinker *linker, SutNotes *notes, GError **error)
{
  SutLinks *links = sut_linker_get_links (linker);
  g_autoptr (GArray) matches = sut_key_index_match (sut_links_get_source_index (links), self->from->pdata[0]);
  g_autoptr (GArray) sources = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GArray) targets = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GPtrArray) absent_sources = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) absent_targets = g_ptr_array_new_with_free_func (g_free);
  Group group = { sut_links_get_source (links), sut_links_get_template (links)->checkpoint, sources,
                  targets };
  guint needed_targets = self->has_axis ? self->to->len : 1;
  gboolean any = FALSE;

  if (matches->len == 0)
    return sut_keys_fail_unmatched (group.source, sut_pattern_get_text (self->from->pdata[0]), error);
  for (guint i = 0; i < matches->len; i++)
    {
      SutMatch match;

      sut_pattern_match (self->from->pdata[0], get_member (group.source, matches, i)->path->key, &match);
      g_array_append_val (g_array_set_size (sources, 0), g_array_index (matches, guint, i));
      g_array_set_size (targets, 0);
      find_members (self->from, 1, &match, sut_links_get_source_index (links), sources, absent_sources);
      find_members (self->to, 0, &match, sut_links_get_template_index (links), targets, absent_targets);
      if (sources->len < self->from->len || targets->len < needed_targets)
        continue;
      if (!offer_group (self, &group, linker, error))
        return FALSE;
      any = TRUE;
    }

  if (!any && absent_sources->len > 0)
    return fail_absent (
        g_strdup_printf (_ ("The model has no tensor “%s”."), (char *) absent_sources->pdata[0]),
        group.source, absent_sources->pdata[0], error);
  if (!any)
    return fail_absent (
        g_strdup_printf (_ ("The template has no tensor “%s”."), (char *) absent_targets->pdata[0]),
        group.template_table, absent_targets->pdata[0], error);
  note_absent (absent_sources, absent_targets, notes);
  return TRUE;
}
