#include "config.h"

#include "core/steps/sut-link-traps.h"

#include "core/model/sut-keys.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* Only layers count, since tables of tokens and positions have one layout everywhere. */
static void
warn_of_squares (SutLinks *links, SutNotes *notes)
{
  SutCheckpoint *table = sut_links_get_template (links)->checkpoint;
  g_autoptr (GPtrArray) squares = g_ptr_array_new ();
  g_autofree char *list = NULL;
  gint64 majority = 0;

  for (guint i = 0; i < table->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (table, i);
      const SutLink *link = sut_links_is_filled (links, i) ? sut_links_get (links, i) : NULL;

      if (!link || link->tensor->rank != 2 || MIN (link->tensor->shape[0], link->tensor->shape[1]) < 2
          || !sut_keys_next_number (entry->path->key, &(SutCapture){ entry->path->key, 0 }))
        continue;
      if (link->tensor->shape[0] != link->tensor->shape[1])
        majority += strstr (link->route.operations, "transpose") ? 1 : -1;
      else if (sut_link_is_copied_square (link))
        g_ptr_array_add (squares, entry);
    }
  if (majority <= 0 || squares->len == 0)
    return;
  list = sut_keys_list_names (squares);
  sut_notes_add (
      notes, SUT_NOTE_WARNING,
      ngettext (
          "Most oblong matrices are transposed, but %u square one is not. Check that this is meant: %s.",
          "Most oblong matrices are transposed, but %u square ones are not. Check that this is meant: %s.",
          squares->len),
      squares->len, list);
}

static void
warn_of_gguf_values (SutLinks *links, SutNotes *notes)
{
  static const char gguf_key[] = "token_embd.weight";

  if (!sut_checkpoint_lookup (sut_links_get_source (links), gguf_key)
      != !sut_checkpoint_lookup (sut_links_get_template (links)->checkpoint, gguf_key))
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Converters to GGUF change the values of some models: they add 1 to norms, or fold in "
                      "constants. Links do neither, so compare the outputs of both models."));
}

void
sut_link_traps_note (SutLinks *links, SutNotes *notes)
{
  warn_of_squares (links, notes);
  warn_of_gguf_values (links, notes);
}
