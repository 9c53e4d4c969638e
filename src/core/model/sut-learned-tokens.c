#include "config.h"

#include "core/formats/sut-format.h"
#include "core/model/sut-learned-tokens.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define PARAMETERS "string_to_param"
/* Far more than a prompt has room for. A larger tensor is a model's table. */
#define MAX_VECTORS 256

/* Keys that name no token. SDXL has one for each of its two text encoders. */
static const char *const encoder_keys[] = { "clip_g", "clip_l", NULL };
static const char *const anonymous_keys[] = { "", "*", "clip_g", "clip_l", "emb_params", NULL };

static void
clear_token (gpointer data)
{
  SutLearnedToken *self = data;

  g_free (self->text);
  sut_tensor_unref (self->vector);
}

static const char *
get_text (SutEntry *entry)
{
  const char *key = entry->path->key;

  return g_str_has_prefix (key, PARAMETERS) && key[strlen (PARAMETERS)] != 0 ? key + strlen (PARAMETERS) + 1
                                                                             : key;
}

static gint64
get_width (SutTensor *tensor)
{
  return tensor->rank > 0 ? tensor->shape[tensor->rank - 1] : 1;
}

/* Returns: (transfer container): the entries that hold vectors for a table of @width. */
static GPtrArray *
list_entries (SutCheckpoint *checkpoint, gint64 width)
{
  GPtrArray *entries = g_ptr_array_new ();
  gboolean has_parameters = FALSE, has_encoder = FALSE;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      has_parameters |= g_str_has_prefix (entry->path->key, PARAMETERS);
      has_encoder |= entry->tensor != NULL && g_strv_contains (encoder_keys, entry->path->key)
                     && get_width (entry->tensor) == width;
    }
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);

      if (entry->tensor != NULL && (!has_parameters || g_str_has_prefix (entry->path->key, PARAMETERS))
          && (!has_encoder || get_width (entry->tensor) == width))
        g_ptr_array_add (entries, entry);
    }
  return entries;
}

/* Returns: (transfer full): the name that the file gives itself, or else the file's. */
static char *
dup_own_name (SutCheckpoint *checkpoint, const char *path)
{
  SutEntry *entry = sut_checkpoint_lookup (checkpoint, "name");
  char *name;

  if (entry != NULL && entry->value != NULL && entry->value->kind == SUT_VALUE_STRING
      && entry->value->length > 0)
    return g_strdup (entry->value->text);
  name = g_filename_display_basename (path);
  if (strrchr (name, '.') != NULL && strrchr (name, '.') != name)
    *strrchr (name, '.') = 0;
  return name;
}

static gboolean
add_vectors (GArray *tokens, SutTensor *tensor, const char *text, gint64 width, const char *path,
             SutNotes *notes, GError **error)
{
  g_autofree char *shape = sut_tensor_dup_shape_text (tensor);
  gint64 count = tensor->count / width;
  g_autoptr (SutTensor) flat = NULL;

  if (get_width (tensor) != width)
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("In %s, “%s” has the shape %s, and the model's rows have a width of %lld. It was "
                        "trained for another model."),
                     path, text, shape, (long long) width);
  if (sut_tensor_is_opaque (tensor) || sut_dtype_kind (tensor->dtype) != SUT_KIND_FLOAT || count == 0
      || count > MAX_VECTORS)
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("In %s, “%s” is %s of the shape %s, and not the few vectors of a token. Choose a "
                        "textual-inversion file."),
                     path, text, sut_tensor_get_type_name (tensor), shape);

  flat = sut_tensor_reshape (tensor, 1, &tensor->count);
  for (gint64 i = 0; i < count; i++)
    {
      SutLearnedToken token = { i == 0 ? g_strdup (text) : g_strdup_printf ("%s_%" G_GINT64_FORMAT, text, i),
                                sut_tensor_slice (flat, 0, i * width, width, 1) };

      g_array_append_val (tokens, token);
    }
  if (count > 1)
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("“%s” has several vectors, so a prompt must hold all of its tokens, up to “%s”."), text,
                   g_array_index (tokens, SutLearnedToken, tokens->len - 1).text);
  return TRUE;
}

GArray *
sut_learned_tokens_read (const char *path, gint64 width, const char *name, SutNotes *notes, SutJob *job,
                         GError **error)
{
  g_autoptr (SutCheckpoint) checkpoint = sut_checkpoint_open (path, job, error);
  g_autoptr (GPtrArray) entries = checkpoint != NULL ? list_entries (checkpoint, width) : NULL;
  g_autoptr (GArray) tokens = g_array_new (FALSE, FALSE, sizeof (SutLearnedToken));
  g_autofree char *own_name = NULL;

  g_array_set_clear_func (tokens, clear_token);
  if (checkpoint == NULL)
    return NULL;
  if (entries->len == 0)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("%s holds no vectors. Choose a textual-inversion file."), path);
  if (name != NULL && entries->len > 1)
    return sut_fail_null (
        error, SUT_ERROR_USAGE,
        _ ("%s holds several tokens, so they cannot all be called “%s”. Leave the name out."), path, name);

  own_name = dup_own_name (checkpoint, path);
  for (guint i = 0; i < entries->len; i++)
    {
      SutEntry *entry = entries->pdata[i];
      const char *text = g_strv_contains (anonymous_keys, get_text (entry)) ? own_name : get_text (entry);

      if (!add_vectors (tokens, entry->tensor, name != NULL ? name : text, width, path, notes, error))
        return NULL;
    }
  return g_steal_pointer (&tokens);
}
