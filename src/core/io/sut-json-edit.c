#include "core/io/sut-json-edit.h"
#include "core/io/sut-json-writer.h"

typedef struct
{
  char *replacement;
  char *key;
  gboolean removed;
  GPtrArray *appended; /* whole members or elements, as JSON text */
} Change;

struct _SutJsonEdit
{
  SutJsonDoc *doc;
  const char *text;
  GHashTable *changes; /* SutJson to Change */
};

/* Shared by all removed nodes, of which a trimmed vocabulary has hundreds of thousands. */
static const Change removal = { .removed = TRUE };

static void
change_free (gpointer data)
{
  Change *change = data;

  if (change == &removal)
    return;
  g_free (change->replacement);
  g_free (change->key);
  g_clear_pointer (&change->appended, g_ptr_array_unref);
  g_free (change);
}

SutJsonEdit *
sut_json_edit_new (SutJsonDoc *doc)
{
  SutJsonEdit *self = g_new0 (SutJsonEdit, 1);

  self->doc = sut_json_doc_ref (doc);
  self->text = g_bytes_get_data (sut_json_doc_get_text (doc), NULL);
  self->changes = g_hash_table_new_full (NULL, NULL, NULL, change_free);
  return self;
}

void
sut_json_edit_free (SutJsonEdit *self)
{
  g_hash_table_unref (self->changes);
  sut_json_doc_unref (self->doc);
  g_free (self);
}

static Change *
ensure_change (SutJsonEdit *self, const SutJson *node)
{
  Change *change = g_hash_table_lookup (self->changes, node);

  if (!change || change == &removal)
    {
      gboolean removed = change != NULL;

      change = g_new0 (Change, 1);
      change->removed = removed;
      g_hash_table_insert (self->changes, (gpointer) node, change);
    }
  return change;
}

static const Change *
get_change (SutJsonEdit *self, const SutJson *node)
{
  static const Change none = { 0 };
  const Change *change = g_hash_table_lookup (self->changes, node);

  return change ? change : &none;
}

void
sut_json_edit_replace (SutJsonEdit *self, const SutJson *node, const char *json)
{
  Change *change = ensure_change (self, node);

  g_free (change->replacement);
  change->replacement = g_strdup (json);
}

void
sut_json_edit_replace_int (SutJsonEdit *self, const SutJson *node, gint64 value)
{
  g_autofree char *json = g_strdup_printf ("%" G_GINT64_FORMAT, value);

  sut_json_edit_replace (self, node, json);
}

void
sut_json_edit_rename (SutJsonEdit *self, const SutJson *node, const char *key)
{
  Change *change = ensure_change (self, node);

  g_free (change->key);
  change->key = sut_json_quote (key);
}

void
sut_json_edit_remove (SutJsonEdit *self, const SutJson *node)
{
  g_hash_table_insert (self->changes, (gpointer) node, (gpointer) &removal);
}

void
sut_json_edit_append (SutJsonEdit *self, const SutJson *container, const char *key, const char *json)
{
  Change *change = ensure_change (self, container);
  g_autofree char *quoted = key ? sut_json_quote (key) : NULL;

  if (!change->appended)
    change->appended = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (change->appended, key ? g_strconcat (quoted, ": ", json, NULL) : g_strdup (json));
}

void
sut_json_edit_set (SutJsonEdit *self, const SutJson *object, const char *key, const char *json)
{
  const SutJson *member = sut_json_member (object, key);

  if (member)
    sut_json_edit_replace (self, member, json);
  else
    sut_json_edit_append (self, object, key, json);
}

static void
copy_text (SutJsonEdit *self, GString *out, guint start, guint end)
{
  g_string_append_len (out, self->text + start, end - start);
}

/* What goes before a child that stands at @index, or would if it is past the end. */
static void
write_gap (SutJsonEdit *self, GString *out, const SutJson *container, guint index, gboolean is_first)
{
  guint like = MIN (index, container->length - 1);
  guint indent_end = container->length > 0 ? container->children[0].key_start : container->start + 1;

  if (is_first)
    copy_text (self, out, container->start + 1, indent_end);
  else if (container->length > 1)
    copy_text (self, out, container->children[like - 1].end, container->children[like].key_start);
  else if (indent_end == container->start + 1)
    g_string_append (out, ", ");
  else
    {
      g_string_append_c (out, ',');
      copy_text (self, out, container->start + 1, indent_end);
    }
}

static void
write_key (SutJsonEdit *self, GString *out, const SutJson *member, const char *new_key)
{
  guint from = member->key_start;

  if (new_key)
    {
      for (from = member->start; self->text[from - 1] != '"';)
        from--;
      g_string_append (out, new_key);
    }
  copy_text (self, out, from, member->start);
}

static void
write_node (SutJsonEdit *self, GString *out, const SutJson *node)
{
  const Change *change = get_change (self, node);
  guint count = sut_json_count (node);
  guint written = 0;

  if (change->replacement)
    {
      g_string_append (out, change->replacement);
      return;
    }
  if (count == 0 && !change->appended)
    {
      copy_text (self, out, node->start, node->end);
      return;
    }

  g_string_append_c (out, self->text[node->start]);
  for (guint i = 0; i < count; i++)
    {
      const Change *child = get_change (self, &node->children[i]);

      if (child->removed)
        continue;
      write_gap (self, out, node, i, written++ == 0);
      write_key (self, out, &node->children[i], child->key);
      write_node (self, out, &node->children[i]);
    }
  for (guint i = 0; change->appended && i < change->appended->len; i++)
    {
      write_gap (self, out, node, count, written++ == 0);
      g_string_append (out, g_ptr_array_index (change->appended, i));
    }
  copy_text (self, out, count > 0 && written > 0 ? node->children[count - 1].end : node->end - 1, node->end);
}

GBytes *
sut_json_edit_apply (SutJsonEdit *self)
{
  const SutJson *root = sut_json_doc_get_root (self->doc);
  guint size = (guint) g_bytes_get_size (sut_json_doc_get_text (self->doc));
  GString *out = g_string_sized_new (size);

  copy_text (self, out, 0, root->start);
  write_node (self, out, root);
  copy_text (self, out, root->end, size);
  return g_string_free_to_bytes (out);
}
