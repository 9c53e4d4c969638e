#include "config.h"

#include "core/steps/sut-config.h"

#include "core/io/sut-json-edit.h"

#include <glib/gi18n-lib.h>

struct _SutConfig
{
  SutJsonDoc *doc; /* nullable */
  GError *error;   /* nullable: why it could not be read */
};

SutConfig *
sut_config_read (SutModel *model)
{
  SutConfig *self = g_new0 (SutConfig, 1);
  SutSideFile *file = sut_model_get_side_file (model, SUT_CONFIG_NAME);

  if (file)
    self->doc = sut_side_file_read_json (file, &self->error);
  return self;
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
  const SutJson *root = self->doc ? sut_json_doc_get_root (self->doc) : NULL;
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
