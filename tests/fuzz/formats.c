/* The targets for files of weights. Where a length or a checksum would stop nearly every mutation, the input
 * may leave it out and the target supplies it. */
#include "fuzz.h"

#include "core/analysis/sut-id-list.h"
#include "core/formats/orbax/sut-ocdbt.h"
#include "core/formats/zarr/sut-zarr.h"
#include "core/io/sut-zip-records.h"
#include "core/io/sut-zip.h"

#define MAX_READ_MEMBERS 32
#define READ_SIZE 4096
/* seeds.py has this too. */
#define OCDBT_NODE_SIZE 1024

static void
append_bytes (GByteArray *out, GBytes *bytes)
{
  if (g_bytes_get_size (bytes) > 0)
    g_byte_array_append (out, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static gboolean
starts_with (GBytes *bytes, char first)
{
  return g_bytes_get_size (bytes) > 0 && *(const char *) g_bytes_get_data (bytes, NULL) == first;
}

/* Returns: how many bytes come before @end, or all. */
static gsize
measure_until (GBytes *bytes, char end)
{
  gsize size;
  const char *data = g_bytes_get_data (bytes, &size);
  const char *found = memchr (data, end, size);

  return found ? (gsize) (found - data) : size;
}

static void
open_first_part (FuzzInput *input)
{
  g_autofree char *path = fuzz_input_write (input);

  fuzz_model (path, input->choice);
}

static void
open_folder (FuzzInput *input)
{
  g_autofree char *folder = fuzz_path ("");

  g_free (fuzz_input_write (input));
  fuzz_model (folder, input->choice);
}

/* The middle first, so that a deflated member has to go back. */
static void
read_source (SutSource *source)
{
  guint8 buffer[READ_SIZE];
  gint64 middle = MIN (source->size / 2, SUT_MIB);

  if (sut_source_read (source, middle, buffer, MIN (source->size - middle, READ_SIZE), NULL)
      && sut_source_read (source, 0, buffer, MIN (source->size, READ_SIZE), NULL) && source->size < SUT_MIB)
    sut_source_verify (source, NULL, NULL);
}

void
fuzz_zip (FuzzInput *input)
{
  g_autofree char *path = fuzz_input_write (input);
  g_autoptr (SutFile) file = sut_file_open (path, NULL);
  g_autoptr (SutZip) zip = file ? sut_zip_open (file, NULL) : NULL;

  for (guint i = 0; zip && i < MIN (zip->n_members, MAX_READ_MEMBERS); i++)
    {
      g_autoptr (SutSource) content = sut_zip_open_member (zip, &zip->members[i], "member");
      g_autoptr (SutSource) stored = sut_zip_open_stored (zip, &zip->members[i]);

      read_source (content);
      read_source (stored);
    }
  fuzz_model (path, input->choice);
}

/* The CRCs are 0, as torch writes them with checksums switched off. */
static GByteArray *
zip_parts (const FuzzInput *input)
{
  GByteArray *zip = g_byte_array_new ();
  g_autoptr (GByteArray) directory = g_byte_array_new ();
  SutZipEnd end = { .magic = SUT_ZIP_END_MAGIC, .disk_count = input->n_parts, .count = input->n_parts };

  for (guint i = 0; i < input->n_parts; i++)
    {
      g_autofree char *name = g_strconcat ("archive/", input->parts[i].name, NULL);
      guint32 size = g_bytes_get_size (input->parts[i].bytes);
      SutZipFields fields = { .stored_size = size, .size = size, .name_length = strlen (name) };
      SutZipLocal local = { SUT_ZIP_LOCAL_MAGIC, fields };
      SutZipCentral central = { .magic = SUT_ZIP_CENTRAL_MAGIC, .fields = fields, .header_offset = zip->len };

      g_byte_array_append (zip, (guint8 *) &local, sizeof local);
      g_byte_array_append (zip, (guint8 *) name, fields.name_length);
      append_bytes (zip, input->parts[i].bytes);
      g_byte_array_append (directory, (guint8 *) &central, sizeof central);
      g_byte_array_append (directory, (guint8 *) name, fields.name_length);
    }
  end.directory_offset = zip->len;
  end.directory_size = directory->len;
  g_byte_array_append (zip, directory->data, directory->len);
  return g_byte_array_append (zip, (guint8 *) &end, sizeof end);
}

/* The parts are the members of a torch archive; a first one called `legacy.pt` is a whole file. */
void
fuzz_pickle (FuzzInput *input)
{
  if (!g_str_equal (input->parts[0].name, "legacy.pt"))
    fuzz_part_replace (&input->parts[0], zip_parts (input));
  input->n_parts = 1;
  open_first_part (input);
}

/* A file that starts with its header gets that header's length, which ends at the first NUL. */
void
fuzz_safetensors (FuzzInput *input)
{
  for (FuzzPart *part = input->parts; part < input->parts + input->n_parts; part++)
    if (g_str_has_suffix (part->name, ".safetensors") && starts_with (part->bytes, '{'))
      {
        guint64 length = measure_until (part->bytes, '\0');
        GByteArray *file = g_byte_array_append (g_byte_array_new (), (guint8 *) &length, sizeof length);

        append_bytes (file, part->bytes);
        if (length < g_bytes_get_size (part->bytes))
          g_byte_array_remove_index (file, sizeof length + length);
        fuzz_part_replace (part, file);
      }
  if (input->n_parts > 1)
    open_folder (input);
  else
    open_first_part (input);
}

/* A file that starts with its header gets the magic number and that header's length. */
void
fuzz_npy (FuzzInput *input)
{
  static const guint8 magic[] = { 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0 };
  g_autofree char *path = NULL;
  guint8 keep[256] = { 0 };

  if (starts_with (input->parts[0].bytes, '{'))
    {
      guint16 length = measure_until (input->parts[0].bytes, '\n') + 1;
      GByteArray *file = g_byte_array_append (g_byte_array_new (), magic, sizeof magic);

      append_bytes (g_byte_array_append (file, (guint8 *) &length, sizeof length), input->parts[0].bytes);
      fuzz_part_replace (&input->parts[0], file);
    }
  path = fuzz_input_write (input);
  fuzz_model (path, input->choice);
  sut_id_list_read (path, keep, sizeof keep, NULL, NULL, NULL);
}

void
fuzz_msgpack (FuzzInput *input)
{
  open_first_part (input);
}

void
fuzz_gguf (FuzzInput *input)
{
  open_first_part (input);
}

static void
open_array (SutStore *files, guint choice)
{
  const SutZarrOptions options = { .uint16_is_bfloat16 = choice % 2, .absent_is_error = choice % 3 == 0 };
  g_autoptr (SutTensor) array = sut_zarr_open (files, "array", &options, NULL);

  if (array)
    fuzz_read_tensor (array);
}

/* One array, which needs no files, or else a T5X or Orbax folder. */
void
fuzz_zarr (FuzzInput *input)
{
  g_autoptr (SutStore) files = sut_store_new ();

  if (!fuzz_input_find (input, ".zarray") && !fuzz_input_find (input, "zarr.json"))
    {
      open_folder (input);
      return;
    }
  for (guint i = 0; i < input->n_parts; i++)
    g_hash_table_insert (files, g_strdup (input->parts[i].name),
                         sut_source_new_for_bytes (input->parts[i].bytes));
  open_array (files, input->choice);
}

/* Pads it, so that a node's length stays what its parent says. */
static void
put_in_envelope (FuzzPart *part, const char *magic)
{
  static const guint8 zeros[OCDBT_NODE_SIZE];
  guint64 size = OCDBT_NODE_SIZE;
  GByteArray *file = g_byte_array_append (g_byte_array_new (), (const guint8 *) magic, strlen (magic));

  g_byte_array_append (file, (guint8 *) &size, sizeof size);
  append_bytes (g_byte_array_append (file, zeros, 2), part->bytes);
  fuzz_part_replace (part, g_byte_array_set_size (g_byte_array_append (file, zeros, size), size));
}

/* The manifest and each `.node` may be a bare body. With a `_METADATA` the store is an Orbax checkpoint. */
void
fuzz_ocdbt (FuzzInput *input)
{
  g_autofree char *folder = fuzz_path ("");
  g_autoptr (GTree) keys = NULL;
  g_autoptr (SutStore) files = NULL;

  for (FuzzPart *part = input->parts; part < input->parts + input->n_parts; part++)
    if (g_str_has_suffix (part->name, ".node"))
      put_in_envelope (part, "\x0c\xdb\x20\xde");
    else if (g_str_equal (part->name, SUT_OCDBT_MANIFEST) && !starts_with (part->bytes, '\x0c'))
      put_in_envelope (part, "\x0c\xdb\x3a\x2a");
  if (fuzz_input_find (input, "_METADATA"))
    {
      open_folder (input);
      return;
    }
  g_free (fuzz_input_write (input));
  keys = sut_ocdbt_read (folder, NULL, NULL);
  if (keys == NULL)
    return;
  files = sut_ocdbt_list (keys, "a");
  open_array (files, input->choice);
}
