#include "core/steps/sut-link-casts.h"

#include "core/steps/sut-overflow.h"
#include "core/tensor/sut-operation.h"
#include "core/tensor/sut-views.h"

/* The tensors that are cast to one dtype, and the keys that they fill. */
typedef struct
{
  GPtrArray *tensors, *keys;
} Casts;

/* The other operations only move values, so each cast meets those that the one before it left. */
static void
add_casts (Casts *casts, SutTensor *input, const GArray *dtypes, const char *key)
{
  g_autoptr (SutTensor) tensor = sut_tensor_ref (input);

  for (guint i = 0; i < dtypes->len; i++)
    {
      SutDtype dtype = g_array_index (dtypes, SutDtype, i);

      g_ptr_array_add (casts[dtype].tensors, tensor);
      g_ptr_array_add (casts[dtype].keys, (gpointer) key);
      tensor = sut_tensor_cast (tensor, dtype);
    }
}

static void
add_link (Casts *casts, SutCheckpoint *source, const SutLink *link, const char *key)
{
  g_auto (GStrv) words = g_strsplit (link->route.operations, " ", -1);
  g_autoptr (GArray) dtypes = g_array_new (FALSE, FALSE, sizeof (SutDtype));
  g_autoptr (GString) moves = g_string_new (NULL);
  g_autoptr (SutLink) uncast = NULL;
  SutRoute route = link->route;
  SutOperation operation;

  for (char **word = words; *word; word++)
    if (sut_operation_parse (&operation, *word, NULL) && operation.kind == SUT_OPERATION_CAST)
      g_array_append_val (dtypes, operation.dtype);
    else
      g_string_append_printf (moves, "%s%s", moves->len > 0 ? " " : "", *word);
  route.operations = moves->str;
  uncast = sut_link_new (source, link->sources, link->n_sources, &route, NULL);
  if (uncast)
    add_casts (casts, uncast->tensor, dtypes, key);
  /* Sources of several dtypes cannot be joined without their cast. */
  for (guint i = 0; !uncast && i < link->n_sources; i++)
    add_casts (casts, sut_checkpoint_get (source, link->sources[i])->tensor, dtypes, key);
}

gboolean
sut_link_casts_check (SutLinks *links, SutNotes *notes, SutJob *job, GError **error)
{
  SutCheckpoint *table = sut_links_get_template (links)->checkpoint;
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  Casts casts[SUT_N_DTYPES];
  gboolean ok = TRUE;

  for (int dtype = 0; dtype < SUT_N_DTYPES; dtype++)
    casts[dtype] =
        (Casts){ g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref), g_ptr_array_new () };
  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutLink *link = sut_links_get (links, i);

      if (sut_links_is_filled (links, i) && sut_link_is_cast (link) && link->identity
          && g_hash_table_add (seen, link->identity))
        add_link (casts, sut_links_get_source (links), link, sut_checkpoint_get (table, i)->path->key);
    }
  for (int dtype = 0; dtype < SUT_N_DTYPES; dtype++)
    {
      if (ok && casts[dtype].tensors->len > 0)
        ok = sut_overflow_check (casts[dtype].tensors, casts[dtype].keys, dtype, notes, job, error);
      g_ptr_array_unref (casts[dtype].tensors);
      g_ptr_array_unref (casts[dtype].keys);
    }
  return ok;
}
