#include "config.h"

#include "core/model/sut-keys.h"
#include "core/steps/sut-changes.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-slice.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* What a step has cut so far. */
typedef struct
{
  SutChanges *changes;
  GPtrArray *lines;      /* "KEY [8, 4] → [2, 4]" */
  gint64 vocab_size;     /* by the configuration; 0 if it is not known */
  gint64 cut_vocabulary; /* the old length of a vocabulary axis that was cut; else 0 */
} Cuts;

static gboolean
slice_check (SutStep *step, GError **error)
{
  g_autoptr (SutSlice) slice = sut_slice_parse (sut_step_get (step, "slice"), error);

  return slice != NULL;
}

/* Without a configuration, only the name tells. */
static gboolean
is_vocabulary_axis (const SutEntry *entry, int axis, gint64 vocab_size)
{
  static const char *const names[] = { "embed_tokens", "word_embed", "token_emb", "tok_emb",
                                       "wte",          "lm_head",    "shared.",   "logits_dense" };
  const SutTensor *tensor = entry->tensor;

  if (vocab_size > 0)
    return tensor->shape[axis] == vocab_size;
  if (tensor->rank != 2 || tensor->shape[axis] < tensor->shape[1 - axis])
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (strstr (entry->path->key, names[i]))
      return TRUE;
  return FALSE;
}

/* That needs no values, where the encoding keeps each row apart. */
static gboolean
moves_whole_rows (const SutTensor *tensor, const SutSliceRange *ranges)
{
  int last = tensor->rank - 1;

  for (int axis = 0; axis <= last; axis++)
    if (ranges[axis].is_index)
      return FALSE;
  return tensor->klass->pick_rows && ranges[last].size == tensor->shape[last] && ranges[last].step == 1;
}

static gboolean
cut (Cuts *cuts, const SutEntry *entry, const SutSlice *slice, GError **error)
{
  SutSliceRange ranges[SUT_MAX_RANK];
  g_autoptr (SutTensor) part = NULL;
  g_autofree char *before = sut_tensor_dup_shape_text (entry->tensor);
  g_autofree char *after = NULL;

  if (!sut_slice_resolve (slice, entry->tensor, entry->path->key, ranges, error))
    return FALSE;
  if (sut_tensor_is_opaque (entry->tensor) && !moves_whole_rows (entry->tensor, ranges))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     entry->tensor->klass->pick_rows
                         ? _ ("“%s” is of type %s, whose values Suture cannot read. Only ranges of whole "
                              "rows can be kept, such as “:100”.")
                         : _ ("“%s” is of type %s, whose values Suture cannot read."),
                     entry->path->key, sut_tensor_get_type_name (entry->tensor));
  part = sut_slice_take (entry->tensor, ranges);
  if (part == entry->tensor)
    return TRUE;

  for (int axis = 0; axis < entry->tensor->rank; axis++)
    if ((ranges[axis].size != entry->tensor->shape[axis] || ranges[axis].step != 1)
        && is_vocabulary_axis (entry, axis, cuts->vocab_size))
      cuts->cut_vocabulary = entry->tensor->shape[axis];
  after = sut_tensor_dup_shape_text (part);
  g_ptr_array_add (cuts->lines, g_strdup_printf ("%s %s → %s", entry->path->key, before, after));
  g_hash_table_insert (cuts->changes, entry->tensor, g_steal_pointer (&part));
  return TRUE;
}

static gboolean
has_axis_of (const SutTensor *tensor, gint64 length)
{
  for (int axis = 0; tensor && axis < tensor->rank; axis++)
    if (tensor->shape[axis] == length)
      return TRUE;
  return FALSE;
}

static void
warn_of_stale_vocabulary (const Cuts *cuts, SutModel *model, SutNotes *notes)
{
  g_autoptr (GPtrArray) stale = g_ptr_array_new ();
  g_autofree char *list = NULL;

  if (cuts->vocab_size > 0)
    g_ptr_array_add (stale, (gpointer) SUT_CONFIG_NAME);
  for (guint i = 0; i < model->side_files->len; i++)
    {
      SutSideFile *file = g_ptr_array_index (model->side_files, i);

      if (sut_is_tokenizer_file (file->name))
        g_ptr_array_add (stale, file->name);
    }
  for (guint i = 0; i < model->checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (model->checkpoint, i);

      if (has_axis_of (entry->tensor, cuts->cut_vocabulary)
          && !g_hash_table_contains (cuts->changes, entry->tensor))
        g_ptr_array_add (stale, (gpointer) entry->path->key);
    }
  list = sut_notes_list_names (stale);
  if (stale->len == 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("This cuts a vocabulary axis, and leaves the tokenizer stale. The vocab- steps change "
                      "weights, tokenizer and configuration together."));
  else
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("This cuts a vocabulary axis, and leaves stale: %s. The vocab- steps change weights, "
                      "tokenizer and configuration together."),
                   list);
}

static void
describe (const Cuts *cuts, SutModel *model, SutNotes *notes)
{
  g_autofree char *list = sut_notes_list_names (cuts->lines);
  GHashTableIter iter;
  gpointer part;

  if (cuts->lines->len == 0)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("The slice takes everything, so nothing changes."));
  else
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("Sliced %u tensor: %s.", "Sliced %u tensors: %s.", cuts->lines->len),
                   cuts->lines->len, list);
  for (g_hash_table_iter_init (&iter, cuts->changes); g_hash_table_iter_next (&iter, NULL, &part);)
    if (((SutTensor *) part)->count == 0)
      sut_notes_add (notes, SUT_NOTE_WARNING, _ ("The slice leaves a tensor empty."));
  if (cuts->cut_vocabulary > 0)
    warn_of_stale_vocabulary (cuts, model, notes);
}

static SutState *
slice_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutCheckpoint *before = state->model->checkpoint;
  g_autoptr (GPtrArray) entries = sut_keys_match_tensors (before, sut_step_get (step, "pattern"), error);
  g_autoptr (SutSlice) slice = sut_slice_parse (sut_step_get (step, "slice"), NULL);
  g_autoptr (SutChanges) changes = sut_changes_new ();
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutCheckpoint) after = NULL;
  Cuts cuts = { changes, lines, sut_config_get_vocab_size (prepared), 0 };
  SutState *result;

  if (!entries)
    return NULL;
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = g_ptr_array_index (entries, i);

      if (!g_hash_table_contains (changes, entry->tensor) && !cut (&cuts, entry, slice, error))
        return NULL;
    }

  describe (&cuts, state->model, notes);
  after = sut_changes_apply (changes, before, entries, notes);
  result = sut_state_derive_checkpoint (state, after);
  sut_notes_extend (result->notes, notes);
  return result;
}

static const SutOption options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to cut.") },
  { "slice", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "SLICE",
    N_ ("As in NumPy: an index or START:STOP:STEP for each axis, with commas between them.") },
  { NULL },
};

const SutStepType sut_step_slice = {
  .name = "slice",
  .summary = N_ ("Keeps a part of each tensor that matches."),
  .example = "slice embeddings.position_embeddings.weight :128",
  .options = options,
  .check = slice_check,
  .prepare = sut_config_prepare,
  .free_prepared = (GDestroyNotify) sut_config_free,
  .apply = slice_apply,
};
