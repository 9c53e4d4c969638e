/* The plain layout, which every Orbax restores: `_METADATA` and one zarr 2 folder per array. */
#include "core/formats/orbax/sut-orbax-private.h"

#include "core/io/sut-json-edit.h"
#include "core/tensor/sut-strided.h"

#define TREE_HANDLER "orbax.checkpoint._src.handlers.standard_checkpoint_handler.StandardCheckpointHandler"

typedef struct
{
  const SutTarget *target;
  const SutOrbaxStructure *structure; /* nullable */
  guint first;                        /* the levels before this one name the item */
  GArray *arrays;                     /* of SutZarrOutput, for all items */
  GPtrArray *scalars;                 /* owns the tensors that stand for numbers */
} Writer;

/* One tree. */
typedef struct
{
  const char *name;
  GPtrArray *entries;
} Item;

static void
item_clear (gpointer item)
{
  g_ptr_array_unref (((Item *) item)->entries);
}

static char *
dup_name (Writer *self, const SutEntry *entry)
{
  return _sut_orbax_dup_name (entry->path->levels + self->first, entry->path->depth - self->first);
}

static gboolean
write_json (Writer *self, const Item *item, const char *name, SutJsonWriter *json, GError **error)
{
  g_autofree char *path = g_build_filename (self->target->name, item->name, name, NULL);
  const GString *text = sut_json_writer_get_text (json);

  return sut_output_add_bytes (self->target->output, path, text->str, text->len, error);
}

static const char *
get_value_type (const SutEntry *entry)
{
  const SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_orbax);
  const char *was = origin != NULL ? origin->slot : NULL;

  /* `jax.Array` would need `_sharding`. A target still restores these as JAX arrays. */
  if (entry->tensor != NULL)
    return entry->tensor->rank == 0 && g_strcmp0 (was, "scalar") == 0 ? "scalar" : "np.ndarray";

  switch (entry->value->kind)
    {
    case SUT_VALUE_NULL:
      return "None";
    case SUT_VALUE_EMPTY_MAP:
      return g_strcmp0 (was, "NamedTuple") == 0 ? was : "Dict";
    case SUT_VALUE_EMPTY_LIST:
      return g_strcmp0 (was, "Tuple") == 0 ? was : "List";
    case SUT_VALUE_STRING:
      return "string";
    default:
      return "scalar";
    }
}

/* Returns: (transfer none) (nullable): the array to store for @entry. */
static SutTensor *
get_array (Writer *self, const SutEntry *entry)
{
  const SutValue *value = entry->value;
  SutTensor *scalar;

  if (value == NULL)
    return entry->tensor;
  if (value->kind == SUT_VALUE_FLOAT)
    scalar = sut_tensor_new_for_data (SUT_DTYPE_FLOAT64, 0, NULL, &value->real);
  else if (value->kind == SUT_VALUE_INT)
    scalar = sut_tensor_new_for_data (SUT_DTYPE_INT64, 0, NULL, &value->integer);
  else if (value->kind == SUT_VALUE_BOOL)
    scalar = sut_tensor_new_for_data (SUT_DTYPE_BOOL, 0, NULL, &(guint8){ value->integer != 0 });
  else
    return NULL;
  g_ptr_array_add (self->scalars, scalar);
  return scalar;
}

/* Returns: (transfer full): the levels as Python prints a tuple. Orbax only needs these to differ. */
static char *
dup_entry_label (Writer *self, const SutPath *path)
{
  GString *label = g_string_new ("(");

  for (guint i = self->first; i < path->depth; i++)
    {
      g_string_append (label, i > self->first ? ", '" : "'");
      for (const char *c = path->levels[i].name; *c != '\0'; c++)
        g_string_append_c (g_string_append (label, *c == '\'' || *c == '\\' ? "\\" : ""), *c);
      g_string_append_c (label, '\'');
    }
  return g_string_free (g_string_append (label, path->depth == self->first + 1 ? ",)" : ")"), FALSE);
}

static void
describe_entry (Writer *self, const SutEntry *entry, gboolean has_array, SutJsonWriter *json)
{
  g_autofree char *label = dup_entry_label (self, entry->path);
  const char *type = get_value_type (entry);

  sut_json_write_object (json, label);
  sut_json_write_array (json, "key_metadata");
  for (guint i = self->first; i < entry->path->depth; i++)
    {
      const SutLevel *level = &entry->path->levels[i];

      sut_json_write_object (json, NULL);
      sut_json_write_string (json, "key", level->name);
      sut_json_write_int (json, "key_type",
                          level->kind == SUT_LEVEL_INDEX ? SUT_ORBAX_KEY_INDEX : SUT_ORBAX_KEY_NAME);
      sut_json_write_end (json);
    }
  sut_json_write_end (json);
  sut_json_write_object (json, "value_metadata");
  sut_json_write_string (json, "value_type", type);
  sut_json_write_bool (json, "skip_deserialize", !has_array && !g_str_equal (type, "string"));
  sut_json_write_end (json);
  sut_json_write_end (json);
}

/* Also adds the item's arrays to those that are to be written. */
static gboolean
write_tree_metadata (Writer *self, const Item *item, GError **error)
{
  g_autoptr (SutJsonWriter) json = sut_json_writer_new (2);
  const char *custom =
      self->structure != NULL ? g_hash_table_lookup (self->structure->custom, item->name) : NULL;

  sut_json_write_object (json, NULL);
  sut_json_write_object (json, "tree_metadata");
  for (guint i = 0; i < item->entries->len; i++)
    {
      const SutEntry *entry = g_ptr_array_index (item->entries, i);
      g_autofree char *name = dup_name (self, entry);
      SutZarrOutput output = { get_array (self, entry) };

      describe_entry (self, entry, output.tensor != NULL, json);
      if (output.tensor == NULL)
        continue;
      output.folder = g_build_filename (self->target->name, item->name, name, NULL);
      g_array_append_val (self->arrays, output);
    }
  sut_json_write_end (json);
  sut_json_write_bool (json, "use_ocdbt", FALSE);
  sut_json_write_bool (json, "use_zarr3", FALSE);
  sut_json_write_bool (json, "store_array_data_equal_to_fill_value", TRUE);
  if (custom != NULL)
    sut_json_write_raw (json, "custom_metadata", custom);
  sut_json_write_end (json);
  return write_json (self, item, SUT_ORBAX_TREE_METADATA, json, error);
}

/* A name is a JSON pointer into the file, so each `/` in it opens an object. @previous sorts before @name. */
static void
write_string (SutJsonWriter *json, const char *previous, const char *name, const SutValue *value)
{
  g_autoptr (GString) quoted = g_string_new (NULL);
  gsize shared = 0;

  for (gsize i = 0; previous[i] != '\0' && previous[i] == name[i]; i++)
    shared = name[i] == '/' ? i + 1 : shared;
  for (const char *c = previous + shared; *c != '\0'; c++)
    if (*c == '/')
      sut_json_write_end (json);
  if (value == NULL)
    return;

  g_auto (GStrv) parts = g_strsplit (name + shared, "/", -1);
  guint last = g_strv_length (parts) - 1;

  for (guint i = 0; i < last; i++)
    sut_json_write_object (json, parts[i]);
  sut_json_append_string (quoted, value->text, value->length);
  sut_json_write_raw (json, parts[last], quoted->str);
}

static gboolean
write_strings (Writer *self, const Item *item, GError **error)
{
  g_autoptr (GHashTable) strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (SutJsonWriter) json = sut_json_writer_new (0);
  const char *previous = "";

  for (guint i = 0; i < item->entries->len; i++)
    {
      const SutEntry *entry = g_ptr_array_index (item->entries, i);

      if (entry->value != NULL && entry->value->kind == SUT_VALUE_STRING)
        g_hash_table_insert (strings, dup_name (self, entry), entry->value);
    }

  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (strings), (GCompareFunc) strcmp);

  sut_json_write_object (json, NULL);
  for (GList *name = names; name != NULL; previous = name->data, name = name->next)
    write_string (json, previous, name->data, g_hash_table_lookup (strings, name->data));
  write_string (json, previous, "", NULL);
  sut_json_write_end (json);
  return names == NULL || write_json (self, item, SUT_ORBAX_STRINGS, json, error);
}

static const char *
get_generator (const SutEntry *entry)
{
  const SutEntry *origin = sut_entry_get_origin_in (entry, &sut_format_orbax);

  return origin != NULL && entry->tensor != NULL
             ? g_hash_table_lookup (((SutOrbaxStructure *) origin->structure)->random_keys, entry->tensor)
             : NULL;
}

/* Without this a random key would be restored as a plain uint32 array. Other arrays need no entry. */
static gboolean
write_random_keys (Writer *self, const Item *item, GError **error)
{
  g_autoptr (SutJsonWriter) json = sut_json_writer_new (0);
  gboolean any = FALSE;

  sut_json_write_object (json, NULL);
  sut_json_write_array (json, "array_metadatas");
  for (guint i = 0; i < item->entries->len; i++)
    {
      const SutEntry *entry = g_ptr_array_index (item->entries, i);

      if (get_generator (entry) == NULL)
        continue;

      g_autofree char *name = dup_name (self, entry);

      any = TRUE;
      sut_json_write_object (json, NULL);
      sut_json_write_object (json, "array_metadata");
      sut_json_write_string (json, "param_name", name);
      sut_json_write_ints (json, "write_shape", entry->tensor->shape, entry->tensor->rank);
      sut_json_write_ints (json, "chunk_shape", entry->tensor->shape, entry->tensor->rank);
      sut_json_write_object (json, "ext_metadata");
      sut_json_write_string (json, "random_key_impl", get_generator (entry));
      for (int depth = 0; depth < 3; depth++)
        sut_json_write_end (json);
    }
  sut_json_write_end (json);
  sut_json_write_end (json);
  return !any || write_json (self, item, SUT_ORBAX_ARRAY_METADATA, json, error);
}

static Item *
find_item (GArray *items, const char *name)
{
  for (guint i = 0; i < items->len; i++)
    if (g_str_equal (g_array_index (items, Item, i).name, name))
      return &g_array_index (items, Item, i);
  return NULL;
}

/* What is selected from one of several items stays in that item's folder. */
static const char *
name_only_item (SutCheckpoint *checkpoint, const SutOrbaxStructure *structure)
{
  const SutEntry *origin = sut_checkpoint_get (checkpoint, 0)->origin;

  if (structure == NULL)
    return "";
  if (structure->items->len > 1 && origin != NULL && origin->structure == &structure->base)
    return origin->path->levels[0].name;
  return g_ptr_array_index (structure->items, 0);
}

static GArray *
split_into_items (Writer *self, SutCheckpoint *checkpoint)
{
  GArray *items = g_array_new (FALSE, FALSE, sizeof (Item));
  const char *only = name_only_item (checkpoint, self->structure);

  g_array_set_clear_func (items, item_clear);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      Item fresh = { self->first > 0 ? entry->path->levels[0].name : only };

      if (find_item (items, fresh.name) == NULL)
        {
          fresh.entries = g_ptr_array_new ();
          g_array_append_val (items, fresh);
        }
      g_ptr_array_add (find_item (items, fresh.name)->entries, entry);
    }
  return items;
}

/* It names each item's handler, from which a CheckpointManager knows how to restore the step. */
static gboolean
write_step_metadata (Writer *self, GArray *items, GError **error)
{
  SutJsonDoc *doc = self->structure->step_metadata;
  g_autoptr (SutJsonEdit) edit = sut_json_edit_new (doc);
  const SutJson *handlers = sut_json_member (sut_json_doc_get_root (doc), "item_handlers");

  for (guint i = 0; self->structure->items->len > 1 && i < self->structure->items->len; i++)
    {
      const char *name = g_ptr_array_index (self->structure->items, i);

      if (find_item (items, name) == NULL && sut_json_member (handlers, name) != NULL)
        sut_json_edit_remove (edit, sut_json_member (handlers, name));
    }
  for (guint i = 0; self->first > 0 && sut_json_is (handlers, SUT_JSON_OBJECT) && i < items->len; i++)
    if (sut_json_member (handlers, g_array_index (items, Item, i).name) == NULL)
      sut_json_edit_append (edit, handlers, g_array_index (items, Item, i).name, "\"" TREE_HANDLER "\"");

  g_autoptr (GBytes) text = sut_json_edit_apply (edit);
  g_autofree char *path = g_build_filename (self->target->name, SUT_ORBAX_STEP_METADATA, NULL);

  return sut_output_add_bytes (self->target->output, path, g_bytes_get_data (text, NULL),
                               g_bytes_get_size (text), error);
}

gboolean
_sut_orbax_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  g_autoptr (GArray) arrays = sut_zarr_outputs_new ();
  g_autoptr (GPtrArray) scalars = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
  const SutOrbaxStructure *structure = _sut_orbax_get_structure (checkpoint);
  Writer writer = { target, structure, _sut_orbax_keys_name_items (checkpoint) ? 1 : 0, arrays, scalars };
  g_autoptr (GArray) items = split_into_items (&writer, checkpoint);

  for (guint i = 0; i < items->len; i++)
    {
      const Item *item = &g_array_index (items, Item, i);

      if (!write_tree_metadata (&writer, item, error) || !write_strings (&writer, item, error)
          || !write_random_keys (&writer, item, error))
        return FALSE;
    }
  if (!sut_zarr_write (arrays, FALSE, target, error))
    return FALSE;
  return structure == NULL
         || ((structure->step_metadata == NULL || write_step_metadata (&writer, items, error))
             && sut_store_copy (structure->others, target, error));
}
