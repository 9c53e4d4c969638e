/* The vocabulary at a path: of a tokenizer's file, a folder of such files, or a model. */
#include "config.h"

#include "core/model/sut-vocabulary-private.h"

#include <glib/gi18n-lib.h>

/* Returns: (nullable): the name under which a model would have the file @path, if it holds only pieces. */
static const char *
get_plain_name (const char *path)
{
  if (g_str_has_suffix (path, "vocab.json") || g_str_has_suffix (path, "merges.txt"))
    return "vocab.json";
  return g_str_has_suffix (path, "vocab.txt") ? "vocab.txt" : NULL;
}

static gboolean
is_tokenizer_file (const char *path)
{
  g_autoptr (SutFile) file = sut_file_open (path, NULL);
  guint8 head[SUT_TOKENIZER_PROBE_SIZE];
  gint64 size = file != NULL ? MIN (sut_file_get_size (file), (gint64) sizeof head) : 0;

  if (size == 0 || g_str_has_suffix (path, ".index.json") || !sut_file_read (file, 0, head, size, NULL))
    return FALSE;
  /* By its name too, so that a damaged one is not blamed for being no checkpoint. */
  return sut_tokenizer_probe (head, size) != NULL || g_str_has_suffix (path, ".model")
         || g_str_has_suffix (path, "tokenizer.json") || get_plain_name (path) != NULL;
}

/* Returns: (transfer full) (nullable): the side files of @path if it is a folder that has nothing else. */
static GPtrArray *
list_tokenizer_folder (const char *path)
{
  g_auto (GStrv) names = sut_file_list_folder (path, NULL);
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_side_file_unref);

  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      g_autofree char *child = g_build_filename (path, names[i], NULL);
      g_autoptr (SutFile) file = NULL;

      if (sut_format_for_suffix (child) != NULL && !g_str_has_suffix (child, ".json"))
        return NULL;
      if (g_str_has_prefix (names[i], "checkpoint"))
        return NULL;
      if ((file = sut_file_open (child, NULL)) != NULL)
        g_ptr_array_add (files, sut_side_file_new (names[i], file));
    }
  return _sut_vocabulary_is_among (files) ? g_steal_pointer (&files) : NULL;
}

gboolean
sut_vocabulary_path_is_tokenizer (const char *path)
{
  g_autoptr (GPtrArray) files = list_tokenizer_folder (path);

  return files != NULL || is_tokenizer_file (path);
}

static SutVocabulary *
open_bare (const char *path, GError **error)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autoptr (SutFile) file = sut_file_open (path, error);
  g_autoptr (SutSideFile) side_file = file != NULL ? sut_side_file_new (name, file) : NULL;
  g_autoptr (SutTokenizer) tokenizer =
      side_file != NULL ? _sut_vocabulary_read_tokenizer (side_file, error) : NULL;
  SutVocabulary *self;

  if (tokenizer == NULL)
    return NULL;
  self = sut_vocabulary_alloc (tokenizer, side_file, sut_token_layout_find (NULL, NULL, NULL));
  self->tokens = sut_pieces_ref (tokenizer->pieces);
  self->is_bare = TRUE;
  sut_token_roles_find (self->tokens, NULL, NULL, self->roles);
  return self;
}

/* A vocab.json or vocab.txt means nothing without the files beside it. */
static SutVocabulary *
open_plain (const char *path, GError **error)
{
  static const char *const companions[] = { "merges.txt", "config.json", "tokenizer_config.json",
                                            "special_tokens_map.json", "added_tokens.json" };
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_side_file_unref);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *vocab_path =
      g_str_has_suffix (path, "merges.txt") ? g_build_filename (folder, "vocab.json", NULL) : g_strdup (path);
  g_autoptr (SutFile) vocab = sut_file_open (vocab_path, error);

  if (vocab == NULL)
    return NULL;
  g_ptr_array_add (files, sut_side_file_new (get_plain_name (path), vocab));
  for (gsize i = 0; i < G_N_ELEMENTS (companions); i++)
    {
      g_autofree char *companion = g_build_filename (folder, companions[i], NULL);
      g_autoptr (SutFile) file = sut_file_open (companion, NULL);

      if (file != NULL)
        g_ptr_array_add (files, sut_side_file_new (companions[i], file));
    }
  return _sut_vocabulary_read_files (files, NULL, error);
}

SutVocabulary *
sut_vocabulary_open (const char *path, SutJob *job, GError **error)
{
  g_autoptr (GPtrArray) files = list_tokenizer_folder (path);
  g_autoptr (SutModel) model = NULL;
  g_autoptr (GError) failure = NULL;

  if (files != NULL)
    return _sut_vocabulary_read_files (files, NULL, error);
  if (is_tokenizer_file (path))
    return (get_plain_name (path) != NULL ? open_plain : open_bare) (path, error);
  if ((model = sut_model_open (path, NULL, job, &failure)) != NULL)
    return sut_vocabulary_new_for_model (model, error);

  if (g_error_matches (failure, SUT_ERROR, SUT_ERROR_UNSUPPORTED)
      && g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return sut_fail_null (error, SUT_ERROR_UNSUPPORTED,
                          _ ("%s is neither a tokenizer nor a model that Suture reads. Choose a "
                             "SentencePiece .model file or a tokenizer.json."),
                          path);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}
