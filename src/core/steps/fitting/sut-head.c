#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/io/sut-json-writer.h"
#include "core/io/sut-text.h"
#include "core/model/sut-keys.h"
#include "core/steps/fitting/sut-head.h"
#include "core/steps/sut-key-parts.h"

static const char *const count_names[] = { "num_labels", "_num_labels", "num_classes", NULL };

int
sut_head_get_axis (const SutEntry *entry)
{
  return sut_key_is_kernel (entry->path->key) ? entry->tensor->rank - 1 : 0;
}

static gint64
count_classes (const SutEntry *entry)
{
  return entry->tensor->rank > 0 ? entry->tensor->shape[sut_head_get_axis (entry)] : 0;
}

/* A head's module, perhaps its last layer, then a weight or a bias; but no part of a numbered block. */
static gboolean
is_named_like_head (const char *key)
{
  static GRegex *head, *block;

  if (g_once_init_enter (&head))
    {
      block = g_regex_new ("(layers?|blocks?|stages?|^h|[./]h)[._/]?\\d", G_REGEX_RAW, 0, NULL);
      g_once_init_leave (&head,
                         g_regex_new ("(^|[./"
                                      "])(head(_dist)?|heads|fc|score|logits|qa_outputs|last_linear|"
                                      "classification_head|\\w*classifier)"
                                      "([./](\\d+|fc2?|head|out_proj|linear))?[./](weight|bias|kernel)\\z",
                                      G_REGEX_RAW, 0, NULL));
    }
  return g_regex_match (head, key, 0, NULL) && !strstr (key, "pre_classifier")
         && !g_regex_match (block, key, 0, NULL);
}

static gint64
read_class_count (SutConfig *config)
{
  guint labelled = sut_json_count (sut_json_member (sut_config_get_root (config), "id2label"));

  return labelled > 0 ? labelled : sut_config_find_int (config, count_names, "", 0);
}

/* Returns: the stated number of classes if a candidate has it, else that of the last layer. */
static gint64
choose_class_count (const GPtrArray *candidates, gint64 stated)
{
  const SutEntry *last = candidates->pdata[0];

  for (guint i = 0; i < candidates->len; i++)
    {
      const SutEntry *entry = candidates->pdata[i];

      if (count_classes (entry) == stated)
        return stated;
      if (sut_text_compare_natural (entry->path->key, last->path->key) > 0)
        last = entry;
    }
  return count_classes (last);
}

GPtrArray *
sut_head_find (SutCheckpoint *checkpoint, SutConfig *config, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) entries =
      pattern ? sut_keys_match_tensors (checkpoint, pattern, error) : g_ptr_array_new ();
  gint64 stated = read_class_count (config), count;

  for (guint i = 0; !pattern && i < checkpoint->entries->len; i++)
    if (sut_checkpoint_get (checkpoint, i)->tensor
        && is_named_like_head (sut_checkpoint_get (checkpoint, i)->path->key))
      g_ptr_array_add (entries, sut_checkpoint_get (checkpoint, i));
  if (!entries)
    return NULL;
  count = entries->len > 0 ? choose_class_count (entries, stated) : 0;
  if (count == 0 || count > SUT_MAX_PIECES)
    return sut_fail_null (
        error, SUT_ERROR_NOT_FOUND,
        _ ("No classifier head was found. Name its tensors with --tensor, or bring one in with “take”."));
  if (stated > 0 && count != stated && !pattern)
    return sut_fail_null (
        error, SUT_ERROR_MISMATCH,
        _ ("config.json has %lld classes, but the head seems to have %lld. Name its tensors with --tensor."),
        (long long) stated, (long long) count);
  for (guint i = entries->len; i-- > 0;)
    if (count_classes (entries->pdata[i]) != count)
      g_ptr_array_remove_index (entries, i);
  return g_steal_pointer (&entries);
}

GPtrArray *
sut_labels_read (SutConfig *config, gint64 count)
{
  const SutJson *by_id = sut_json_member (sut_config_get_root (config), "id2label");
  const SutJson *list = sut_json_member (sut_config_get_root (config), "label_names");
  GPtrArray *labels = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < count; i++)
    {
      const char *name = sut_json_string (sut_json_child (list, i));

      g_ptr_array_add (labels, name ? g_strdup (name) : g_strdup_printf ("LABEL_%u", i));
    }
  for (guint i = 0; sut_json_is (by_id, SUT_JSON_OBJECT) && i < by_id->length; i++)
    {
      const SutJson *member = &by_id->children[i];
      guint64 id;

      if (sut_json_string (member)
          && g_ascii_string_to_unsigned (member->key, 10, 0, (guint64) count - 1, &id, NULL))
        {
          g_free (labels->pdata[id]);
          labels->pdata[id] = g_strdup (member->text);
        }
    }
  return labels;
}

static void
set_table (SutJsonEdit *edit, const SutJson *root, const char *name, const GPtrArray *labels)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (1);
  GString *text = sut_json_writer_get_text (writer);
  gboolean is_list = g_str_equal (name, "label_names");

  (is_list ? sut_json_write_array : sut_json_write_object) (writer, NULL);
  for (guint i = 0; i < labels->len; i++)
    {
      g_autofree char *id = g_strdup_printf ("%u", i);

      if (g_str_equal (name, "label2id"))
        sut_json_write_int (writer, labels->pdata[i], i);
      else
        sut_json_write_string (writer, is_list ? NULL : id, labels->pdata[i]);
    }
  sut_json_write_end (writer);
  g_string_replace (text, "\n", "\n  ", 0);
  sut_json_edit_set (edit, root, name, text->str);
}

void
sut_labels_write (SutConfig *config, gint64 old_count, const GPtrArray *labels, SutState *state)
{
  const SutJson *root = sut_config_get_root (config);
  g_autoptr (SutJsonEdit) edit = sut_config_begin (config, state->notes);

  if (!edit)
    return;
  sut_config_replace_ints (config, edit, count_names, "", old_count, labels->len);
  /* timm's configuration has this, and transformers' has not. */
  if (sut_json_member (root, "pretrained_cfg") && !sut_json_member (root, "id2label"))
    set_table (edit, root, "label_names", labels);
  else
    {
      set_table (edit, root, "id2label", labels);
      set_table (edit, root, "label2id", labels);
    }
  if (sut_json_member (root, "label_descriptions"))
    sut_json_edit_remove (edit, sut_json_member (root, "label_descriptions"));
  sut_config_commit (config, edit, state->model, state->notes);
}
