#include "core/formats/sut-checkpoint.h"
#include "core/io/sut-counted.h"

typedef struct
{
  GPtrArray *groups;
  GHashTable *by_tensor;
} Ties;

typedef struct
{
  SutCheckpoint public;
  GHashTable *by_key; /* both made on first use */
  Ties *ties;
} Checkpoint;

gpointer
sut_structure_alloc (gsize struct_size, const SutFormat *format, SutFile *file,
                     void (*finalize) (SutStructure *self))
{
  SutStructure *self = g_atomic_rc_box_alloc0 (struct_size);

  *self = (SutStructure){ format, file ? sut_file_ref (file) : NULL, finalize };
  return self;
}

static SutStructure *
structure_ref (SutStructure *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
structure_clear (gpointer data)
{
  SutStructure *self = data;

  if (self->finalize)
    self->finalize (self);
  g_clear_pointer (&self->file, sut_file_unref);
}

void
sut_structure_unref (SutStructure *self)
{
  g_atomic_rc_box_release_full (self, structure_clear);
}

SutEntry *
sut_entry_new (SutPath *path, SutTensor *tensor, SutValue *value)
{
  SutEntry *self = sut_counted_alloc0 (sizeof *self);

  self->path = sut_path_ref (path);
  self->tensor = tensor ? sut_tensor_ref (tensor) : NULL;
  self->value = tensor ? NULL : sut_value_ref (value);
  return self;
}

SutEntry *
sut_entry_derive (SutEntry *self, SutPath *path, SutTensor *tensor)
{
  SutEntry *origin = self->origin;
  SutEntry *derived;

  path = path ? path : self->path;
  tensor = tensor ? tensor : self->tensor;
  /* An entry that is back where it began counts as untouched. */
  if (origin && tensor == origin->tensor && (tensor || self->value == origin->value)
      && sut_path_equal (path, origin->path))
    return sut_entry_ref (origin);
  derived = sut_entry_new (path, tensor, self->value);
  derived->origin = origin ? sut_entry_ref (origin) : NULL;
  return derived;
}

SutEntry *
sut_entry_ref (SutEntry *self)
{
  return sut_counted_acquire (self);
}

static void
entry_clear (gpointer data)
{
  SutEntry *self = data;

  sut_path_unref (self->path);
  g_clear_pointer (&self->tensor, sut_tensor_unref);
  g_clear_pointer (&self->value, sut_value_unref);
  g_clear_pointer (&self->structure, sut_structure_unref);
  if (self->origin && self->origin != self)
    sut_entry_unref (self->origin);
}

void
sut_entry_unref (SutEntry *self)
{
  sut_counted_release (self, entry_clear);
}

gboolean
sut_entry_has_original_leaf (const SutEntry *self)
{
  return self->origin && self->tensor == self->origin->tensor && self->value == self->origin->value;
}

static GPtrArray *
new_entry_array (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) sut_entry_unref);
}

SutCheckpoint *
sut_checkpoint_new (SutStructure *structure)
{
  SutCheckpoint *self = g_atomic_rc_box_alloc0 (sizeof (Checkpoint));

  self->format = structure->format;
  self->structure = structure_ref (structure);
  self->entries = new_entry_array ();
  self->metadata = new_entry_array ();
  self->notes = sut_notes_new ();
  return self;
}

static SutEntry *
new_stored (SutCheckpoint *self, SutPath *path, SutTensor *tensor, SutValue *value, gpointer slot)
{
  SutEntry *entry = sut_counted_alloc0 (sizeof *entry);

  *entry = (SutEntry){ path, tensor, value, entry, structure_ref (self->structure), slot };
  return entry;
}

void
sut_checkpoint_add_stored (SutCheckpoint *self, SutPath *path, SutTensor *tensor, SutValue *value,
                           gpointer slot)
{
  g_ptr_array_add (self->entries, new_stored (self, path, tensor, value, slot));
}

void
sut_checkpoint_add_stored_metadata (SutCheckpoint *self, const char *name, SutValue *value, gpointer slot)
{
  g_ptr_array_add (self->metadata, new_stored (self, sut_path_new_flat (name), NULL, value, slot));
}

SutCheckpoint *
sut_checkpoint_derive (SutCheckpoint *base)
{
  SutCheckpoint *self = sut_checkpoint_new (base->structure);

  self->format = base->format;
  self->opened = sut_checkpoint_ref (sut_checkpoint_get_opened (base));
  self->plain = base->plain;
  sut_notes_extend (self->notes, base->notes);
  for (guint i = 0; i < base->metadata->len; i++)
    g_ptr_array_add (self->metadata, sut_entry_ref (g_ptr_array_index (base->metadata, i)));
  return self;
}

void
sut_checkpoint_add (SutCheckpoint *self, SutEntry *entry)
{
  g_ptr_array_add (self->entries, sut_entry_ref (entry));
}

SutEntry *
sut_checkpoint_lookup_metadata (SutCheckpoint *self, const char *name)
{
  for (guint i = 0; i < self->metadata->len; i++)
    if (g_str_equal (((SutEntry *) g_ptr_array_index (self->metadata, i))->path->key, name))
      return g_ptr_array_index (self->metadata, i);
  return NULL;
}

void
sut_checkpoint_set_metadata (SutCheckpoint *self, const char *name, SutValue *value)
{
  g_autoptr (SutPath) path = sut_path_new_flat (name);
  SutEntry *old = sut_checkpoint_lookup_metadata (self, name);
  SutEntry *entry = sut_entry_new (path, NULL, value);
  guint index = self->metadata->len;

  if (old && g_ptr_array_find (self->metadata, old, &index))
    {
      entry->origin = old->origin ? sut_entry_ref (old->origin) : NULL;
      g_ptr_array_remove_index (self->metadata, index);
    }
  g_ptr_array_insert (self->metadata, (int) index, entry);
}

SutCheckpoint *
sut_checkpoint_replace_tensors (SutCheckpoint *base, GHashTable *replacements)
{
  SutCheckpoint *self = sut_checkpoint_derive (base);

  for (guint i = 0; i < base->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (base, i);
      SutTensor *tensor = entry->tensor ? g_hash_table_lookup (replacements, entry->tensor) : NULL;

      g_ptr_array_add (self->entries,
                       tensor ? sut_entry_derive (entry, NULL, tensor) : sut_entry_ref (entry));
    }
  return self;
}

SutCheckpoint *
sut_checkpoint_ref (SutCheckpoint *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
checkpoint_clear (gpointer data)
{
  Checkpoint *self = data;

  g_clear_pointer (&self->by_key, g_hash_table_unref);
  if (self->ties)
    {
      g_ptr_array_unref (self->ties->groups);
      g_hash_table_unref (self->ties->by_tensor);
      g_free (self->ties);
    }
  g_ptr_array_unref (self->public.entries);
  g_ptr_array_unref (self->public.metadata);
  g_ptr_array_unref (self->public.notes);
  g_clear_pointer (&self->public.opened, sut_checkpoint_unref);
  sut_structure_unref (self->public.structure);
}

void
sut_checkpoint_unref (SutCheckpoint *self)
{
  g_atomic_rc_box_release_full (self, checkpoint_clear);
}

SutEntry *
sut_checkpoint_lookup (SutCheckpoint *self, const char *key)
{
  Checkpoint *checkpoint = (Checkpoint *) self;

  if (g_once_init_enter (&checkpoint->by_key))
    {
      GHashTable *by_key = g_hash_table_new (g_str_hash, g_str_equal);

      for (guint i = self->entries->len; i-- > 0;)
        g_hash_table_replace (by_key, (gpointer) sut_checkpoint_get (self, i)->path->key,
                              sut_checkpoint_get (self, i));
      g_once_init_leave (&checkpoint->by_key, by_key);
    }
  return g_hash_table_lookup (checkpoint->by_key, key);
}

static Ties *
find_ties (SutCheckpoint *self)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  Ties *ties = g_new (Ties, 1);

  ties->groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  ties->by_tensor = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < self->entries->len; i++)
    {
      SutTensor *tensor = sut_checkpoint_get (self, i)->tensor;

      if (tensor && !g_hash_table_add (seen, tensor) && !g_hash_table_contains (ties->by_tensor, tensor))
        g_hash_table_insert (ties->by_tensor, tensor, g_ptr_array_new ());
    }
  for (guint i = 0; i < self->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self, i);
      GPtrArray *group = g_hash_table_lookup (ties->by_tensor, entry->tensor);

      if (group && group->len == 0)
        g_ptr_array_add (ties->groups, group);
      if (group)
        g_ptr_array_add (group, entry);
    }
  return ties;
}

static Ties *
get_ties (SutCheckpoint *self)
{
  Checkpoint *checkpoint = (Checkpoint *) self;

  if (g_once_init_enter (&checkpoint->ties))
    g_once_init_leave (&checkpoint->ties, find_ties (self));
  return checkpoint->ties;
}

const GPtrArray *
sut_checkpoint_get_ties (SutCheckpoint *self)
{
  return get_ties (self)->groups;
}

const GPtrArray *
sut_checkpoint_get_tie (SutCheckpoint *self, SutTensor *tensor)
{
  return g_hash_table_lookup (get_ties (self)->by_tensor, tensor);
}

SutCheckpoint *
sut_checkpoint_get_opened (SutCheckpoint *self)
{
  return self->opened ? self->opened : self;
}

static gboolean
same_entries (const GPtrArray *a, const GPtrArray *b)
{
  return a->len == b->len && (a->len == 0 || memcmp (a->pdata, b->pdata, a->len * sizeof (gpointer)) == 0);
}

gboolean
sut_checkpoint_is_metadata_untouched (SutCheckpoint *self)
{
  return same_entries (self->metadata, sut_checkpoint_get_opened (self)->metadata);
}

gboolean
sut_checkpoint_is_untouched (SutCheckpoint *self)
{
  SutCheckpoint *opened = sut_checkpoint_get_opened (self);

  return self->plain == opened->plain && same_entries (self->entries, opened->entries)
         && sut_checkpoint_is_metadata_untouched (self);
}

SutTotals
sut_checkpoint_get_totals (SutCheckpoint *self)
{
  SutTotals totals = { 0 };

  for (guint i = 0; i < self->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self, i);
      const GPtrArray *tie = entry->tensor ? sut_checkpoint_get_tie (self, entry->tensor) : NULL;

      totals.tensors += entry->tensor != NULL;
      if (!entry->tensor || (tie && g_ptr_array_index (tie, 0) != entry))
        continue;
      /* A stride of 0 lets a tiny file claim any size, so the sums stop short of overflowing. */
      totals.parameters = MIN (totals.parameters + entry->tensor->count, G_MAXINT64 / 4);
      totals.size = MIN (totals.size + sut_tensor_get_size (entry->tensor), G_MAXINT64 / 4);
    }
  return totals;
}
