#include "config.h"

#include "core/analysis/sut-health-private.h"

#include "core/model/sut-keys.h"

#include <glib/gi18n-lib.h>

/* Finding the plainest pattern takes a pass over all keys. */
#define MAX_PLAIN_PATTERNS 200

static void
finding_free (gpointer data)
{
  SutFinding *self = data;

  g_free (self->text);
  g_free (self->key);
  g_clear_pointer (&self->index, g_array_unref);
  g_free (self->file);
  g_free (self->step);
  g_free (self);
}

SutFinding *
_sut_exam_add (SutExam *self, SutFindingKind kind, const SutEntry *entry, const char *format, ...)
{
  SutFinding *finding = g_new0 (SutFinding, 1);
  va_list arguments;

  va_start (arguments, format);
  finding->text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  finding->kind = kind;
  finding->key = entry != NULL ? g_strdup (entry->path->key) : NULL;
  g_ptr_array_add (self->findings, finding);
  return finding;
}

void
_sut_finding_set_index (SutFinding *self, const gint64 *index, int rank)
{
  self->index = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *index), index, rank);
}

char *
_sut_exam_quote (const char *word)
{
  gboolean is_plain =
      *word != '\0' && word[strspn (word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./")] == '\0';

  return is_plain ? g_strdup (word) : g_shell_quote (word);
}

void
_sut_finding_set_config (SutFinding *self, const char *name, const char *value)
{
  g_autofree char *word = _sut_exam_quote (name);

  self->file = g_strdup ("config.json");
  self->step = g_strdup_printf ("config %s %s", word, value);
}

char *
_sut_exam_dup_word (SutExam *self, const SutEntry *entry)
{
  g_autofree char *pattern = self->findings->len < MAX_PLAIN_PATTERNS
                                 ? sut_keys_dup_pattern (self->model->checkpoint, entry->path->key)
                                 : sut_pattern_escape (entry->path->key);

  return _sut_exam_quote (pattern);
}

const SutJson *
_sut_exam_find_setting (SutExam *self, const char *name, char **path)
{
  const SutJson *root = self->config != NULL ? sut_json_doc_get_root (self->config) : NULL;
  const SutJson *own = sut_json_member (root, name);

  if (path != NULL)
    *path = g_strconcat (own != NULL ? "" : "text_config.", name, NULL);
  return own != NULL ? own : sut_json_member (sut_json_member (root, "text_config"), name);
}

static void
read_config (SutExam *self)
{
  SutSideFile *file = sut_model_get_side_file (self->model, "config.json");
  g_autoptr (GError) error = NULL;

  if (file != NULL && (self->config = sut_side_file_read_json (file, &error)) == NULL)
    _sut_exam_add (self, SUT_FINDING_UNCHECKED, NULL, "%s", error->message)->file = g_strdup (file->name);
}

static int
compare_findings (gconstpointer a, gconstpointer b)
{
  const SutFinding *x = *(SutFinding *const *) a, *y = *(SutFinding *const *) b;

  return x->is_mention != y->is_mention ? x->is_mention - y->is_mention : (int) x->kind - (int) y->kind;
}

GPtrArray *
sut_health_check (SutModel *model, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (finding_free);
  SutExam exam = { model, NULL, findings, job };
  gboolean done;

  read_config (&exam);
  _sut_exam_check_layers (&exam);
  done = _sut_exam_check_values (&exam, error) && _sut_exam_check_vocabulary (&exam, error);
  g_clear_pointer (&exam.config, sut_json_doc_unref);
  g_ptr_array_sort (findings, compare_findings);
  return done ? g_steal_pointer (&findings) : NULL;
}

static const struct
{
  const char *name, *title;
} kinds[SUT_N_FINDING_KINDS] = {
  [SUT_FINDING_NAN] = { "nan", N_ ("NaN") },
  [SUT_FINDING_INFINITY] = { "infinity", N_ ("Infinity") },
  [SUT_FINDING_CONSTANT] = { "constant", N_ ("Constant tensor") },
  [SUT_FINDING_UNTRAINED_ROWS] = { "untrained_rows", N_ ("Untrained rows") },
  [SUT_FINDING_MISSING_LAYER] = { "missing_layer", N_ ("Missing layer") },
  [SUT_FINDING_VOCABULARY_SIZE] = { "vocab_size", N_ ("Vocabulary size") },
  [SUT_FINDING_TIE] = { "tie", N_ ("Tie") },
  [SUT_FINDING_ID_RANGE] = { "id_range", N_ ("Id out of range") },
  [SUT_FINDING_TOKENIZER] = { "tokenizer", N_ ("Tokenizer files") },
  [SUT_FINDING_UNCHECKED] = { "unchecked", N_ ("Not checked") },
};

const char *
sut_finding_kind_name (SutFindingKind kind)
{
  return kinds[kind].name;
}

const char *
sut_finding_kind_title (SutFindingKind kind)
{
  return _ (kinds[kind].title);
}
