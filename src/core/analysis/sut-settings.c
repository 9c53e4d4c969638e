#include "config.h"

#include "core/analysis/sut-settings.h"

#include <string.h>

#define MAX_MEMBERS 256
#define MAX_DEPTH 6

static void
add_setting (GPtrArray *settings, const SutLevel *levels, guint depth, SutValue *value)
{
  g_autoptr (SutValue) owned = value;
  SutPath *path = sut_path_new (levels, depth);

  g_ptr_array_add (settings, sut_entry_new (path, NULL, owned));
  sut_path_unref (path);
}

static SutValue *
read_value (SutJsonDoc *doc, const SutJson *node)
{
  const char *text = g_bytes_get_data (sut_json_doc_get_text (doc), NULL);
  gint64 integer;
  double real;

  if (node->type == SUT_JSON_NULL)
    return sut_value_new (SUT_VALUE_NULL);
  if (node->type == SUT_JSON_BOOL)
    return sut_value_new_bool (sut_json_bool (node, FALSE));
  if (node->type == SUT_JSON_STRING)
    return sut_value_new_text (SUT_VALUE_STRING, node->text, node->length);
  if (sut_json_int (node, &integer))
    return sut_value_new_int (integer);
  if (sut_json_double (node, &real))
    return sut_value_new_float (real);
  return sut_value_new_text (SUT_VALUE_LIST, text + node->start, node->end - node->start);
}

static void
add_members (GPtrArray *settings, SutJsonDoc *doc, const SutJson *object, SutLevel *levels, guint depth)
{
  for (guint i = 0; i < sut_json_count (object); i++)
    {
      const SutJson *member = sut_json_child (object, i);

      levels[depth] = (SutLevel){ SUT_LEVEL_NAME, member->key };
      if (member->type == SUT_JSON_OBJECT && member->length > 0 && member->length <= MAX_MEMBERS
          && depth + 1 < MAX_DEPTH)
        add_members (settings, doc, member, levels, depth + 1);
      else
        add_setting (settings, levels, depth + 1, read_value (doc, member));
    }
}

GPtrArray *
sut_settings_list (SutModel *model)
{
  GPtrArray *settings = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_entry_unref);
  SutSideFile *file = sut_model_get_side_file (model, "config.json");
  g_autoptr (SutJsonDoc) doc = file != NULL ? sut_side_file_read_json (file, NULL) : NULL;
  SutLevel levels[MAX_DEPTH] = { { SUT_LEVEL_NAME, SUT_SETTINGS_CONFIG } };

  if (doc != NULL && sut_json_is (sut_json_doc_get_root (doc), SUT_JSON_OBJECT))
    add_members (settings, doc, sut_json_doc_get_root (doc), levels, 1);
  levels[0].name = SUT_SETTINGS_METADATA;
  for (guint i = 0; i < model->checkpoint->metadata->len; i++)
    {
      SutEntry *entry = g_ptr_array_index (model->checkpoint->metadata, i);

      levels[1] = (SutLevel){ SUT_LEVEL_NAME, entry->path->key };
      if (entry->value != NULL)
        add_setting (settings, levels, 2, sut_value_ref (entry->value));
    }
  return settings;
}

/* How many of @path's levels lie within the first @length bytes of its key; never the last one. */
static guint
count_levels (const SutPath *path, gsize length)
{
  guint count = 0;

  for (gsize end = strlen (path->levels[0].name); count + 1 < path->depth && end <= length;)
    end += 1 + strlen (path->levels[++count].name);
  return count;
}

SutModel *
sut_settings_extract (SutModel *model, const GPtrArray *settings, const char *key)
{
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_derive (model->checkpoint);
  gsize length = strlen (key);

  checkpoint->plain = TRUE;
  for (guint i = 0; i < settings->len; i++)
    {
      const SutEntry *entry = g_ptr_array_index (settings, i);
      guint skipped = count_levels (entry->path, length);

      if (g_str_has_prefix (entry->path->key, key) && strchr ("/.", entry->path->key[length]) != NULL)
        {
          SutPath *path = sut_path_new (entry->path->levels + skipped, entry->path->depth - skipped);
          g_autoptr (SutEntry) moved = sut_entry_new (path, NULL, entry->value);

          sut_checkpoint_add (checkpoint, moved);
          sut_path_unref (path);
        }
    }
  return sut_model_derive (model, checkpoint);
}
