#include "config.h"

#include "core/steps/sut-link-remedy.h"

#include "core/steps/sut-drop-fitting.h"
#include "core/steps/sut-suggestion-steps.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* Returns: (transfer full) (nullable): the plainest link of one tensor that fits @target. */
static SutSuggestion *
suggest (const SutLink *link, guint target, SutTensor *wanted)
{
  SutTensor *found = link->tensor;
  g_autoptr (GPtrArray) fittings = NULL;
  SutSuggestion *suggestion;
  g_autoptr (GStrvBuilder) operations = NULL;
  g_auto (GStrv) earlier = NULL;

  if (link->n_sources > 1 || link->route.is_part || link->route.layering != SUT_LAYERS_NONE
      || sut_link_is_transformed (link) || sut_tensor_is_opaque (found))
    return NULL;
  fittings = sut_fittings_list ((SutFittingSide){ &(GPtrArray){ (gpointer *) &found, 1 }, 1 },
                                (SutFittingSide){ &(GPtrArray){ (gpointer *) &wanted, 1 }, 1 }, FALSE);
  if (fittings->len == 0)
    return NULL;
  operations = g_strv_builder_new ();
  earlier = g_strsplit (link->route.operations, " ", -1);
  g_strv_builder_addv (operations, (const char **) earlier);
  /* The options are --then and its operations. */
  g_strv_builder_addv (operations, (const char **) ((SutFitting *) fittings->pdata[0])->options + 1);
  suggestion = sut_suggestion_new ();
  g_array_append_val (suggestion->sources, link->sources[0]);
  g_array_append_val (suggestion->targets, target);
  g_strfreev (suggestion->operations);
  suggestion->operations = g_strv_builder_end (operations);
  return suggestion;
}

/* Whether a join, a stack or a layer would fit if each of its tensors were transposed. */
static gboolean
fits_transposed (SutCheckpoint *source, const SutLink *link, SutTensor *wanted)
{
  g_autofree char *operations = g_strstrip (g_strconcat (link->route.operations, " transpose", NULL));
  g_autoptr (SutLink) turned = NULL;
  SutRoute route = link->route;

  if (strstr (route.operations, "transpose"))
    return FALSE;
  route.operations = operations;
  turned = sut_link_new (source, link->sources, link->n_sources, &route, NULL);
  return turned && sut_tensor_same_shape (turned->tensor, wanted);
}

static void
append_rules (GString *text, SutState *state, const GPtrArray *suggestions)
{
  g_autoptr (SutProposal) proposal = sut_propose_suggestions (state, suggestions);
  g_autoptr (GPtrArray) rules = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;

  for (guint i = 0; i < proposal->steps->len; i++)
    {
      g_autofree char *rule = sut_step_to_text (proposal->steps->pdata[i], NULL);

      g_ptr_array_add (rules, g_strdup_printf (_ ("“%s”"), rule));
    }
  list = sut_notes_list_names (rules);
  g_string_append_printf (g_string_append_c (text, ' '),
                          ngettext ("An operation would make %u key fit: %s.",
                                    "Operations would make %u keys fit: %s.", suggestions->len),
                          suggestions->len, list);
}

char *
sut_link_remedy_describe (SutState *state, SutMapping *mapping)
{
  SutCheckpoint *table = sut_links_get_template (mapping->links)->checkpoint;
  g_autoptr (GPtrArray) suggestions = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_suggestion_unref);
  g_autoptr (GPtrArray) turnable = g_ptr_array_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *list = NULL;
  const char *square = NULL;
  gboolean transposes = FALSE;

  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (table, i);
      const SutLink *link = sut_links_get (mapping->links, i);
      SutSuggestion *suggestion;

      if (link && !square && mapping->targets[i].status == SUT_KEY_LINKED && sut_link_is_copied_square (link))
        square = entry->path->key;
      if (!link || mapping->targets[i].status != SUT_KEY_MISMATCHED)
        continue;
      suggestion = suggest (link, i, entry->tensor);
      if (suggestion)
        {
          g_ptr_array_add (suggestions, suggestion);
          transposes |= g_strv_contains ((const char *const *) suggestion->operations, "transpose");
        }
      else if (fits_transposed (sut_links_get_source (mapping->links), link, entry->tensor))
        g_ptr_array_add (turnable, (gpointer) entry->path->key);
    }

  if (suggestions->len > 0)
    append_rules (text, state, suggestions);
  list = sut_notes_list_names (turnable);
  if (turnable->len > 0)
    g_string_append_printf (g_string_append_c (text, ' '),
                            ngettext ("%u key would fit if its link had --then transpose: %s.",
                                      "%u keys would fit if their links had --then transpose: %s.",
                                      turnable->len),
                            turnable->len, list);
  if (square && (transposes || turnable->len > 0))
    g_string_append_printf (
        g_string_append_c (text, ' '),
        _ ("Square matrices such as “%s” may need transposing too, though their shapes fit."), square);
  return text->len > 0 ? g_strdup (text->str + 1) : NULL;
}
