/* The descriptions of arrays: zarr 2's `.zarray` and zarr 3's `zarr.json`. */
#include "config.h"

#include "core/formats/zarr/sut-zarr-private.h"

#include "core/formats/numpy/sut-npy-type.h"
#include "core/io/sut-json-writer.h"
#include "core/io/sut-json.h"
#include "core/io/sut-tally.h"
#include "core/tensor/sut-convert.h"

#include <glib/gi18n-lib.h>
#include <math.h>

gboolean
sut_zarr_parse_dtype (const char *text, SutDtype *dtype)
{
  for (*dtype = 0; text != NULL && *dtype < SUT_N_DTYPES; (*dtype)++)
    if (g_strcmp0 (text, sut_npy_type_get_descr (*dtype)) == 0)
      return TRUE;
  return text != NULL && sut_dtype_from_name (text, dtype);
}

const char *
sut_zarr_codec_name (SutCodec codec)
{
  return codec == SUT_CODEC_GZIP ? "gzip" : codec == SUT_CODEC_ZSTD ? "zstd" : NULL;
}

gboolean
sut_zarr_parse_codec (const char *name, SutCodec *codec)
{
  *codec = g_strcmp0 (name, "gzip") == 0 ? SUT_CODEC_GZIP : SUT_CODEC_ZSTD;
  return g_strcmp0 (name, sut_zarr_codec_name (*codec)) == 0;
}

typedef struct
{
  const char *path;
  SutZarrDescription *out;
  GError **error;
} Parser;

static gboolean
fail_field (Parser *self, const char *field)
{
  return sut_fail (self->error, SUT_ERROR_DAMAGED,
                   _ ("%s is damaged: its “%s” is missing or invalid. Copy or download it again."),
                   self->path, field);
}

static gboolean
refuse (Parser *self, const char *field, const char *value)
{
  if (value == NULL)
    return fail_field (self, field);
  return sut_fail (self->error, SUT_ERROR_UNSUPPORTED,
                   _ ("%s has “%s” as its “%s”, which T5X and Orbax do not write and Suture does not read. "
                      "Rewrite the array with tensorstore."),
                   self->path, value, field);
}

static const char *
get_string (const SutJson *object, const char *key)
{
  return sut_json_string (sut_json_member (object, key));
}

static const SutJson *
get_setting (const SutJson *object, const char *key)
{
  return sut_json_member (sut_json_member (object, "configuration"), key);
}

static gboolean
parse_sizes (Parser *self, const SutJson *list, const char *field, gint64 *sizes)
{
  gboolean ok = sut_json_is (list, SUT_JSON_ARRAY) && (int) sut_json_count (list) == self->out->layout.rank;

  for (guint i = 0; ok && i < sut_json_count (list); i++)
    ok = sut_json_int (sut_json_child (list, i), &sizes[i]);
  return ok || fail_field (self, field);
}

static gboolean
parse_real (const SutJson *json, double *value)
{
  const char *text = sut_json_string (json);

  *value = sut_json_bool (json, FALSE);
  if (json == NULL || json->type == SUT_JSON_NULL || json->type == SUT_JSON_BOOL)
    return TRUE;
  if (text == NULL)
    return sut_json_double (json, value);
  *value = g_str_equal (text, "NaN") ? NAN : text[0] == '-' ? -INFINITY : INFINITY;
  return isnan (*value) || g_str_equal (text + (text[0] == '-'), "Infinity");
}

static gboolean
parse_fill (Parser *self, const SutJson *json)
{
  SutDtype dtype = self->out->layout.dtype;
  guint8 *fill = self->out->storage.fill;
  const char *text = sut_json_string (json);
  double parts[2] = { 0 };
  guint64 bits;
  gint64 integer;

  if (sut_json_int (json, &integer))
    sut_convert (SUT_DTYPE_INT64, &integer, dtype, fill, 1);
  else if (text != NULL && g_str_has_prefix (text, "0x")
           && g_ascii_string_to_unsigned (text + 2, 16, 0, G_MAXUINT64, &bits, NULL))
    memcpy (fill, &bits, sizeof bits);
  else if (sut_json_is (json, SUT_JSON_ARRAY) && parse_real (sut_json_child (json, 0), &parts[0])
           && parse_real (sut_json_child (json, 1), &parts[1]))
    sut_convert (SUT_DTYPE_COMPLEX128, parts, dtype, fill, 1);
  else if (parse_real (json, &parts[0]))
    sut_convert_from_double (dtype, parts, fill, 1);
  else
    return fail_field (self, "fill_value");
  return TRUE;
}

static gboolean
parse_separator (Parser *self, const SutJson *json, char fallback)
{
  const char *text = sut_json_string (json);

  self->out->storage.separator = text != NULL ? text[0] : fallback;
  return text == NULL || g_str_equal (text, ".") || g_str_equal (text, "/")
         || refuse (self, "separator", text);
}

static gboolean
parse_version_2 (Parser *self, const SutJson *root)
{
  SutZarrLayout *layout = &self->out->layout;
  const SutJson *compressor = sut_json_member (root, "compressor");
  const SutJson *filter = sut_json_child (sut_json_member (root, "filters"), 0);

  if (filter != NULL)
    return refuse (self, "filters", get_string (filter, "id"));
  if (g_strcmp0 (get_string (root, "order"), "C") != 0)
    return refuse (self, "order", get_string (root, "order"));
  if (!sut_json_is (compressor, SUT_JSON_NULL)
      && !sut_zarr_parse_codec (get_string (compressor, "id"), &layout->codec))
    return refuse (self, "compressor", get_string (compressor, "id"));
  sut_json_int (sut_json_member (compressor, "level"), &layout->level);

  return parse_separator (self, sut_json_member (root, "dimension_separator"), '.')
         && parse_sizes (self, sut_json_member (root, "chunks"), "chunks", layout->chunk)
         && parse_sizes (self, sut_json_member (root, "chunks"), "chunks", self->out->file_shape);
}

/* Takes `bytes`, little-endian. Returns: whether at most one codec follows, and that one in @next. */
static gboolean
parse_pipeline (Parser *self, const SutJson *codecs, const SutJson **next)
{
  const SutJson *first = sut_json_child (codecs, 0);
  const char *endian = sut_json_string (get_setting (first, "endian"));

  *next = sut_json_child (codecs, 1);
  if (g_strcmp0 (get_string (first, "name"), "bytes") != 0)
    return refuse (self, "codecs", get_string (first, "name"));
  if (endian != NULL && !g_str_equal (endian, "little"))
    return refuse (self, "endian", endian);
  return sut_json_count (codecs) <= 2
         || refuse (self, "codecs", get_string (sut_json_child (codecs, 2), "name"));
}

static gboolean
parse_chunk_codecs (Parser *self, const SutJson *codecs)
{
  const SutJson *compressor;

  if (!parse_pipeline (self, codecs, &compressor))
    return FALSE;
  sut_json_int (get_setting (compressor, "level"), &self->out->layout.level);
  return compressor == NULL
         || sut_zarr_parse_codec (get_string (compressor, "name"), &self->out->layout.codec)
         || refuse (self, "codecs", get_string (compressor, "name"));
}

static gboolean
parse_sharding (Parser *self, const SutJson *sharding)
{
  SutZarrStorage *storage = &self->out->storage;
  const SutJson *checksum;

  if (!parse_pipeline (self, get_setting (sharding, "index_codecs"), &checksum))
    return FALSE;
  if (checksum != NULL && g_strcmp0 (get_string (checksum, "name"), "crc32c") != 0)
    return refuse (self, "index_codecs", get_string (checksum, "name"));

  storage->sharded = TRUE;
  storage->index_has_crc = checksum != NULL;
  storage->index_at_start =
      g_strcmp0 (sut_json_string (get_setting (sharding, "index_location")), "start") == 0;
  return parse_sizes (self, get_setting (sharding, "chunk_shape"), "chunk_shape", self->out->layout.chunk)
         && parse_chunk_codecs (self, get_setting (sharding, "codecs"));
}

static gboolean
parse_version_3 (Parser *self, const SutJson *root)
{
  const SutJson *grid = sut_json_member (root, "chunk_grid");
  const SutJson *naming = sut_json_member (root, "chunk_key_encoding");
  const SutJson *codecs = sut_json_member (root, "codecs");
  gboolean prefixed = g_strcmp0 (get_string (naming, "name"), "default") == 0;

  if (g_strcmp0 (get_string (grid, "name"), "regular") != 0)
    return refuse (self, "chunk_grid", get_string (grid, "name"));
  if (!prefixed && g_strcmp0 (get_string (naming, "name"), "v2") != 0)
    return refuse (self, "chunk_key_encoding", get_string (naming, "name"));
  self->out->storage.prefixed = prefixed;
  if (!parse_separator (self, get_setting (naming, "separator"), prefixed ? '/' : '.')
      || !parse_sizes (self, get_setting (grid, "chunk_shape"), "chunk_shape", self->out->file_shape))
    return FALSE;

  if (sut_json_count (codecs) == 1
      && g_strcmp0 (get_string (sut_json_child (codecs, 0), "name"), "sharding_indexed") == 0)
    return parse_sharding (self, sut_json_child (codecs, 0));
  memcpy (self->out->layout.chunk, self->out->file_shape, sizeof self->out->file_shape);
  return parse_chunk_codecs (self, codecs);
}

static SutJsonDoc *
load (SutSource *source, const char *path, GError **error)
{
  if (!sut_check_limit (SUT_LIMIT_DESCRIPTION_SIZE, source->size, path, error))
    return NULL;

  gint64 size = source->size;
  void *text = g_malloc0 (size + 1);
  g_autoptr (GBytes) bytes = g_bytes_new_take (text, size);

  return sut_source_read (source, 0, text, size, error) ? sut_json_parse_file_bytes (bytes, path, error)
                                                        : NULL;
}

gboolean
_sut_zarr_describe (SutSource *json, int version, const char *path, SutZarrDescription *description,
                    GError **error)
{
  g_autoptr (SutJsonDoc) doc = load (json, path, error);
  Parser parser = { path, description, error };

  if (doc == NULL)
    return FALSE;

  const SutJson *root = sut_json_doc_get_root (doc);
  const SutJson *shape = sut_json_member (root, "shape");
  const char *type_field = version == 2 ? "dtype" : "data_type";

  if (!sut_check_limit (SUT_LIMIT_RANK, sut_json_count (shape), path, error))
    return FALSE;
  *description = (SutZarrDescription){ .layout = { .rank = (int) sut_json_count (shape), .level = 1 } };
  if (!sut_zarr_parse_dtype (get_string (root, type_field), &description->layout.dtype))
    return refuse (&parser, type_field, get_string (root, type_field));
  return parse_sizes (&parser, shape, "shape", description->layout.shape)
         && parse_fill (&parser, sut_json_member (root, "fill_value"))
         && (version == 2 ? parse_version_2 : parse_version_3) (&parser, root);
}

char *
_sut_zarr_dup_zarray (const SutZarrLayout *layout)
{
  g_autoptr (SutJsonWriter) json = sut_json_writer_new (0);
  const char *code = sut_npy_type_get_descr (layout->dtype);

  sut_json_write_object (json, NULL);
  sut_json_write_ints (json, "chunks", layout->chunk, layout->rank);
  if (layout->codec == SUT_CODEC_RAW)
    sut_json_write_null (json, "compressor");
  else
    {
      sut_json_write_object (json, "compressor");
      sut_json_write_string (json, "id", sut_zarr_codec_name (layout->codec));
      sut_json_write_int (json, "level", layout->level);
      sut_json_write_end (json);
    }
  sut_json_write_string (json, "dimension_separator", ".");
  sut_json_write_string (json, "dtype", code != NULL ? code : sut_dtype_name (layout->dtype));
  sut_json_write_null (json, "fill_value");
  sut_json_write_null (json, "filters");
  sut_json_write_string (json, "order", "C");
  sut_json_write_ints (json, "shape", layout->shape, layout->rank);
  sut_json_write_int (json, "zarr_format", 2);
  sut_json_write_end (json);
  return g_strdup (sut_json_writer_get_text (json)->str);
}
