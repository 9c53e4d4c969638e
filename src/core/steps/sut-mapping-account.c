#include "config.h"

#include "core/steps/sut-mapping-account.h"

#include <glib/gi18n-lib.h>

static SutCheckpoint *
get_template_table (SutMapping *self)
{
  return sut_links_get_template (self->links)->checkpoint;
}

static const char *
get_key (SutCheckpoint *checkpoint, guint position)
{
  return sut_checkpoint_get (checkpoint, position)->path->key;
}

/* Returns: (nullable): the link that decides what becomes of @target. */
static const SutLink *
get_deciding_link (SutMapping *self, guint target)
{
  return sut_links_get (self->links, self->targets[target].leader);
}

GPtrArray *
sut_mapping_list_keys (SutCheckpoint *checkpoint, const SutKeyFate *fates, SutKeyStatus status)
{
  GPtrArray *keys = g_ptr_array_new ();

  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (fates[i].status == status)
      g_ptr_array_add (keys, (gpointer) get_key (checkpoint, i));
  return keys;
}

char *
sut_link_describe_mismatch (const SutLink *link, const SutEntry *target)
{
  g_autofree char *found = sut_tensor_dup_shape_text (link->tensor);
  g_autofree char *wanted = sut_tensor_dup_shape_text (target->tensor);

  /* Translators: a key, the shape that it has, and the shape that it should have. */
  return g_strdup_printf (_ ("%s (%s, not %s)"), target->path->key, found, wanted);
}

GPtrArray *
sut_mapping_list_mismatches (SutMapping *self)
{
  SutCheckpoint *table = get_template_table (self);
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < table->entries->len; i++)
    if (self->targets[i].status == SUT_KEY_MISMATCHED)
      g_ptr_array_add (
          lines, sut_link_describe_mismatch (get_deciding_link (self, i), sut_checkpoint_get (table, i)));
  return lines;
}

static void
free_keys (gpointer keys)
{
  if (keys)
    g_ptr_array_unref (keys);
}

/* Each source key with the template key that it fills, or with a list where it fills several. */
static void
write_pairs (SutMapping *self, SutJsonWriter *writer)
{
  SutCheckpoint *source = sut_links_get_source (self->links);
  SutCheckpoint *table = get_template_table (self);
  g_autoptr (GPtrArray) filled = g_ptr_array_new_with_free_func (free_keys);

  g_ptr_array_set_size (filled, (int) source->entries->len);
  for (guint i = 0; i < table->entries->len; i++)
    {
      const SutLink *link = sut_links_get (self->links, i);

      for (guint j = 0; self->targets[i].status == SUT_KEY_LINKED && j < link->n_sources; j++)
        {
          if (!filled->pdata[link->sources[j]])
            filled->pdata[link->sources[j]] = g_ptr_array_new ();
          g_ptr_array_add (filled->pdata[link->sources[j]], (gpointer) get_key (table, i));
        }
    }

  sut_json_write_object (writer, "mapping");
  for (guint i = 0; i < filled->len; i++)
    {
      const GPtrArray *keys = filled->pdata[i];

      if (keys && keys->len == 1)
        sut_json_write_string (writer, get_key (source, i), keys->pdata[0]);
      if (!keys || keys->len == 1)
        continue;
      sut_json_write_array (writer, get_key (source, i));
      for (guint j = 0; j < keys->len; j++)
        sut_json_write_string (writer, NULL, keys->pdata[j]);
      sut_json_write_end (writer);
    }
  sut_json_write_end (writer);
}

static void
write_mismatches (SutMapping *self, SutJsonWriter *writer)
{
  SutCheckpoint *table = get_template_table (self);

  sut_json_write_array (writer, "shape_mismatch");
  for (guint i = 0; i < table->entries->len; i++)
    if (self->targets[i].status == SUT_KEY_MISMATCHED)
      {
        SutTensor *found = get_deciding_link (self, i)->tensor;
        SutTensor *wanted = sut_checkpoint_get (table, i)->tensor;

        sut_json_write_object (writer, NULL);
        sut_json_write_string (writer, "key", get_key (table, i));
        sut_json_write_ints (writer, "found", found->shape, (gsize) found->rank);
        sut_json_write_ints (writer, "template", wanted->shape, (gsize) wanted->rank);
        sut_json_write_end (writer);
      }
  sut_json_write_end (writer);
}

static void
write_unlinked (SutJsonWriter *writer, const char *name, SutCheckpoint *checkpoint, const SutKeyFate *fates)
{
  sut_json_write_array (writer, name);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (fates[i].status == SUT_KEY_FREE || fates[i].status == SUT_KEY_MISMATCHED)
      sut_json_write_string (writer, NULL, get_key (checkpoint, i));
  sut_json_write_end (writer);
}

static void
write_tied (SutJsonWriter *writer, const char *name, SutCheckpoint *checkpoint, const SutKeyFate *fates)
{
  sut_json_write_object (writer, name);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (fates[i].status == SUT_KEY_TIED)
      sut_json_write_string (writer, get_key (checkpoint, i), get_key (checkpoint, fates[i].leader));
  sut_json_write_end (writer);
}

/* What was done for a key that is filled. It counts under the last that applies. */
typedef enum
{
  COPIED,
  RENAMED,
  CAST,
  TRANSFORMED,
  N_TREATMENTS,
} Treatment;

static Treatment
get_treatment (SutMapping *self, guint target)
{
  const SutLink *link = get_deciding_link (self, target);

  if (sut_link_is_transformed (link))
    return TRANSFORMED;
  if (sut_link_is_cast (link))
    return CAST;
  return g_str_equal (get_key (sut_links_get_source (self->links), link->sources[0]),
                      get_key (get_template_table (self), target))
             ? COPIED
             : RENAMED;
}

void
sut_mapping_describe_treatments (SutMapping *self, SutNotes *notes)
{
  guint counts[N_TREATMENTS] = { 0 };

  for (guint i = 0; i < get_template_table (self)->entries->len; i++)
    if (self->targets[i].status >= SUT_KEY_TIED)
      counts[get_treatment (self, i)]++;
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Copied: %u. Renamed: %u. Transformed: %u. Only cast: %u."),
                 counts[COPIED], counts[RENAMED], counts[TRANSFORMED], counts[CAST]);
}

static void
write_treatments (SutMapping *self, SutJsonWriter *writer)
{
  static const char *const names[N_TREATMENTS] = { "copied", "renamed", "cast", "transformed" };
  SutCheckpoint *table = get_template_table (self);

  for (Treatment treatment = COPIED; treatment < N_TREATMENTS; treatment++)
    {
      sut_json_write_array (writer, names[treatment]);
      for (guint i = 0; i < table->entries->len; i++)
        if (self->targets[i].status >= SUT_KEY_TIED && get_treatment (self, i) == treatment)
          sut_json_write_string (writer, NULL, get_key (table, i));
      sut_json_write_end (writer);
    }
}

static void
write_dropped (SutMapping *self, SutJsonWriter *writer)
{
  SutCheckpoint *source = sut_links_get_source (self->links);

  sut_json_write_array (writer, "dropped");
  for (guint i = 0; i < source->entries->len; i++)
    if (self->sources[i].status == SUT_KEY_MISMATCHED
        || (self->sources[i].status == SUT_KEY_FREE && !self->keeps_extras))
      sut_json_write_string (writer, NULL, get_key (source, i));
  sut_json_write_end (writer);
}

void
sut_mapping_write_json (SutMapping *self, SutJsonWriter *writer)
{
  SutCheckpoint *source = sut_links_get_source (self->links);

  write_pairs (self, writer);
  write_treatments (self, writer);
  write_dropped (self, writer);
  write_mismatches (self, writer);
  write_unlinked (writer, "unused_source", source, self->sources);
  write_unlinked (writer, "kept_from_template", get_template_table (self), self->targets);
  write_tied (writer, "tied_in_source", source, self->sources);
  write_tied (writer, "tied_in_template", get_template_table (self), self->targets);
}
