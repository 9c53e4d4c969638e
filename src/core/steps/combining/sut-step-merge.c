#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/model/sut-vocabulary.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-views.h"

/* The models after A, and a weight for each of all. */
typedef struct
{
  GPtrArray *others;
  GArray *weights;
  SutCheckpoint *own;
  gint64 n_rows;         /* of A's token tables, if it has a tokenizer */
  GPtrArray *mismatches; /* a warning for each model whose rows are other tokens */
} Merge;

static void
merge_free (Merge *merge)
{
  g_ptr_array_unref (merge->others);
  g_array_unref (merge->weights);
  g_ptr_array_unref (merge->mismatches);
  g_free (merge);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Merge, merge_free)

static guint
count_values (SutStep *step, const char *name)
{
  return g_strv_length ((GStrv) sut_step_get_all (step, name));
}

static gboolean
merge_check (SutStep *step, GError **error)
{
  return count_values (step, "weight") <= 1 || count_values (step, "weight") == count_values (step, "path")
         || sut_fail (error, SUT_ERROR_USAGE, _ ("Give one --weight for all the models, or one for each."));
}

static gboolean
add_model (Merge *merge, const char *path, double weight, SutJob *job, GError **error)
{
  SutModel *model = sut_model_open (path, NULL, job, error);

  if (!model)
    return FALSE;
  g_ptr_array_add (merge->others, model);
  g_array_append_val (merge->weights, weight);
  return TRUE;
}

/* A tokenizer that cannot be read does not stop the weights from being merged. */
static void
compare_tokens (Merge *merge, SutVocabulary *own, SutModel *other)
{
  g_autoptr (SutVocabulary) theirs = sut_vocabulary_new_for_model (other, NULL);
  guint count = 0;
  gint64 first = 0;

  for (gint64 row = 0; theirs && row < MIN (own->n_rows, sut_pieces_count (own->tokens)); row++)
    {
      const SutPiece *a = sut_pieces_get (own->tokens, row), *b = sut_pieces_get (theirs->tokens, row);

      if (a && b && sut_vocabulary_find_like (own, b) != row && g_strcmp0 (a->text, b->text) != 0
          && count++ == 0)
        first = row;
    }
  if (count > 0)
    g_ptr_array_add (
        merge->mismatches,
        g_strdup_printf (
            ngettext ("%u row stands for another token in %s (row %u), and is mixed all the same. Move both "
                      "models to one vocabulary with “vocab-align” first.",
                      "%u rows stand for other tokens in %s (the first is row %u), and are mixed all the "
                      "same. Move both models to one vocabulary with “vocab-align” first.",
                      count),
            count, other->location->name, (guint) first));
}

static void
compare_vocabularies (Merge *merge, SutModel *model)
{
  g_autoptr (SutVocabulary) own = sut_vocabulary_new_for_model (model, NULL);

  merge->n_rows = own ? own->n_rows : 0;
  for (guint i = 0; merge->n_rows > 0 && i < merge->others->len; i++)
    compare_tokens (merge, own, merge->others->pdata[i]);
}

static gboolean
has_token_rows (const Merge *merge, const GPtrArray *entries)
{
  for (guint i = 0; i < entries->len; i++)
    {
      const SutTensor *tensor = ((const SutEntry *) entries->pdata[i])->tensor;

      for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] == merge->n_rows)
          return TRUE;
    }
  return FALSE;
}

static gpointer
merge_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  g_autoptr (Merge) merge = g_new0 (Merge, 1);
  const char *base = sut_step_get (step, "minus");
  guint count = count_values (step, "path"), n_weights = count_values (step, "weight");
  double sum = 0;

  merge->own = state->model->checkpoint;
  merge->others = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_model_unref);
  merge->weights = g_array_new (FALSE, FALSE, sizeof (double));
  merge->mismatches = g_ptr_array_new_with_free_func (g_free);
  g_array_append_vals (merge->weights, &(double){ 1 }, 1);
  for (guint i = 0; i < count; i++)
    {
      double weight = n_weights > 0 ? g_ascii_strtod (sut_step_get_all (step, "weight")[i % n_weights], NULL)
                      : base        ? 1
                                    : 1.0 / (count + 1);

      sum += weight;
      if (!add_model (merge, sut_step_get_all (step, "path")[i], weight, job, error))
        return NULL;
    }
  if (!base)
    g_array_index (merge->weights, double, 0) -= sum;
  else if (!add_model (merge, base, -sum, job, error))
    return NULL;
  compare_vocabularies (merge, state->model);
  return g_steal_pointer (&merge);
}

/* A file may store a tied tensor under any one of its keys. */
static SutTensor *
find_partner (const Merge *merge, const SutEntry *entry, SutModel *other, GError **error)
{
  const GPtrArray *tie = sut_checkpoint_get_tie (merge->own, entry->tensor);
  const SutEntry *partner = sut_checkpoint_lookup (other->checkpoint, entry->path->key);
  g_autofree char *shape = sut_tensor_dup_shape_text (entry->tensor);

  for (guint i = 0; !partner && tie && i < tie->len; i++)
    partner = sut_checkpoint_lookup (other->checkpoint, ((SutEntry *) tie->pdata[i])->path->key);
  if (partner && partner->tensor && !sut_tensor_is_opaque (partner->tensor)
      && sut_tensor_same_shape (partner->tensor, entry->tensor))
    return partner->tensor;
  return sut_fail_null (
      error, SUT_ERROR_MISMATCH,
      _ ("%s has no tensor “%s” of shape %s. Line the keys up first, or choose what to merge with --only."),
      other->location->path, entry->path->key, shape);
}

static SutTensor *
merge_one (const SutEntry *entry, SutStep *step, gpointer data, GError **error)
{
  const Merge *merge = data;
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();

  g_ptr_array_add (tensors, entry->tensor);
  for (guint i = 0; i < merge->others->len; i++)
    {
      SutTensor *partner = find_partner (merge, entry, merge->others->pdata[i], error);

      if (!partner)
        return NULL;
      g_ptr_array_add (tensors, partner);
    }
  return sut_tensor_combine ((SutTensor *const *) tensors->pdata, (const double *) merge->weights->data,
                             tensors->len, entry->tensor->dtype);
}

static void
note_unused (const Merge *merge, SutModel *other, SutNotes *notes)
{
  g_autoptr (GPtrArray) unused = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; i < other->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (other->checkpoint, i);

      if (entry->tensor && !sut_checkpoint_lookup (merge->own, entry->path->key))
        g_ptr_array_add (unused, entry);
    }
  list = sut_keys_list_names (unused);
  if (unused->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Only in %s, and so not used: %s."), other->location->name,
                   list);
}

static SutState *
merge_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  Merge *merge = prepared;
  g_autoptr (GPtrArray) matched = sut_keys_match_tensors (merge->own, sut_step_get (step, "only"), error);
  g_autoptr (GPtrArray) floats = g_ptr_array_new ();
  g_autoptr (GPtrArray) spared = g_ptr_array_new ();
  g_autoptr (GString) formula = g_string_new (NULL);
  g_autofree char *list = NULL;
  SutState *result;

  for (guint i = 0; matched && i < matched->len; i++)
    g_ptr_array_add (
        sut_dtype_kind (((SutEntry *) matched->pdata[i])->tensor->dtype) >= SUT_KIND_FLOAT ? floats : spared,
        matched->pdata[i]);
  result = matched ? sut_changes_map (step, state, floats, merge_one, merge, error) : NULL;
  if (!result)
    return NULL;

  for (guint i = 0; i < merge->weights->len; i++)
    {
      double weight = g_array_index (merge->weights, double, i);
      SutModel *model = i == 0 ? state->model : merge->others->pdata[i - 1];

      g_string_append_printf (formula, "%s%.4g × %s",
                              weight < 0 ? " − "
                              : i > 0    ? " + "
                                         : "",
                              ABS (weight), model->location->name);
      if (i > 0)
        note_unused (merge, model, result->notes);
    }
  sut_notes_add (result->notes, SUT_NOTE_INFO, _ ("Each is now %s."), formula->str);
  for (guint i = 0; i < merge->mismatches->len && has_token_rows (merge, floats); i++)
    sut_notes_add (result->notes, SUT_NOTE_WARNING, "%s", (const char *) merge->mismatches->pdata[i]);
  list = sut_keys_list_names (spared);
  if (spared->len > 0)
    sut_notes_add (result->notes, SUT_NOTE_INFO,
                   ngettext ("Left alone %u tensor that is not floating-point: %s.",
                             "Left alone %u tensors that are not floating-point: %s.", spared->len),
                   spared->len, list);
  return result;
}

static const SutOption options[] = {
  { "path", SUT_OPTION_PATH, SUT_OPTION_OPERAND | SUT_OPTION_REPEATED, "PATH", N_ ("The models to mix in.") },
  { "weight", SUT_OPTION_NUMBER, SUT_OPTION_REPEATED, "W",
    N_ ("The share of each, in their order; this model has the rest. Unless given, all have the same, or 1 "
        "with --minus.") },
  { "minus", SUT_OPTION_PATH, 0, "BASE",
    N_ ("Add W times each model's difference from BASE, instead of averaging.") },
  { "only", SUT_OPTION_PATTERN, 0, "PATTERN", N_ ("The tensors to merge."), "*" },
  { NULL },
};

const SutStepType sut_step_merge = {
  .name = "merge",
  .summary = N_ ("Averages this model with others, or adds the difference of two."),
  .example = "merge finetune --weight 0.3",
  .options = options,
  .check = merge_check,
  .prepare = merge_prepare,
  .free_prepared = (GDestroyNotify) merge_free,
  .apply = merge_apply,
};
