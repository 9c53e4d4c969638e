#include "fuzz.h"

#include "core/io/sut-disk.h"
#include "core/io/sut-workers.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define MAX_PARTS 128
#define BUDGET (128 * SUT_MIB)

const FuzzTarget fuzz_targets[] = {
  { "zip", "input.zip", fuzz_zip },
  { "pickle", "data.pkl", fuzz_pickle },
  { "json", "input.json", fuzz_json },
  { "safetensors", "input.safetensors", fuzz_safetensors },
  { "npy", "input.npy", fuzz_npy },
  { "msgpack", "input.msgpack", fuzz_msgpack },
  { "zarr", ".zarray", fuzz_zarr },
  { "ocdbt", "manifest.ocdbt", fuzz_ocdbt },
  { "gguf", "input.gguf", fuzz_gguf },
  { "charsmap", "charsmap", fuzz_charsmap },
  { "tokenizer", "tokenizer.model", fuzz_tokenizer },
  { "gin", "config.gin", fuzz_gin },
  { "recipe", "input.recipe", fuzz_recipe },
  { NULL },
};

static char *root;
static gboolean has_files;

/* The linker sends the core's calls here, so that a mutation gets past a checksum as a forger would. */
gboolean accept_any_crc32c (const guint8 *data, gsize size) __asm__("__wrap_sut_crc32c_check");

gboolean
accept_any_crc32c (const guint8 *data, gsize size)
{
  return size >= sizeof (guint32);
}

static void
remove_root (void)
{
  sut_disk_remove_tree (root);
}

void
fuzz_init (void)
{
  const char *place = g_getenv ("SUTURE_FUZZ_FOLDER");

  if (place == NULL)
    place = access ("/dev/shm", W_OK) == 0 ? "/dev/shm" : g_get_tmp_dir ();
  root = g_build_filename (place, "suture-fuzz-XXXXXX", NULL);
  g_assert_nonnull (g_mkdtemp (root));
  atexit (remove_root);
  g_setenv ("TMPDIR", root, TRUE);
  g_setenv ("SUTURE_THREADS", "1", TRUE);
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

char *
fuzz_path (const char *name)
{
  return g_build_filename (root, "run", "in", name, NULL);
}

char *
fuzz_output_path (void)
{
  return g_build_filename (root, "run", "out", NULL);
}

static void
clear_part (gpointer data)
{
  FuzzPart *part = data;

  g_free (part->name);
  g_bytes_unref (part->bytes);
}

/* Each part is a copy of its own, so that reading past its end is noticed. */
static void
add_part (GArray *parts, const char *name, gsize name_length, const guint8 *data, gsize size)
{
  FuzzPart part = { g_strndup (name, name_length), g_bytes_new (data, size) };

  if (strstr (part.name, "..") == NULL && parts->len < MAX_PARTS)
    g_array_append_val (parts, part);
  else
    clear_part (&part);
}

static GArray *
split (const char *name, const guint8 *data, gsize size)
{
  GArray *parts = g_array_new (FALSE, FALSE, sizeof (FuzzPart));
  const guint8 *start = data, *end = data + size;
  gsize name_length = strlen (name);

  g_array_set_clear_func (parts, clear_part);
  for (;;)
    {
      const guint8 *separator = memmem (data, end - data, FUZZ_SEPARATOR, strlen (FUZZ_SEPARATOR));
      const guint8 *next_name = separator ? separator + strlen (FUZZ_SEPARATOR) : NULL;
      const guint8 *newline = separator ? memchr (next_name, '\n', end - next_name) : NULL;

      if (newline == NULL || separator != start)
        add_part (parts, name, name_length, data, (newline ? separator : end) - data);
      if (newline == NULL)
        return parts;
      name = (const char *) next_name;
      name_length = newline - next_name;
      data = newline + 1;
    }
}

void
fuzz_run (const FuzzTarget *target, const guint8 *data, gsize size)
{
  g_autoptr (GArray) parts = split (target->file_name, data, size);
  FuzzInput input = { (FuzzPart *) parts->data, parts->len, size };

  if (parts->len > 0)
    target->run (&input);
  if (has_files)
    {
      g_autofree char *folder = g_build_filename (root, "run", NULL);

      sut_disk_remove_tree (folder);
      has_files = FALSE;
    }
  /* Every cache has given back what it claimed. */
  g_assert_true (sut_budget_claim (BUDGET));
  sut_budget_release (BUDGET);
}

GBytes *
fuzz_input_find (const FuzzInput *self, const char *name)
{
  for (guint i = 0; i < self->n_parts; i++)
    if (g_str_equal (self->parts[i].name, name))
      return self->parts[i].bytes;
  return NULL;
}

/* A name that no file can have leaves the part out. */
static void
write_part (const FuzzPart *part)
{
  g_autofree char *path = fuzz_path (part->name);
  g_autofree char *folder = g_path_get_dirname (path);
  gsize size;
  const void *data = g_bytes_get_data (part->bytes, &size);
  int fd = sut_disk_create (path);

  if (fd < 0 && g_mkdir_with_parents (folder, 0700) == 0)
    fd = sut_disk_create (path);
  if (fd < 0)
    return;
  g_assert_cmpint (sut_disk_pwrite (fd, data, size, 0), ==, 0);
  close (fd);
}

char *
fuzz_input_write (const FuzzInput *self)
{
  has_files = TRUE;
  for (guint i = 0; i < self->n_parts; i++)
    write_part (&self->parts[i]);
  return fuzz_path (self->parts[0].name);
}

void
fuzz_part_replace (FuzzPart *self, GByteArray *bytes)
{
  g_bytes_unref (self->bytes);
  self->bytes = g_byte_array_free_to_bytes (bytes);
}
