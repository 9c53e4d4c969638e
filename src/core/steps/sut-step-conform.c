#include "config.h"

#include "core/formats/sut-tree.h"
#include "core/steps/sut-config.h"
#include "core/steps/sut-link-casts.h"
#include "core/steps/sut-link-losses.h"
#include "core/steps/sut-link-remedy.h"
#include "core/steps/sut-link-traps.h"
#include "core/steps/sut-mapping-account.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

/* The keys that the links leave open. */
typedef struct
{
  GPtrArray *missing, *mismatched, *extra;
} Leftovers;

static void
leftovers_clear (Leftovers *self)
{
  g_ptr_array_unref (self->missing);
  g_ptr_array_unref (self->mismatched);
  g_ptr_array_unref (self->extra);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Leftovers, leftovers_clear)

static gboolean
option_is (SutStep *step, const char *name, const char *choice)
{
  return g_str_equal (sut_step_get (step, name), choice);
}

typedef struct
{
  SutConfig *config;
  SutNotes *losses; /* of the links' casts */
} Plan;

static void
plan_free (Plan *plan)
{
  g_clear_pointer (&plan->config, sut_config_free);
  g_ptr_array_unref (plan->losses);
  g_free (plan);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Plan, plan_free)

static gpointer
conform_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  SutModel *template_model = sut_links_get_template (state->links);
  g_autoptr (Plan) plan = g_new (Plan, 1);

  plan->config = sut_config_read (sut_model_get_side_file (template_model, SUT_CONFIG_NAME) ? template_model
                                                                                            : state->model);
  plan->losses = sut_notes_new ();
  return sut_link_casts_check (state->links, plan->losses, job, error) ? g_steal_pointer (&plan) : NULL;
}

/* A key whose namesake has a prefix was never linked, so either option may keep the template's values. */
static gboolean
allows_mismatches (SutStep *step, SutLinks *open_links, SutMapping *mapping)
{
  SutCheckpoint *table = sut_links_get_template (open_links)->checkpoint;
  guint source;

  if (option_is (step, "mismatch", "template"))
    return TRUE;
  for (guint i = 0; i < table->entries->len; i++)
    if (mapping->targets[i].status == SUT_KEY_MISMATCHED
        && (sut_links_get (open_links, i)
            || sut_key_index_find (sut_links_get_source_index (open_links),
                                   sut_checkpoint_get (table, i)->path->key, &source)))
      return FALSE;
  return option_is (step, "missing", "template");
}

static void
append_mismatches (GString *problems, const GPtrArray *mismatched, SutState *state, SutMapping *mapping)
{
  g_autofree char *list = sut_notes_list_names (mismatched);
  g_autofree char *remedy = sut_link_remedy_describe (state, mapping);

  g_string_append_printf (
      g_string_append_c (problems, ' '),
      ngettext ("%u key has the wrong shape: %s.", "%u keys have the wrong shape: %s.", mismatched->len),
      mismatched->len, list);
  if (remedy)
    g_string_append_printf (problems, " %s %s", remedy,
                            _ ("Or keep the template’s values with --mismatch template."));
  else
    g_string_append_printf (problems, " %s", _ ("Keep the template’s values with --mismatch template."));
}

/* One error names everything that is open, so that the user need not find it out in three runs. */
static gboolean
check_leftovers (SutStep *step, const Leftovers *left, SutState *state, SutMapping *mapping, GError **error)
{
  g_autofree char *missing = sut_notes_list_names (left->missing);
  g_autofree char *extra = sut_notes_list_names (left->extra);
  g_autoptr (GString) problems = g_string_new (NULL);

  if (left->missing->len > 0 && option_is (step, "missing", "error"))
    g_string_append_printf (
        g_string_append_c (problems, ' '),
        ngettext ("%u key of the template is not linked: %s. Link it, or keep the template’s "
                  "values with --missing template.",
                  "%u keys of the template are not linked: %s. Link them, or keep the "
                  "template’s values with --missing template.",
                  left->missing->len),
        left->missing->len, missing);
  if (left->mismatched->len > 0 && !allows_mismatches (step, state->links, mapping))
    append_mismatches (problems, left->mismatched, state, mapping);
  if (left->extra->len > 0 && option_is (step, "extra", "error"))
    g_string_append_printf (
        g_string_append_c (problems, ' '),
        ngettext ("%u tensor of the model is not used: %s. Link it, or choose --extra drop or "
                  "--extra keep.",
                  "%u tensors of the model are not used: %s. Link them, or choose --extra "
                  "drop or --extra keep.",
                  left->extra->len),
        left->extra->len, extra);
  return problems->len == 0 || sut_fail (error, SUT_ERROR_MISMATCH, "%s", problems->str + 1);
}

/* @views has the first link of each identity, so that tied sources stay tied through an operation.
 *
 * The entry keeps the template's origin, which knows its place in the template's structure. Only the source's
 * file can say what an encoded tensor's bytes mean, though. Returns: (transfer full) */
static SutEntry *
fill_entry (SutMapping *mapping, guint target, GHashTable *views)
{
  SutEntry *entry = sut_checkpoint_get (sut_links_get_template (mapping->links)->checkpoint, target);
  const SutKeyFate *fate = &mapping->targets[target];
  const SutLink *link = sut_links_get (mapping->links, fate->leader);

  if (fate->status != SUT_KEY_LINKED && fate->status != SUT_KEY_TIED)
    return sut_entry_ref (entry);
  if (link->identity && g_hash_table_contains (views, link->identity))
    link = g_hash_table_lookup (views, link->identity);
  else if (link->identity)
    g_hash_table_insert (views, link->identity, (gpointer) link);
  if (link->tensor->encoding)
    return sut_entry_derive (sut_checkpoint_get (sut_links_get_source (mapping->links), link->sources[0]),
                             entry->path, link->tensor);
  return sut_entry_derive (entry, NULL, link->tensor);
}

static gboolean
add_extras (SutCheckpoint *result, SutMapping *mapping, GError **error)
{
  SutCheckpoint *source = sut_links_get_source (mapping->links);
  g_autoptr (SutTree) tree = NULL;

  for (guint i = 0; i < source->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (source, i);

      if (mapping->sources[i].status != SUT_KEY_FREE)
        continue;
      if (sut_checkpoint_lookup (sut_links_get_template (mapping->links)->checkpoint, entry->path->key))
        return sut_fail (
            error, SUT_ERROR_MISMATCH,
            _ ("“%s” cannot be kept, because the template has a key of that name. Link it, or rename "
               "it before the template."),
            entry->path->key);
      sut_checkpoint_add (result, entry);
    }
  tree = sut_tree_new (result, error);
  return tree != NULL;
}

static SutCheckpoint *
fill_template (SutMapping *mapping, gboolean keep_extras, GError **error)
{
  SutCheckpoint *table = sut_links_get_template (mapping->links)->checkpoint;
  g_autoptr (SutCheckpoint) result = sut_checkpoint_derive (table);
  g_autoptr (GHashTable) views = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < table->entries->len; i++)
    {
      g_autoptr (SutEntry) entry = fill_entry (mapping, i, views);

      sut_checkpoint_add (result, entry);
    }
  return !keep_extras || add_extras (result, mapping, error) ? g_steal_pointer (&result) : NULL;
}

static gboolean
has_tokenizer (SutModel *model)
{
  for (guint i = 0; i < model->side_files->len; i++)
    if (sut_is_tokenizer_file (((SutSideFile *) model->side_files->pdata[i])->name))
      return TRUE;
  return FALSE;
}

/* A tokenizer's files go together, and so do a configuration and the rest. Where the template has no such
 * set, the model keeps its own. */
static void
take_side_files (SutModel *result, SutModel *source, SutModel *template_model, SutNotes *notes)
{
  gboolean keeps_tokenizer = !has_tokenizer (template_model);
  gboolean keeps_rest = !sut_model_get_side_file (template_model, SUT_CONFIG_NAME);
  g_autoptr (GPtrArray) kept = g_ptr_array_new ();
  g_autofree char *list = NULL;

  sut_model_adopt_side_files (result, template_model);
  for (guint i = 0; i < source->side_files->len; i++)
    {
      SutSideFile *file = g_ptr_array_index (source->side_files, i);

      if ((sut_is_tokenizer_file (file->name) ? keeps_tokenizer : keeps_rest)
          && !sut_model_get_side_file (result, file->name))
        {
          sut_model_set_side_file (result, file);
          g_ptr_array_add (kept, file->name);
        }
    }
  if (template_model->side_files->len > 0 && source->side_files->len > kept->len)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("The template’s side files replace the model’s."));
  list = sut_notes_list_names (kept);
  if (kept->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO, _ ("The model keeps its own side files: %s."), list);
}

/* A framework that ties these keys on loading would overwrite one tensor with the other. */
static void
warn_of_broken_ties (SutCheckpoint *table, SutCheckpoint *result, SutNotes *notes)
{
  const GPtrArray *ties = sut_checkpoint_get_ties (table);

  for (guint i = 0; i < ties->len; i++)
    {
      const GPtrArray *tie = g_ptr_array_index (ties, i);
      const char *first = ((SutEntry *) tie->pdata[0])->path->key;

      for (guint j = 1; j < tie->len; j++)
        {
          const char *key = ((SutEntry *) tie->pdata[j])->path->key;

          if (sut_checkpoint_lookup (result, key)->tensor != sut_checkpoint_lookup (result, first)->tensor)
            {
              sut_notes_add (notes, SUT_NOTE_WARNING,
                             _ ("The template ties “%s” to “%s”, but they get separate tensors."), key,
                             first);
              break;
            }
        }
    }
}

static void
describe_leftovers (const Leftovers *left, gboolean keep_extras, SutNotes *notes)
{
  g_autofree char *missing = sut_notes_list_names (left->missing);
  g_autofree char *mismatched = sut_notes_list_names (left->mismatched);
  g_autofree char *extra = sut_notes_list_names (left->extra);

  if (left->missing->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u key is not linked, and keeps the template’s values: %s.",
                             "%u keys are not linked, and keep the template’s values: %s.",
                             left->missing->len),
                   left->missing->len, missing);
  if (left->mismatched->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   ngettext ("%u key has the wrong shape, and keeps the template’s values: %s.",
                             "%u keys have the wrong shape, and keep the template’s values: %s.",
                             left->mismatched->len),
                   left->mismatched->len, mismatched);
  if (left->extra->len > 0 && keep_extras)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("Kept %u tensor that the template lacks: %s.",
                             "Kept %u tensors that the template lacks: %s.", left->extra->len),
                   left->extra->len, extra);
  else if (left->extra->len > 0)
    sut_notes_add (
        notes, SUT_NOTE_WARNING,
        ngettext ("Dropped %u unused tensor: %s.", "Dropped %u unused tensors: %s.", left->extra->len),
        left->extra->len, extra);
}

static void
describe (SutMapping *mapping, SutNotes *notes)
{
  SutCheckpoint *source = sut_links_get_source (mapping->links);
  g_autoptr (GPtrArray) aliases = sut_mapping_list_keys (source, mapping->sources, SUT_KEY_TIED);
  g_autoptr (GPtrArray) values = sut_mapping_list_keys (source, mapping->sources, SUT_KEY_VALUE);
  g_autofree char *alias_list = sut_notes_list_names (aliases);
  g_autofree char *value_list = sut_notes_list_names (values);
  guint filled =
      sut_mapping_count_targets (mapping, SUT_KEY_LINKED) + sut_mapping_count_targets (mapping, SUT_KEY_TIED);

  sut_notes_add (notes, SUT_NOTE_INFO,
                 ngettext ("Filled %u key of the template.", "Filled %u keys of the template.", filled),
                 filled);
  sut_mapping_describe_treatments (mapping, notes);
  if (aliases->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("%u key is tied to a linked one, so nothing is lost with it: %s.",
                             "%u keys are tied to linked ones, so nothing is lost with them: %s.",
                             aliases->len),
                   aliases->len, alias_list);
  if (values->len > 0)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   ngettext ("%u plain value of the model does not come along: %s.",
                             "%u plain values of the model do not come along: %s.", values->len),
                   values->len, value_list);
}

static SutState *
conform_apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  const Plan *plan = prepared;
  SutModel *template_model = sut_links_get_template (state->links);
  gboolean keep_extras = option_is (step, "extra", "keep");
  g_autoptr (SutMapping) mapping = sut_mapping_new_settled (state->links);
  g_auto (Leftovers) left = {
    .missing = sut_mapping_list_keys (template_model->checkpoint, mapping->targets, SUT_KEY_FREE),
    .mismatched = sut_mapping_list_mismatches (mapping),
    .extra = sut_mapping_list_keys (state->model->checkpoint, mapping->sources, SUT_KEY_FREE),
  };
  g_autoptr (SutCheckpoint) checkpoint = NULL;
  g_autoptr (SutModel) model = NULL;
  SutState *result;

  if (!check_leftovers (step, &left, state, mapping, error))
    return NULL;
  mapping->keeps_extras = keep_extras;
  checkpoint = fill_template (mapping, keep_extras, error);
  if (!checkpoint)
    return NULL;

  model = sut_model_derive (state->model, checkpoint);
  result = sut_state_new (model);
  result->mapping = sut_mapping_ref (mapping);
  describe (mapping, result->notes);
  describe_leftovers (&left, keep_extras, result->notes);
  sut_link_losses_note (mapping->links, result->notes);
  sut_notes_extend (result->notes, plan->losses);
  warn_of_broken_ties (template_model->checkpoint, checkpoint, result->notes);
  sut_link_traps_note (state->links, result->notes);
  take_side_files (model, state->model, template_model, result->notes);
  sut_config_update_dtype (plan->config, model, result->notes);
  return result;
}

static const char *const fill_choices[] = { "error", "template", NULL };
static const char *const extra_choices[] = { "error", "drop", "keep", NULL };

static const SutOption options[] = {
  { "missing", SUT_OPTION_CHOICE, 0, "HOW", N_ ("For keys of the template that nothing is linked to."),
    "error", fill_choices },
  { "mismatch", SUT_OPTION_CHOICE, 0, "HOW", N_ ("For keys of the template whose tensor has another shape."),
    "error", fill_choices },
  { "extra", SUT_OPTION_CHOICE, 0, "HOW", N_ ("For tensors of the model that no link uses."), "error",
    extra_choices },
  { NULL },
};

const SutStepType sut_step_conform = {
  .name = "conform",
  .summary = N_ ("Gives the model the template’s keys, order and side files, with its own dtypes and ties."),
  .example = "conform --mismatch template --extra drop",
  .options = options,
  .while_mapping = TRUE,
  .prepare = conform_prepare,
  .free_prepared = (GDestroyNotify) plan_free,
  .apply = conform_apply,
};
