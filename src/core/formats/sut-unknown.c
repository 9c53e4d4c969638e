#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-shards.h"
#include "core/formats/sut-unknown.h"
#include "core/io/sut-text.h"

/* Marks are in lower case, and are sought after any white space. */
static const struct
{
  const char *mark;
  const char *explanation;
} impostors[] = {
  { "version https://git-lfs",
    N_ ("It is a Git LFS pointer. Run “git lfs pull” in its repository to fetch the data.") },
  { "<", N_ ("It is a web page (HTML or XML), probably an error or a login page saved by a download. "
             "Download the file itself.") },
  { "\x1f\x8b", N_ ("It is compressed with gzip. Unpack it first.") },
  { "\x28\xb5\x2f\xfd", N_ ("It is compressed with zstd. Unpack it first.") },
  { "\xfd"
    "7zxz",
    N_ ("It is compressed with xz. Unpack it first.") },
  { "pk\x03\x04", N_ ("It is a zip archive of something else. If it holds a model, unpack it first.") },
  { "\x89hdf", N_ ("It is an HDF5 (Keras) file. Export the weights as safetensors or npz.") },
  { "model_checkpoint_path",
    N_ ("It is TensorFlow's list of checkpoints. Export the weights as safetensors or npz.") },
  { "{",
    N_ ("It is JSON, such as a configuration or a tokenizer. Open the model's folder or its weights file.") },
};

static gboolean
is_tensorflow_folder (const char *folder)
{
  g_autofree char *path = g_build_filename (folder, "checkpoint", NULL);
  g_autoptr (GBytes) list = sut_file_load (path, SUT_MIB, NULL);

  return list && g_str_has_prefix (g_bytes_get_data (list, NULL), "model_checkpoint_path");
}

static gboolean
holds_shards (const char *folder)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names && names[i]; i++)
    {
      g_autofree char *whole = sut_shards_strip_name (names[i]);

      if (!g_str_equal (whole, names[i]))
        return TRUE;
    }
  return FALSE;
}

static const char *
find_explanation (const SutProbe *probe)
{
  g_autofree char *lower = g_ascii_strdown ((const char *) probe->head, (gssize) probe->head_size);
  const char *start = g_str_has_prefix (lower, SUT_UTF8_MARK) ? lower + 3 : lower;
  static const guint8 zeros[SUT_PROBE_SIZE];

  if (!probe->file && is_tensorflow_folder (probe->path))
    return _ ("It is a TensorFlow checkpoint, not a T5X one. Export the weights as safetensors or npz.");
  if (!probe->file && holds_shards (probe->path))
    return _ ("The folder holds shards, but not the file that lists them: an index such as "
              "model.safetensors.index.json, or GGUF's first shard. Copy or download that too.");
  if (!probe->file)
    return _ ("The folder holds no weights. Choose the folder that has them, or the weights file itself.");
  if (probe->head_size == 0)
    return _ ("The file is empty, perhaps because a save or a download failed. Save or download it again.");
  if (probe->head_size < 9)
    return _ ("The file is truncated to a few bytes. Download or copy it again.");
  if (memcmp (probe->head, zeros, SUT_PROBE_SIZE) == 0)
    return _ ("It starts with nothing but zeros, as an incomplete download does. Download or copy it again.");
  start += strspn (start, " \t\r\n");
  for (gsize i = 0; i < G_N_ELEMENTS (impostors); i++)
    if (g_str_has_prefix (start, impostors[i].mark))
      return _ (impostors[i].explanation);
  return NULL;
}

void
sut_explain_unknown (const SutProbe *probe, GError **error)
{
  const char *explanation = find_explanation (probe);
  g_autoptr (GString) known = g_string_new (NULL);

  if (explanation)
    {
      /* Translators: a path, then sentences that say what it is instead */
      sut_fail (error, SUT_ERROR_UNSUPPORTED, _ ("%s cannot be opened as a checkpoint. %s"), probe->path,
                explanation);
      return;
    }
  for (const SutFormat *const *format = sut_formats (); *format; format++)
    if ((*format)->open)
      g_string_append_printf (known, known->len > 0 ? ", %s" : "%s", (*format)->title);
  sut_fail (error, SUT_ERROR_UNSUPPORTED,
            _ ("%s is not a checkpoint in a format that Suture reads: %s. Check that it is the right file."),
            probe->path, known->str);
}
