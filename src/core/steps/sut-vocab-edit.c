#include "config.h"

#include "core/steps/sut-vocab-edit-private.h"

#include <glib/gi18n-lib.h>

/* So many rows without a token could be T5's sentinels. */
#define SUSPICIOUS_SPARE_ROWS 100

const char *const sut_row_init_names[] = { "random", "mean", "pieces", "zero", NULL };

typedef struct
{
  SutModel *model;
  SutNotes *notes;
  SutAlignment *alignment;
} Prepared;

void
sut_vocab_edit_free (gpointer prepared)
{
  Prepared *self = prepared;

  sut_model_unref (self->model);
  g_ptr_array_unref (self->notes);
  sut_alignment_unref (self->alignment);
  g_free (self);
}

void
sut_vocab_edit_set_file (SutModel *model, const char *name, GBytes *bytes)
{
  g_autoptr (SutSideFile) file = sut_side_file_new_for_bytes (name, bytes);

  sut_model_set_side_file (model, file);
}

void
sut_vocab_edit_ensure_json (SutModel *model, const char *name)
{
  g_autoptr (GBytes) text = g_bytes_new_static ("{}\n", 3);

  if (sut_model_get_side_file (model, name) == NULL)
    sut_vocab_edit_set_file (model, name, text);
}

gboolean
sut_vocab_edit_json (SutModel *model, const char *name, SutJsonEditFunc func, gpointer data, GError **error)
{
  SutSideFile *file = sut_model_get_side_file (model, name);
  g_autoptr (SutJsonDoc) doc = NULL;
  g_autoptr (SutJsonEdit) edit = NULL;
  g_autoptr (GBytes) text = NULL;

  if (file == NULL)
    return TRUE;
  if ((doc = sut_side_file_read_json (file, error)) == NULL)
    return FALSE;
  if (!sut_json_is (sut_json_doc_get_root (doc), SUT_JSON_OBJECT))
    return sut_fail (error, SUT_ERROR_DAMAGED, _ ("%s is not a JSON object. Correct or remove it."),
                     sut_side_file_get_label (file));

  edit = sut_json_edit_new (doc);
  func (edit, sut_json_doc_get_root (doc), data);
  text = sut_json_edit_apply (edit);
  if (!g_bytes_equal (text, sut_json_doc_get_text (doc)))
    sut_vocab_edit_set_file (model, name, text);
  return TRUE;
}

/* Returns: the tokens that must have a row. Those that were added last need none, as bart-large-cnn's
 * `<mask>` shows. */
static gint64
count_needed_rows (SutVocabulary *vocabulary)
{
  gint64 first_added = sut_pieces_find_type (vocabulary->tokens, SUT_PIECE_ADDED);
  gint64 count = first_added != SUT_NO_ID ? first_added : sut_pieces_count (vocabulary->tokens);

  while (sut_vocabulary_is_special (vocabulary, count - 1)
         && sut_piece_get_sentinel (sut_pieces_get (vocabulary->tokens, count - 1)) < 0)
    count--;
  return count;
}

static gboolean
check_rows (SutVocabulary *old, gint64 old_rows, GError **error)
{
  gint64 needed = count_needed_rows (old);

  if (needed > old_rows)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("%s gives %lld tokens and the model's tables have only %lld rows, so it is not the "
                        "tokenizer of these weights. Name the right one with --tokenizer."),
                     old->tokenizer->name, (long long) needed, (long long) old_rows);
  return TRUE;
}

static void
warn_of_rows (SutModel *model, SutAlignment *alignment, SutNotes *notes)
{
  SutVocabulary *old = alignment->old;
  gint64 old_rows = old->n_rows, n_tokens = sut_pieces_count (old->tokens);

  if (old->declared_size > 0 && old->declared_size != old_rows)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The configuration said that there are %lld rows, but the tables had %lld."),
                   (long long) old->declared_size, (long long) old_rows);
  if (old_rows - n_tokens >= SUSPICIOUS_SPARE_ROWS && sut_model_get_side_file (model, "config.json") == NULL
      && alignment->new->origin != SUT_VOCABULARY_CHANGED &&sut_token_layout_count_sentinels (old->tokens)
             == 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("The last %lld rows have no piece and are left out. If they hold T5's sentinels, name "
                      "the model's configuration with --config."),
                   (long long) (old_rows - n_tokens));
}

static void
note_counts (SutAlignment *alignment, gint64 old_rows, SutNotes *notes)
{
  const gint64 *counts = alignment->counts;

  sut_notes_add (notes, SUT_NOTE_INFO,
                 _ ("The vocabulary goes from %lld to %lld rows: %lld kept, %lld moved, %lld new, %lld of "
                    "padding; %lld dropped."),
                 (long long) old_rows, (long long) alignment->n_rows, (long long) counts[SUT_ROW_KEPT],
                 (long long) counts[SUT_ROW_MOVED], (long long) counts[SUT_ROW_NEW],
                 (long long) counts[SUT_ROW_PADDING], (long long) counts[SUT_ROW_DROPPED]);
}

static void
note_side_files (SutModel *before, SutModel *after, SutNotes *notes)
{
  g_autoptr (GPtrArray) written = g_ptr_array_new ();
  g_autofree char *names = NULL;

  for (guint i = 0; i < after->side_files->len; i++)
    {
      SutSideFile *file = after->side_files->pdata[i];

      if (file != sut_model_get_side_file (before, file->name))
        g_ptr_array_add (written, file->name);
    }
  g_ptr_array_add (written, NULL);
  names = g_strjoinv (", ", (char **) written->pdata);
  if (written->len > 1)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("Side files written anew: %s."), names);
}

/* Files that are copied as they are, although they follow the old vocabulary. */
static void
warn_of_stale_files (SutModel *model, SutNotes *notes)
{
  static const char *const names[] = { "optimizer.bin", "optimizer.pt" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (sut_model_get_side_file (model, names[i]) != NULL)
      sut_notes_add (
          notes, SUT_NOTE_WARNING,
          _ ("%s is copied with its old rows. To resume training, apply the same step to that file, "
             "with --tokenizer, --config and --no-side-files."),
          names[i]);
}

static gboolean
check_fixed_row (SutAlignment *alignment, GError **error)
{
  gint64 row = sut_vocabulary_get_fixed_row (alignment->old);

  if (row == SUT_NO_ID || sut_alignment_get_target (alignment, row) == row)
    return TRUE;
  return sut_fail (
      error, SUT_ERROR_MISMATCH,
      _ ("This model numbers its positions from the id of “%s”, so that id must stay %lld, and %s "
         "would change it. Choose a vocabulary whose padding token has that id."),
      sut_pieces_get (alignment->old->tokens, row)->text, (long long) row, alignment->new->tokenizer->name);
}

SutRowInit
sut_vocab_edit_get_init (SutStep *step)
{
  SutRowInit init = SUT_INIT_RANDOM;

  while (init < SUT_INIT_ZERO && !g_str_equal (sut_row_init_names[init], sut_step_get (step, "init")))
    init++;
  return init;
}

GArray *
sut_vocab_edit_find_axes (SutStep *step, SutModel *model, gint64 n_rows, SutNotes *notes, GError **error)
{
  return sut_vocab_axes_find (model->checkpoint, n_rows, sut_step_get_all (step, "tensor"),
                              sut_step_get_all (step, "skip-tensor"), notes, error);
}

const SutVocabAxis *
sut_vocab_edit_get_table (const GArray *axes, GError **error)
{
  const SutVocabAxis *table = sut_vocab_axes_get_table (axes);

  if (table == NULL || sut_tensor_is_opaque (table->entry->tensor) || table->entry->tensor->count == 0)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("The model has no token table whose values Suture can read. Name one with --tensor "
           "KEY:AXIS."));
  return table;
}

SutVocabulary *
sut_vocab_edit_read (SutStep *step, SutModel *model, GError **error)
{
  g_autoptr (SutVocabulary) vocabulary = NULL;
  g_autoptr (GArray) axes = NULL;
  const SutVocabAxis *first;

  /* Even with another tokenizer named, this one would be saved as it is. */
  if (sut_checkpoint_lookup_metadata (model->checkpoint, "tokenizer.ggml.tokens") != NULL)
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("The vocabulary of %s lies inside a GGUF file, where Suture only reads it. Use the model "
           "that the file was converted from, and convert the result."),
        model->location->path);
  if ((vocabulary = sut_vocabulary_new_for_model (model, error)) == NULL
      || (axes = sut_vocab_edit_find_axes (step, model, vocabulary->n_rows, NULL, error)) == NULL)
    return NULL;

  first = &g_array_index (axes, SutVocabAxis, 0);
  if (!check_rows (vocabulary, first->entry->tensor->shape[first->axis], error))
    return NULL;
  vocabulary->n_rows = first->entry->tensor->shape[first->axis];
  return g_steal_pointer (&vocabulary);
}

/* Returns: (transfer full): @model with its tables rearranged. */
static SutModel *
edit_weights (SutStep *step, SutModel *model, const SutVocabPlan *plan, SutNotes *notes, SutNotes *warnings,
              SutJob *job, GError **error)
{
  SutAlignment *alignment = plan->alignment;
  gint64 old_rows = alignment->old->n_rows;
  g_autoptr (SutCheckpoint) checkpoint = NULL;
  g_autoptr (GArray) axes = NULL;

  if (alignment->n_rows == old_rows && alignment->counts[SUT_ROW_KEPT] == old_rows)
    {
      sut_notes_add (notes, SUT_NOTE_INFO, _ ("Every row stays where it is."));
      return sut_model_derive (model, NULL);
    }

  warn_of_stale_files (model, warnings);
  note_counts (alignment, old_rows, notes);
  if ((axes = sut_vocab_edit_find_axes (step, model, old_rows, warnings, error)) == NULL
      || (checkpoint = sut_vocab_edit_tensors (model->checkpoint, axes, plan, notes, job, error)) == NULL)
    return NULL;
  return sut_model_derive (model, checkpoint);
}

gpointer
sut_vocab_edit_prepare (SutStep *step, SutModel *model, const SutVocabPlan *plan, SutJob *job, GError **error)
{
  SutAlignment *alignment = plan->alignment;
  g_autoptr (SutNotes) notes = sut_notes_new ();
  g_autoptr (SutNotes) warnings = sut_notes_new ();
  g_autoptr (SutModel) result = NULL;
  Prepared *self;

  if (!sut_vocabulary_check_editable (alignment->new, error) || !check_fixed_row (alignment, error))
    return NULL;
  if (plan->notes != NULL)
    sut_notes_extend (notes, plan->notes);
  warn_of_rows (model, alignment, warnings);
  if ((result = edit_weights (step, model, plan, notes, warnings, job, error)) == NULL
      || !sut_vocab_edit_tokenizer (result, alignment, warnings, error)
      || (plan->old_text != NULL
          && !sut_vocab_edit_chat_templates (result, plan->old_text, plan->new_text, warnings, error))
      || !sut_vocab_edit_gin (result, alignment, warnings, error)
      || !sut_vocab_edit_configuration (result, alignment, warnings, error))
    return NULL;
  note_side_files (model, result, notes);
  sut_notes_extend (notes, warnings);

  self = g_new (Prepared, 1);
  *self = (Prepared){ g_steal_pointer (&result), g_steal_pointer (&notes), sut_alignment_ref (alignment) };
  return self;
}

SutState *
sut_vocab_edit_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  Prepared *self = prepared;
  SutState *result = sut_state_derive (state, self->model);

  sut_notes_extend (result->notes, self->notes);
  result->alignment = sut_alignment_ref (self->alignment);
  return result;
}
