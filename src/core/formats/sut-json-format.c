/* Plain values as a JSON file, such as a checkpoint's configuration. It is only written. */
#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-format.h"
#include "core/formats/sut-tree.h"

static SutCheckpoint *
json_adapt (SutCheckpoint *checkpoint, SutNotes *notes, GError **error)
{
  g_autoptr (SutCheckpoint) values = sut_checkpoint_derive (checkpoint);
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();
  g_autoptr (SutTree) tree = NULL;
  g_autofree char *tensor_names = NULL;
  g_autofree char *object_names = NULL;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (entry->tensor)
        g_ptr_array_add (tensors, (gpointer) entry->path->key);
      else
        sut_checkpoint_add (values, entry);
      if (entry->value && (entry->value->kind == SUT_VALUE_OBJECT || entry->value->kind == SUT_VALUE_BYTES))
        g_ptr_array_add (objects, (gpointer) entry->path->key);
    }
  if (values->entries->len == 0)
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("JSON holds plain values, and the model has only tensors. Choose another format."));
  tensor_names = sut_notes_list_names (tensors);
  object_names = sut_notes_list_names (objects);
  if (tensors->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Left out, since JSON holds no tensors: %s."), tensor_names);
  if (objects->len > 0)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("Only described, since JSON holds no objects or bytes: %s."),
                   object_names);
  tree = sut_tree_new (values, error);
  return tree ? g_steal_pointer (&values) : NULL;
}

static void
write_node (const SutTree *node, const char *key, SutJsonWriter *writer)
{
  gboolean is_list = sut_tree_is_list (node);

  if (node->entry)
    {
      sut_value_write_json (node->entry->value, writer, key);
      return;
    }
  (is_list ? sut_json_write_array : sut_json_write_object) (writer, key);
  for (guint i = 0; i < node->children->len; i++)
    {
      const SutTree *child = g_ptr_array_index (node->children, i);

      write_node (child, is_list ? NULL : child->level.name, writer);
    }
  sut_json_write_end (writer);
}

static gboolean
json_write (SutCheckpoint *checkpoint, const SutTarget *target, GError **error)
{
  g_autoptr (SutTree) tree = sut_tree_new (checkpoint, error);
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (SUT_MAX_NESTING);
  GString *text = sut_json_writer_get_text (writer);

  if (!tree)
    return FALSE;
  write_node (tree, NULL, writer);
  g_string_append_c (text, '\n');
  return sut_output_add_bytes (target->output, target->name, text->str, (gint64) text->len, error);
}

const SutFormat sut_format_json = {
  .id = "json",
  .title = "JSON",
  .suffixes = (const char *const[]){ ".json", NULL },
  .nests = TRUE,
  .adapt = json_adapt,
  .write = json_write,
};
