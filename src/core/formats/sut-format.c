#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/formats/sut-format.h"
#include "core/formats/sut-shards.h"
#include "core/formats/sut-unknown.h"

extern const SutFormat sut_format_flax;
extern const SutFormat sut_format_gguf;
extern const SutFormat sut_format_json;
extern const SutFormat sut_format_npy;
extern const SutFormat sut_format_npz;
extern const SutFormat sut_format_orbax;
extern const SutFormat sut_format_pytorch;
extern const SutFormat sut_format_safetensors;
extern const SutFormat sut_format_t5x;

/* Probes run in this order, so a format with weaker marks comes after those with a magic number. */
static const SutFormat *const formats[] = {
  &sut_format_safetensors, &sut_format_pytorch, &sut_format_npz,  &sut_format_npy,  &sut_format_gguf,
  &sut_format_orbax,       &sut_format_t5x,     &sut_format_flax, &sut_format_json, NULL,
};

const SutFormat *const *
sut_formats (void)
{
  return formats;
}

const SutFormat *
sut_format_find (const char *id, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);

  for (guint i = 0; formats[i]; i++)
    {
      if (g_ascii_strcasecmp (formats[i]->id, id) == 0)
        return formats[i];
      g_string_append_printf (known, i > 0 ? ", %s" : "%s", formats[i]->id);
    }
  return sut_fail_null (error, SUT_ERROR_USAGE, _ ("There is no format “%s”. Choose one of: %s."), id,
                        known->str);
}

const SutFormat *
sut_format_for_suffix (const char *path)
{
  g_autofree char *lower = g_ascii_strdown (path, -1);

  for (guint i = 0; formats[i]; i++)
    for (const char *const *suffix = formats[i]->suffixes; suffix && *suffix; suffix++)
      if (g_str_has_suffix (lower, *suffix))
        return formats[i];
  return NULL;
}

static const SutFormat *
find_by_content (const SutProbe *probe)
{
  for (guint i = 0; formats[i]; i++)
    if (formats[i]->probe && (probe->file || formats[i]->is_folder) && formats[i]->probe (probe))
      return formats[i];
  return NULL;
}

gboolean
sut_checkpoint_is_folder (const char *path)
{
  static const guint8 head[SUT_PROBE_SIZE];

  return find_by_content (&(SutProbe){ .path = path, .head = head }) != NULL;
}

static SutCheckpoint *
open_path (const char *path, gboolean may_be_index, SutJob *job, GError **error)
{
  g_autofree char *absolute = sut_file_make_absolute (path, NULL);
  g_autoptr (SutFile) file = NULL;
  guint8 head[SUT_PROBE_SIZE] = { 0 };
  SutProbe probe = { .path = absolute, .head = head };
  const SutFormat *format;

  if (!g_file_test (absolute, G_FILE_TEST_IS_DIR))
    {
      probe.file = file = sut_file_open (absolute, error);
      if (!file)
        return NULL;
      sut_file_protect (file);
      probe.head_size = (gsize) MIN (sut_file_get_size (file), SUT_PROBE_SIZE);
      if (!sut_file_read (file, 0, head, (gint64) probe.head_size, error))
        return NULL;
    }
  if (!sut_job_check (job, error))
    return NULL;
  if (may_be_index && sut_shards_probe (&probe))
    return sut_shards_open (&probe, job, error);
  format = find_by_content (&probe);
  if (format)
    return format->open (&probe, job, error);
  sut_explain_unknown (&probe, error);
  return NULL;
}

SutCheckpoint *
sut_checkpoint_open (const char *path, SutJob *job, GError **error)
{
  return open_path (path, TRUE, job, error);
}

SutCheckpoint *
sut_checkpoint_open_shard (const char *path, SutJob *job, GError **error)
{
  return open_path (path, FALSE, job, error);
}
