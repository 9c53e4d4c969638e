#include "config.h"

#include "core/steps/sut-config.h"

#include <glib/gi18n-lib.h>

struct _SutConfig
{
  const char *name;
  SutJsonDoc *doc; /* nullable */
  GError *error;   /* nullable: why it could not be read */
};

SutConfig *
sut_config_read_named (SutModel *model, const char *name)
{
  SutConfig *self = g_new0 (SutConfig, 1);
  SutSideFile *file = sut_model_get_side_file (model, name);

  self->name = name;
  if (file)
    self->doc = sut_side_file_read_json (file, &self->error);
  return self;
}

SutConfig *
sut_config_read (SutModel *model)
{
  return sut_config_read_named (model, SUT_CONFIG_NAME);
}

gpointer
sut_config_prepare (SutStep *step, SutState *state, SutJob *job, GError **error)
{
  return sut_config_read (state->model);
}

void
sut_config_free (SutConfig *self)
{
  g_clear_pointer (&self->doc, sut_json_doc_unref);
  g_clear_error (&self->error);
  g_free (self);
}

gint64
sut_config_get_vocab_size (SutConfig *self)
{
  const SutJson *root = sut_config_get_root (self);
  gint64 size = 0;

  if (!sut_json_int (sut_json_member (sut_json_member (root, "text_config"), "vocab_size"), &size))
    sut_json_int (sut_json_member (root, "vocab_size"), &size);
  return size;
}

/* Returns: FALSE unless the floating-point tensors agree on a dtype that a model can be built in. */
static gboolean
find_common_dtype (SutCheckpoint *checkpoint, SutDtype *dtype)
{
  gboolean found = FALSE;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutTensor *tensor = sut_checkpoint_get (checkpoint, i)->tensor;

      if (!tensor || tensor->encoding || sut_dtype_kind (tensor->dtype) != SUT_KIND_FLOAT)
        continue;
      if (found && tensor->dtype != *dtype)
        return FALSE;
      *dtype = tensor->dtype;
      found = TRUE;
    }
  return found && sut_dtype_size (*dtype) > 1;
}

/* The parts of a composite model have a configuration each, but a quantiser's dtype is another matter. */
static gboolean
replace_dtypes (SutJsonEdit *edit, const SutJson *object, const char *name)
{
  g_autofree char *quoted = sut_json_quote (name);
  gboolean changed = FALSE;

  for (guint i = 0; sut_json_is (object, SUT_JSON_OBJECT) && i < sut_json_count (object); i++)
    {
      const SutJson *member = sut_json_child (object, i);
      gboolean names_dtype = g_str_equal (member->key, "dtype") || g_str_equal (member->key, "torch_dtype");

      if (names_dtype && sut_json_string (member) && !g_str_equal (sut_json_string (member), name))
        {
          sut_json_edit_replace (edit, member, quoted);
          changed = TRUE;
        }
      else if (!g_str_equal (member->key, "quantization_config"))
        changed |= replace_dtypes (edit, member, name);
    }
  return changed;
}

void
sut_config_update_dtype (SutConfig *self, SutModel *model, SutNotes *notes)
{
  g_autoptr (SutJsonEdit) edit = NULL;
  g_autoptr (SutSideFile) file = NULL;
  g_autoptr (GBytes) text = NULL;
  SutDtype dtype = SUT_DTYPE_FLOAT32;

  if (!find_common_dtype (model->checkpoint, &dtype))
    return;
  if (self->error)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("The dtype in config.json could not be checked. %s"),
                   self->error->message);
  if (!self->doc)
    return;
  edit = sut_json_edit_new (self->doc);
  if (!replace_dtypes (edit, sut_json_doc_get_root (self->doc), sut_dtype_name (dtype)))
    return;
  text = sut_json_edit_apply (edit);
  file = sut_side_file_new_for_bytes (SUT_CONFIG_NAME, text);
  sut_model_set_side_file (model, file);
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("config.json now gives the dtype as %s."), sut_dtype_name (dtype));
}

const SutJson *
sut_config_get_root (SutConfig *self)
{
  const SutJson *root = sut_json_doc_get_root (self->doc);

  return sut_json_is (root, SUT_JSON_OBJECT) ? root : NULL;
}

gboolean
sut_config_require (SutConfig *self, GError **error)
{
  if (self->error)
    g_propagate_error (error, g_error_copy (self->error));
  else if (!sut_config_get_root (self))
    sut_fail (error, SUT_ERROR_NOT_FOUND,
              _ ("The model has no %s. Open its folder, or name the file with --config."), self->name);
  return sut_config_get_root (self) != NULL;
}

SutJsonEdit *
sut_config_begin (SutConfig *self, SutNotes *notes)
{
  if (self->error)
    sut_notes_add (notes, SUT_NOTE_WARNING, _ ("%s could not be kept true. %s"), self->name,
                   self->error->message);
  return sut_config_get_root (self) ? sut_json_edit_new (self->doc) : NULL;
}

char *
sut_config_dup_spelling (SutConfig *self, const SutJson *node)
{
  return sut_json_doc_dup_spelling (self->doc, node);
}

static void
list_differences (SutJsonDoc *old_doc, const SutJson *old, SutJsonDoc *doc, const SutJson *object,
                  GPtrArray *lines)
{
  for (guint i = 0; i < object->length; i++)
    {
      const SutJson *member = &object->children[i];
      const SutJson *before = sut_json_member (old, member->key);
      g_autofree char *was = sut_json_doc_dup_spelling (old_doc, before);
      g_autofree char *now = sut_json_doc_dup_spelling (doc, member);

      if (g_strcmp0 (was, now) == 0)
        continue;
      if (member->type == SUT_JSON_OBJECT && before
          && (strstr (member->key, "config") || strstr (member->key, "coder")))
        list_differences (old_doc, before, doc, member, lines);
      else
        g_ptr_array_add (lines, strlen (now) < 24 && !strchr (now, '\n')
                                    ? g_strdup_printf ("%s = %s", member->key, now)
                                    : g_strdup (member->key));
    }
}

gboolean
sut_config_commit (SutConfig *self, SutJsonEdit *edit, SutModel *model, SutNotes *notes)
{
  g_autoptr (GBytes) text = sut_json_edit_apply (edit);
  g_autoptr (SutJsonDoc) edited = sut_json_parse (text, self->name, NULL);
  g_autoptr (SutSideFile) file = sut_side_file_new_for_bytes (self->name, text);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *list = NULL;

  if (g_bytes_equal (text, sut_json_doc_get_text (self->doc)))
    return FALSE;
  sut_model_set_side_file (model, file);
  if (edited)
    list_differences (self->doc, sut_config_get_root (self), edited, sut_json_doc_get_root (edited), lines);
  list = sut_notes_list_names (lines);
  sut_notes_add (notes, SUT_NOTE_INFO, _ ("Changed in %s: %s."), self->name, list);
  return TRUE;
}

/* Whether the part of the configuration called @name describes the tensor @key. */
static gboolean
describes (const char *name, const char *key)
{
  static const char *const parts[][4] = {
    { "text_config", "text", "language" },
    { "vision_config", "vision", "visual" },
    { "audio_config", "audio" },
    { "encoder", "encoder" },
    { "decoder", "decoder" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    for (gsize k = 1; g_str_equal (name, parts[i][0]) && parts[i][k]; k++)
      /* A decoder may have an `encoder` of its own inside. */
      if (g_str_has_suffix (name, "coder") ? g_str_has_prefix (key, name) : strstr (key, parts[i][k]) != NULL)
        return TRUE;
  return FALSE;
}

static void
find_below (const SutJson *object, const char *const *names, const char *key, GPtrArray *found)
{
  gboolean has_own_part = FALSE;

  for (guint i = 0; i < object->length; i++)
    {
      const SutJson *member = &object->children[i];

      has_own_part |= member->type == SUT_JSON_OBJECT && describes (member->key, key);
      if (g_strv_contains (names, member->key))
        g_ptr_array_add (found, (gpointer) member);
    }
  for (guint i = 0; i < object->length; i++)
    if (object->children[i].type == SUT_JSON_OBJECT
        && (!has_own_part || describes (object->children[i].key, key)))
      find_below (&object->children[i], names, key, found);
}

GPtrArray *
sut_config_find (SutConfig *self, const char *const *names, const char *key)
{
  GPtrArray *found = g_ptr_array_new ();

  if (sut_config_get_root (self))
    find_below (sut_config_get_root (self), names, key, found);
  return found;
}

gint64
sut_config_find_int (SutConfig *self, const char *const *names, const char *key, gint64 fallback)
{
  g_autoptr (GPtrArray) found = sut_config_find (self, names, key);

  for (guint i = 0; i < found->len && !sut_json_int (found->pdata[i], &fallback);)
    i++;
  return fallback;
}

guint
sut_config_replace_ints (SutConfig *self, SutJsonEdit *edit, const char *const *names, const char *key,
                         gint64 from, gint64 to)
{
  g_autoptr (GPtrArray) found = sut_config_find (self, names, key);
  guint count = 0;
  gint64 value;

  for (guint i = 0; i < found->len; i++)
    if (sut_json_int (found->pdata[i], &value) && value == from)
      {
        sut_json_edit_replace_int (edit, found->pdata[i], to);
        count++;
      }
  return count;
}

void
sut_config_set_timm_argument (SutJsonEdit *edit, const SutJson *root, const char *name, gint64 value)
{
  const SutJson *arguments = sut_json_member (root, "model_args");
  g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, value);
  g_autofree char *object = g_strdup_printf ("{\"%s\": %s}", name, number);

  if (sut_json_is (arguments, SUT_JSON_OBJECT))
    sut_json_edit_set (edit, arguments, name, number);
  else
    sut_json_edit_set (edit, root, "model_args", object);
}
