/* Tokens, rows, `vocab_size`, special ids and the tie between embedding and head, each against the others. */
#include "config.h"

#include "core/analysis/sut-health-private.h"

#include "core/analysis/sut-compare.h"
#include "core/analysis/sut-norms.h"
#include "core/analysis/sut-ties.h"
#include "core/model/sut-vocab-axes.h"
#include "core/model/sut-vocabulary.h"

#include <glib/gi18n-lib.h>

/* Shares of the median row's norm. Rare tokens of healthy models get down to the second. */
#define EMPTY_SHARE 0.001
#define FAINT_SHARE 0.05
/* An added token this far below every piece of the tokenizer's own still has its initial noise. */
#define FRESH_SHARE 0.5
#define MAX_EXAMPLES 5

typedef struct
{
  SutExam *exam;
  SutVocabulary *vocabulary; /* nullable */
  gint64 n_rows;             /* 0 if there is no table */
  gint64 declared;           /* `vocab_size`, or 0 */
  gint64 padding_row;
  const SutVocabAxis *table; /* nullable: the embedding */
} Subject;

static SutVocabulary *
read_vocabulary (SutExam *exam)
{
  g_autoptr (GError) error = NULL;
  SutVocabulary *vocabulary;
  gboolean is_fault;

  if (!sut_model_has_vocabulary (exam->model))
    return NULL;
  if ((vocabulary = sut_vocabulary_new_for_model (exam->model, &error)) != NULL)
    return vocabulary;
  is_fault = !g_error_matches (error, SUT_ERROR, SUT_ERROR_UNSUPPORTED);
  _sut_exam_add (exam, is_fault ? SUT_FINDING_TOKENIZER : SUT_FINDING_UNCHECKED, NULL, "%s", error->message)
      ->is_mention = !is_fault;
  return NULL;
}

/* Aligning a model to its own tokenizer gives each token a row in every table, and corrects `vocab_size`.
 * Returns: (nullable): that step, if opening the model again would find this very tokenizer. */
static char *
dup_growing_step (const Subject *self)
{
  const SutLocation *location = self->exam->model->location;
  const GPtrArray *files = self->vocabulary->files;
  g_autofree char *word = NULL;

  for (guint i = 0; i < files->len; i++)
    {
      SutSideFile *file = files->pdata[i];
      g_autofree char *folder = g_path_get_dirname (sut_side_file_get_label (file));

      if (file->file == NULL || g_strcmp0 (folder, location->folder) != 0)
        return NULL;
    }
  if (!sut_vocabulary_check_editable (self->vocabulary, NULL))
    return NULL;
  word = _sut_exam_quote (location->path);
  return g_strdup_printf ("vocab-align %s", word);
}

static void
check_sizes (const Subject *self)
{
  long long rows = self->n_rows, declared = self->declared;
  long long tokens = self->vocabulary != NULL ? sut_pieces_count (self->vocabulary->tokens) : rows;
  const SutEntry *entry = self->table->entry;
  g_autofree char *value = g_strdup_printf ("%lld", rows);
  g_autofree char *path = NULL;
  SutFinding *finding;

  if (declared > 0 && declared != rows)
    {
      finding = _sut_exam_add (self->exam, SUT_FINDING_VOCABULARY_SIZE, entry,
                               _ ("The table's rows number %lld, but vocab_size is %lld."), rows, declared);
      if (_sut_exam_find_setting (self->exam, "vocab_size", &path) != NULL)
        _sut_finding_set_config (finding, path, value);
    }
  if (tokens > rows)
    _sut_exam_add (self->exam, SUT_FINDING_VOCABULARY_SIZE, entry,
                   _ ("The tokenizer gives ids up to %lld, but the table ends at row %lld."), tokens - 1,
                   rows - 1)
        ->step = dup_growing_step (self);
  /* Tables are padded to a round size, which adds a few per cent at most. */
  if (tokens < rows)
    _sut_exam_add (self->exam, SUT_FINDING_VOCABULARY_SIZE, entry,
                   _ ("The tokenizer gives ids up to %lld, and the table goes on to row %lld."), tokens - 1,
                   rows - 1)
        ->is_mention = rows - tokens <= MAX (1024, rows / 8) && rows - tokens < MAX (128, tokens);
}

static void
check_id (const Subject *self, const char *file, const SutJson *setting, const SutJson *node)
{
  long long limit = self->n_rows > 0 ? self->n_rows : self->declared;
  g_autofree char *value = NULL;
  SutFinding *finding;
  SutTokenRole role;
  gint64 id;

  for (guint i = 0; i < sut_json_count (node); i++)
    check_id (self, file, setting, sut_json_child (node, i));
  /* -1 is a common way to say that there is none. */
  if (!sut_json_int (node, &id) || (id >= -1 && id < limit) || limit == 0)
    return;
  finding =
      _sut_exam_add (self->exam, SUT_FINDING_ID_RANGE, NULL, _ ("%s in %s has %lld, but ids end at %lld."),
                     setting->key, file, (long long) id, limit - 1);
  if (node == setting && g_str_equal (file, "config.json") && self->vocabulary != NULL
      && sut_token_role_from_id_key (setting->key, &role)
      && sut_vocabulary_has_row (self->vocabulary, self->vocabulary->roles[role])
      && sut_json_member (sut_json_doc_get_root (self->exam->config), setting->key) == setting)
    {
      value = g_strdup_printf ("%" G_GINT64_FORMAT, self->vocabulary->roles[role]);
      _sut_finding_set_config (finding, setting->key, value);
    }
  else
    finding->file = g_strdup (file);
}

static void
check_ids (const Subject *self, const char *file, const SutJson *object)
{
  for (guint i = 0; sut_json_is (object, SUT_JSON_OBJECT) && i < object->length; i++)
    {
      const SutJson *setting = &object->children[i];

      if (g_str_has_suffix (setting->key, "_token_id") || g_str_has_suffix (setting->key, "suppress_tokens"))
        check_id (self, file, setting, setting);
      else if (g_str_equal (setting->key, "text_config"))
        check_ids (self, file, setting);
    }
}

static gboolean
check_head (const Subject *self, const SutEntry *head, SutTieClaim claim, GError **error)
{
  const SutEntry *table = self->table->entry;
  SutDiffResult result = { SUT_DIFF_SHAPE };
  SutFinding *finding;

  if (head->tensor->shape[0] != self->n_rows && head->tensor->shape[1] != self->n_rows)
    {
      _sut_exam_add (self->exam, SUT_FINDING_VOCABULARY_SIZE, head,
                     _ ("The head's rows number %lld, and those of %s %lld."),
                     (long long) head->tensor->shape[0], table->path->key, (long long) self->n_rows)
          ->is_mention = claim != SUT_CLAIM_TIED && self->declared != self->n_rows
                         && !sut_ties_wants_head (self->exam->config);
      return TRUE;
    }
  /* A quantised head cannot equal the embedding that it was made from. */
  if (claim != SUT_CLAIM_TIED || head->tensor->encoding != NULL || table->tensor->encoding != NULL)
    return TRUE;
  sut_job_expect (self->exam->job, sut_compare_measure (head->tensor, table->tensor));
  if (sut_tensor_same_shape (head->tensor, table->tensor)
      && !sut_compare (head->tensor, table->tensor, (SutTolerance){ 0 }, &result, self->exam->job, error))
    return FALSE;
  if (result.status == SUT_DIFF_SAME)
    return TRUE;
  finding =
      _sut_exam_add (self->exam, SUT_FINDING_TIE, head,
                     _ ("config.json ties it to %s, but the two differ. A loader that ties them loses one."),
                     table->path->key);
  _sut_finding_set_config (finding, SUT_TIE_SETTING, "false");
  return TRUE;
}

static gboolean
check_tie (const Subject *self, guint n_matrices, GError **error)
{
  SutCheckpoint *checkpoint = self->exam->model->checkpoint;
  SutTieClaim claim = sut_ties_get_claim (self->exam->config);
  gboolean has_head = n_matrices > 1;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (sut_ties_is_head (sut_checkpoint_get (checkpoint, i)))
      {
        has_head = TRUE;
        if (!check_head (self, sut_checkpoint_get (checkpoint, i), claim, error))
          return FALSE;
      }
  if (claim == SUT_CLAIM_UNTIED && !has_head && sut_ties_wants_head (self->exam->config))
    _sut_finding_set_config (
        _sut_exam_add (
            self->exam, SUT_FINDING_TIE, self->table->entry, "%s",
            _ ("config.json says that the head is not tied to this table, but the file has no head. "
               "A loader would fill it with random values.")),
        SUT_TIE_SETTING, "true");
  return TRUE;
}

static int
compare_doubles (const void *a, const void *b)
{
  double x = *(const double *) a, y = *(const double *) b;

  return (x > y) - (x < y);
}

typedef enum
{
  ROW_FINE = -1,
  ROW_FAULT,
  ROW_MENTION,
} Verdict;

typedef struct
{
  const double *norms;
  gint64 count;
  double median, least_own;
} Rows;

static Verdict
judge_row (const Subject *self, const Rows *rows, gint64 row)
{
  const SutPiece *token = self->vocabulary != NULL ? sut_pieces_get (self->vocabulary->tokens, row) : NULL;
  gboolean is_added = token != NULL && token->type == SUT_PIECE_ADDED;
  double norm = rows->norms[row];
  /* New rows are often all given the mean of the old ones. */
  gboolean is_twin =
      (row > 0 && rows->norms[row - 1] == norm) || (row + 1 < rows->count && rows->norms[row + 1] == norm);
  gboolean is_untrained =
      norm <= EMPTY_SHARE * rows->median || (is_added && (is_twin || norm < FRESH_SHARE * rows->least_own));

  if (row == self->padding_row || (self->vocabulary != NULL && token == NULL))
    return ROW_FINE;
  if (!is_untrained)
    return norm < FAINT_SHARE * rows->median ? ROW_MENTION : ROW_FINE;
  /* Without a tokenizer, the first rows may be for padding and the last ones may be padding. */
  if (token == NULL)
    return row < 4 || rows->norms[rows->count - 1] <= EMPTY_SHARE * rows->median ? ROW_MENTION : ROW_FAULT;
  return token->type == SUT_PIECE_UNUSED || token->type == SUT_PIECE_BYTE || token->type == SUT_PIECE_UNKNOWN
                 || strstr (token->text, "unused") != NULL || strstr (token->text, "reserved") != NULL
                 || sut_piece_get_sentinel (token) >= 0
             ? ROW_MENTION
             : ROW_FAULT;
}

static void
report_rows (const Subject *self, const SutVocabAxis *table, const Rows *rows, Verdict verdict)
{
  g_autoptr (GString) examples = g_string_new (NULL);
  gint64 index[2] = { 0 };
  long long count = 0;
  SutFinding *finding;

  for (gint64 row = 0; row < rows->count; row++)
    if (judge_row (self, rows, row) == verdict && count++ < MAX_EXAMPLES)
      {
        const SutPiece *token =
            self->vocabulary != NULL ? sut_pieces_get (self->vocabulary->tokens, row) : NULL;
        g_autofree char *text = token != NULL ? sut_piece_dup_visible_text (token) : NULL;

        index[table->axis] = count == 1 ? row : index[table->axis];
        g_string_append_printf (examples, count > 1 ? ", %" G_GINT64_FORMAT : "%" G_GINT64_FORMAT, row);
        if (text != NULL)
          g_string_append_printf (examples, " “%s”", text);
      }
  if (count == 0)
    return;
  finding = _sut_exam_add (self->exam, SUT_FINDING_UNTRAINED_ROWS, table->entry,
                           g_dngettext (GETTEXT_PACKAGE, "%lld token's row looks untrained: %s%s.",
                                        "%lld tokens' rows look untrained: %s%s.", count),
                           count, examples->str, count > MAX_EXAMPLES ? ", …" : "");
  finding->is_mention = verdict == ROW_MENTION;
  _sut_finding_set_index (finding, index, 2);
}

static gboolean
check_rows (const Subject *self, const SutVocabAxis *table, GError **error)
{
  g_autoptr (SutNorms) norms = sut_norms_compute (table->entry->tensor, self->exam->job, error);
  g_autofree double *sorted = NULL;
  Rows rows = { .least_own = G_MAXDOUBLE };

  if (norms == NULL)
    return FALSE;
  rows.norms = table->axis == 0 ? norms->rows : norms->columns;
  rows.count = table->axis == 0 ? norms->n_rows : norms->n_columns;
  if (rows.count == 0)
    return TRUE;
  sorted = g_memdup2 (rows.norms, rows.count * sizeof *sorted);
  qsort (sorted, rows.count, sizeof *sorted, compare_doubles);
  /* A constant table has been reported as that. */
  if (sorted[0] == sorted[rows.count - 1])
    return TRUE;
  rows.median = sorted[rows.count / 2];
  for (gint64 row = 0; self->vocabulary != NULL && row < rows.count; row++)
    {
      const SutPiece *token = sut_pieces_get (self->vocabulary->tokens, row);

      if (token != NULL && token->type == SUT_PIECE_NORMAL)
        rows.least_own = MIN (rows.least_own, rows.norms[row]);
    }
  rows.least_own = MIN (rows.least_own, rows.median);
  report_rows (self, table, &rows, ROW_FAULT);
  report_rows (self, table, &rows, ROW_MENTION);
  return TRUE;
}

static gboolean
check_tables (Subject *self, GError **error)
{
  g_autoptr (GArray) axes =
      sut_vocab_axes_find (self->exam->model->checkpoint, self->n_rows, NULL, NULL, NULL, NULL);
  guint n_matrices = 0;

  self->table = axes != NULL ? sut_vocab_axes_get_table (axes) : NULL;
  if (self->table == NULL)
    return TRUE;
  check_sizes (self);
  for (guint i = 0; i < axes->len; i++)
    {
      const SutVocabAxis *table = &g_array_index (axes, SutVocabAxis, i);

      if (table->kind != SUT_SLICES_WEIGHTS || table->entry->tensor->rank != 2
          || table->entry->tensor->shape[!table->axis] < 2)
        continue;
      n_matrices += !sut_ties_is_shared_alias (table->entry);
      if (!sut_tensor_is_opaque (table->entry->tensor) && strstr (table->entry->path->key, "lora_") == NULL
          && !check_rows (self, table, error))
        return FALSE;
    }
  return check_tie (self, n_matrices, error);
}

gboolean
_sut_exam_check_vocabulary (SutExam *exam, GError **error)
{
  g_autoptr (SutVocabulary) vocabulary = read_vocabulary (exam);
  g_autoptr (SutJsonDoc) generation = sut_ties_read_json (exam->model, "generation_config.json");
  Subject self = { exam, vocabulary, .padding_row = SUT_NO_ID };

  sut_json_int (_sut_exam_find_setting (exam, "vocab_size", NULL), &self.declared);
  if (vocabulary != NULL)
    {
      self.declared = vocabulary->declared_size;
      self.n_rows = vocabulary->n_rows;
      self.padding_row = vocabulary->roles[SUT_ROLE_PADDING];
    }
  else
    self.n_rows = sut_vocab_axes_count_rows (exam->model->checkpoint, G_MAXINT64, self.declared);
  sut_json_int (_sut_exam_find_setting (exam, "pad_token_id", NULL), &self.padding_row);

  if (exam->config != NULL)
    check_ids (&self, "config.json", sut_json_doc_get_root (exam->config));
  if (generation != NULL)
    check_ids (&self, "generation_config.json", sut_json_doc_get_root (generation));
  return check_tables (&self, error);
}
