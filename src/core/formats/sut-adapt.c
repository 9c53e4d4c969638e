#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-adapt.h"
#include "core/tensor/sut-views.h"

typedef enum
{
  VALUE_LEFT_OUT,
  OPAQUE_LEFT_OUT,
  DECODED,
  WIDENED,
  UNTIED,
  METADATA_LEFT_OUT,
  N_LOSSES,
} Loss;

typedef struct
{
  const SutCapacity *capacity;
  GHashTable *tensors; /* each tensor seen, to the one that is written */
  GHashTable *keys;    /* of a flat result */
  GPtrArray *losses[N_LOSSES];
} Adapter;

SutEntry *
sut_entry_get_origin_in (const SutEntry *entry, const SutFormat *format)
{
  return entry->origin && entry->origin->structure->format == format ? entry->origin : NULL;
}

static gboolean
is_native (Adapter *adapter, const SutEntry *entry)
{
  if (entry->tensor && entry->tensor->encoding && adapter->capacity->holds_encoded)
    return adapter->capacity->holds_encoded (entry->tensor);
  return sut_entry_has_original_leaf (entry) && sut_entry_get_origin_in (entry, adapter->capacity->format);
}

static void
record (Adapter *adapter, Loss loss, const SutEntry *entry)
{
  g_ptr_array_add (adapter->losses[loss], (gpointer) entry->path->key);
}

/* A dtype that holds every value of @dtype exactly. */
static SutDtype
widen (SutDtype dtype)
{
  if (dtype == SUT_DTYPE_INT4 || dtype == SUT_DTYPE_UINT4)
    return dtype == SUT_DTYPE_INT4 ? SUT_DTYPE_INT8 : SUT_DTYPE_UINT8;
  return sut_dtype_kind (dtype) == SUT_KIND_FLOAT && sut_dtype_size (dtype) < 4 ? SUT_DTYPE_FLOAT32 : dtype;
}

/* Returns: (transfer none): the tensor to write for @entry. */
static SutTensor *
adapt_tensor (Adapter *adapter, SutEntry *entry, GError **error)
{
  const SutCapacity *capacity = adapter->capacity;
  SutTensor *tensor = g_hash_table_lookup (adapter->tensors, entry->tensor);
  SutDtype dtype = entry->tensor->dtype;

  if (tensor)
    {
      if (!capacity->ties)
        record (adapter, UNTIED, entry);
      return tensor;
    }
  if (is_native (adapter, entry) || (!entry->tensor->encoding && (capacity->dtypes & SUT_BIT (dtype))))
    tensor = sut_tensor_ref (entry->tensor);
  else if (capacity->dtypes & (SUT_BIT (dtype) | SUT_BIT (widen (dtype))))
    {
      record (adapter, entry->tensor->encoding ? DECODED : WIDENED, entry);
      tensor = sut_tensor_cast (entry->tensor, capacity->dtypes & SUT_BIT (dtype) ? dtype : widen (dtype));
    }
  else
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s cannot hold “%s”, whose dtype is %s. Cast or drop it, or choose another format."),
        capacity->format->title, entry->path->key, sut_dtype_name (dtype));
  g_hash_table_insert (adapter->tensors, entry->tensor, tensor);
  return tensor;
}

static gboolean
is_left_out (Adapter *adapter, const SutEntry *entry)
{
  if (is_native (adapter, entry))
    return FALSE;
  if (entry->tensor)
    return sut_tensor_is_opaque (entry->tensor);
  return entry->value->kind == SUT_VALUE_OBJECT
         || !(adapter->capacity->value_kinds & SUT_BIT (entry->value->kind));
}

static gboolean
adapt_entry (Adapter *adapter, SutEntry *entry, SutCheckpoint *result, SutNotes *notes, GError **error)
{
  const SutCapacity *capacity = adapter->capacity;
  g_autoptr (SutPath) path = NULL;
  g_autoptr (SutEntry) adapted = NULL;
  SutTensor *tensor = NULL;

  if (is_left_out (adapter, entry))
    {
      record (adapter, entry->tensor ? OPAQUE_LEFT_OUT : VALUE_LEFT_OUT, entry);
      return TRUE;
    }
  if (entry->tensor)
    {
      tensor = adapt_tensor (adapter, entry, error);
      if (!tensor)
        return FALSE;
    }

  if (entry->path->depth == 0 && capacity->named_root)
    {
      path = sut_path_new_flat (tensor ? "tensor" : "value");
      sut_notes_add (notes, SUT_NOTE_INFO,
                     _ ("%s needs a name for the file's only entry, which is called “%s”."),
                     capacity->format->title, path->key);
    }
  else if (capacity->flat && (entry->path->depth != 1 || entry->path->levels[0].kind != SUT_LEVEL_NAME))
    path = sut_path_new_flat (entry->path->key);

  adapted = path || tensor != entry->tensor ? sut_entry_derive (entry, path, tensor) : sut_entry_ref (entry);
  sut_checkpoint_add (result, adapted);
  if (capacity->flat && !g_hash_table_add (adapter->keys, (gpointer) adapted->path->key))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s does not nest keys, and two of them would both be “%s”. Rename or drop one."),
                     capacity->format->title, adapted->path->key);
  return TRUE;
}

static void
adapt_metadata (Adapter *adapter, SutCheckpoint *base, SutCheckpoint *result)
{
  if (adapter->capacity->metadata)
    return;
  g_ptr_array_set_size (result->metadata, 0);
  for (guint i = 0; i < base->metadata->len; i++)
    {
      SutEntry *entry = g_ptr_array_index (base->metadata, i);

      /* safetensors' `format` describes that file, and says nothing about the model. */
      if (!g_str_equal (entry->path->key, "format"))
        record (adapter, METADATA_LEFT_OUT, entry);
    }
}

static void
report (Loss loss, const GPtrArray *keys, const char *title, SutNotes *notes)
{
  g_autofree char *names = sut_notes_list_names (keys);

  if (loss == VALUE_LEFT_OUT)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Left out, since %s cannot hold such values or objects: %s."),
                   title, names);
  else if (loss == OPAQUE_LEFT_OUT)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Left out, since %s cannot hold tensors of their type: %s."),
                   title, names);
  else if (loss == DECODED)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Written as plain numbers, since %s lacks their quantised type: %s."), title, names);
  else if (loss == WIDENED)
    sut_notes_add (notes, SUT_NOTE_WARNING,
                   _ ("Written exactly in a wider dtype, since %s lacks theirs: %s."), title, names);
  else if (loss == UNTIED)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Written as copies, since %s cannot hold tied keys: %s."),
                   title, names);
  else
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Left out, since %s has no place for metadata: %s."), title,
                   names);
}

SutCheckpoint *
sut_checkpoint_adapt (SutCheckpoint *checkpoint, const SutCapacity *capacity, SutNotes *notes, GError **error)
{
  g_autoptr (SutCheckpoint) result = sut_checkpoint_derive (checkpoint);
  g_autoptr (GHashTable) tensors =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sut_tensor_unref);
  g_autoptr (GHashTable) keys = g_hash_table_new (g_str_hash, g_str_equal);
  Adapter adapter = { capacity, tensors, keys };
  gboolean fits = TRUE;

  for (Loss loss = 0; loss < N_LOSSES; loss++)
    adapter.losses[loss] = g_ptr_array_new ();
  for (guint i = 0; fits && i < checkpoint->entries->len; i++)
    fits = adapt_entry (&adapter, sut_checkpoint_get (checkpoint, i), result, notes, error);
  adapt_metadata (&adapter, checkpoint, result);

  for (Loss loss = 0; loss < N_LOSSES; loss++)
    {
      if (adapter.losses[loss]->len > 0)
        report (loss, adapter.losses[loss], capacity->format->title, notes);
      g_ptr_array_unref (adapter.losses[loss]);
    }
  return fits ? g_steal_pointer (&result) : NULL;
}
