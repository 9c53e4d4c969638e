/* Layers that are missing from a stack, in whole or in part. */
#include "config.h"

#include "core/analysis/sut-health-private.h"

#include "core/analysis/sut-model-map.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  SutExam *exam;
  SutDiff *diff; /* of the model with itself, for its map */
  const SutMapSection *section;
} Stack;

/* The modules of a Sequential are numbered with gaps where they have no weights. Unlike the blocks of a
 * stack, they have no modules inside. */
static gboolean
is_stack (const SutMapSection *section)
{
  g_autofree char *name = g_utf8_make_valid (section->name, -1);

  if (!g_regex_match_simple ("(^|[./])(h|blk)$|(layer|block)s?[0-9]*$", name, G_REGEX_CASELESS, 0))
    return FALSE;
  for (guint role = 0; role < section->roles->len; role++)
    if (strpbrk (section->roles->pdata[role], "./") != NULL)
      return TRUE;
  return FALSE;
}

static gint64
get_number (const Stack *self, guint layer)
{
  return MIN (g_ascii_strtoll (self->section->layers->pdata[layer], NULL, 10), G_MAXINT32);
}

/* Returns: a tensor of @layer, to lead to. */
static const SutEntry *
get_first_entry (const Stack *self, guint layer)
{
  guint role = 0;

  while (sut_map_section_get (self->section, layer, role) == SUT_MAP_EMPTY)
    role++;
  return sut_diff_get_pair (self->diff, sut_map_section_get (self->section, layer, role))->a;
}

/* Returns: (transfer full): the step that numbers the remaining layers without a gap. */
static char *
dup_closing_step (const Stack *self)
{
  /* Any of its keys names the stack. */
  g_autofree char *word = _sut_exam_dup_word (self->exam, get_first_entry (self, 0));
  GString *step = g_string_new ("layers");

  for (guint first = 0, last = 0; first < self->section->layers->len; first = ++last)
    {
      while (last + 1 < self->section->layers->len
             && get_number (self, last + 1) == get_number (self, last) + 1)
        last++;
      g_string_append_printf (step, "%c%" G_GINT64_FORMAT, first > 0 ? ',' : ' ', get_number (self, first));
      if (last > first)
        g_string_append_printf (step, "-%" G_GINT64_FORMAT, get_number (self, last));
    }
  g_string_append_printf (step, " --stack %s", word);
  return g_string_free (step, FALSE);
}

/* Returns: whether there is one. A stack may begin at 1, unless the configuration counts on a layer 0. */
static gboolean
check_gaps (const Stack *self, gint64 declared)
{
  gint64 last = get_number (self, self->section->layers->len - 1);
  gint64 expected = get_number (self, 0) == 1 && declared != last + 1 ? 1 : 0;
  GPtrArray *findings = self->exam->findings;
  guint before = findings->len;

  for (guint layer = 0; layer < self->section->layers->len; expected = get_number (self, layer++) + 1)
    {
      long long first = expected, end = get_number (self, layer);

      if (end - first == 1)
        _sut_exam_add (self->exam, SUT_FINDING_MISSING_LAYER, get_first_entry (self, layer),
                       _ ("%s has no layer %lld."), self->section->name, first);
      else if (end > first)
        _sut_exam_add (self->exam, SUT_FINDING_MISSING_LAYER, get_first_entry (self, layer),
                       _ ("%s has no layers %lld to %lld."), self->section->name, first, end - 1);
    }
  /* One step closes all gaps. */
  if (findings->len > before)
    ((SutFinding *) findings->pdata[before])->step = dup_closing_step (self);
  return findings->len > before;
}

/* A layer that has parts of its own is of another design, and is not expected to have the others' parts. */
static void
check_parts (const Stack *self)
{
  const SutMapSection *section = self->section;
  guint n_layers = section->layers->len;
  g_autofree guint *counts = g_new0 (guint, section->roles->len);

  for (guint layer = 0; layer < n_layers; layer++)
    for (guint role = 0; role < section->roles->len; role++)
      counts[role] += sut_map_section_get (section, layer, role) != SUT_MAP_EMPTY;

  for (guint layer = 0; n_layers > 2 && layer < n_layers; layer++)
    {
      g_autoptr (GPtrArray) lacking = g_ptr_array_new ();
      g_autofree char *names = NULL;
      gboolean is_unlike = FALSE;

      for (guint role = 0; role < section->roles->len; role++)
        if (sut_map_section_get (section, layer, role) != SUT_MAP_EMPTY)
          is_unlike |= counts[role] == 1;
        else if (counts[role] == n_layers - 1)
          g_ptr_array_add (lacking, section->roles->pdata[role]);
      if (lacking->len == 0 || is_unlike)
        continue;
      names = sut_notes_list_names (lacking);
      /* The two ends of a stack often go without a norm, or a change of resolution. */
      _sut_exam_add (self->exam, SUT_FINDING_MISSING_LAYER, get_first_entry (self, layer),
                     _ ("Layer %s of %s lacks what all the others have: %s."),
                     (char *) section->layers->pdata[layer], section->name, names)
          ->is_mention = (layer == 0 || layer == n_layers - 1)
                         && (strstr (names, "sampl") != NULL || strstr (names, "norm") != NULL);
    }
}

/* Returns: the number of layers that the configuration gives the stack, or -1. @path: (out) */
static gint64
find_declared (const Stack *self, guint n_stacks, char **path)
{
  static const char *const plain[] = { "num_hidden_layers", "n_layer", "n_layers", "num_layers", NULL };
  static const char *const encoder[] = { "encoder_layers", "num_encoder_layers", "num_layers", NULL };
  static const char *const decoder[] = { "decoder_layers", "num_decoder_layers", "num_layers", NULL };
  const char *const *lists[] = { strstr (self->section->name, "decoder") != NULL   ? decoder
                                 : strstr (self->section->name, "encoder") != NULL ? encoder
                                                                                   : NULL,
                                 n_stacks == 1 ? plain : NULL };
  const SutJson *root = self->exam->config != NULL ? sut_json_doc_get_root (self->exam->config) : NULL;
  gint64 count;

  /* These hold more layers than they say, or fewer that they share. */
  if (sut_json_member (root, "num_nextn_predict_layers") != NULL
      || sut_json_member (root, "num_hidden_groups") != NULL)
    return -1;
  for (gsize i = 0; n_stacks <= 2 && i < G_N_ELEMENTS (lists); i++)
    for (const char *const *name = lists[i]; name != NULL && *name != NULL; name++)
      if (sut_json_int (sut_json_member (root, *name), &count))
        {
          *path = g_strdup (*name);
          return count;
        }
  return -1;
}

static void
check_stack (const Stack *self, guint n_stacks)
{
  g_autofree char *path = NULL;
  gint64 declared = find_declared (self, n_stacks, &path);
  guint count = self->section->layers->len;
  g_autofree char *value = g_strdup_printf ("%u", count);

  check_parts (self);
  if (check_gaps (self, declared) || declared < 0 || declared == count)
    return;
  _sut_finding_set_config (
      _sut_exam_add (self->exam, SUT_FINDING_MISSING_LAYER, get_first_entry (self, count - 1),
                     g_dngettext (GETTEXT_PACKAGE, "%s has %u layer, but %s in config.json is %lld.",
                                  "%s has %u layers, but %s in config.json is %lld.", count),
                     self->section->name, count, path, (long long) declared),
      path, value);
}

void
_sut_exam_check_layers (SutExam *self)
{
  g_autoptr (SutDiff) diff = sut_diff_new (self->model->checkpoint, self->model->checkpoint, NULL);
  g_autoptr (GPtrArray) sections = sut_model_map_new (diff);

  /* An adapter has just the layers that it was asked to change. */
  if (sut_model_get_side_file (self->model, "adapter_config.json") != NULL)
    return;
  for (guint i = sections->len; i-- > 0;)
    if (!is_stack (sections->pdata[i]))
      g_ptr_array_remove_index (sections, i);
  for (guint i = 0; i < sections->len; i++)
    check_stack (&(Stack){ self, diff, sections->pdata[i] }, sections->len);
}
