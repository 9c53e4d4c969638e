#include "core/formats/zarr/sut-zarr.h"
#include "core/io/sut-workers.h"
#include "core/tensor/sut-walk.h"

#include <stdatomic.h>
#include <zstd.h>

#define ROWS 1000
#define COLUMNS 300

/* Stored bytes that count how many of them are read. */
typedef struct
{
  SutSource base;
  guint8 *data;
} Counted;

static _Atomic gint64 bytes_read;

static gboolean
counted_read (SutSource *source, gint64 offset, void *buffer, gint64 size, GError **error)
{
  memcpy (buffer, ((Counted *) source)->data + offset, size);
  bytes_read += size;
  return TRUE;
}

static void
counted_finalize (SutSource *source)
{
  g_free (((Counted *) source)->data);
}

static void
put (SutStore *files, const char *name, const void *data, gsize size)
{
  static const SutSourceClass klass = { .read = counted_read, .finalize = counted_finalize };
  Counted *source = sut_source_alloc (&klass, sizeof *source, size, NULL);

  source->data = g_memdup2 (data, size);
  g_hash_table_insert (files, g_strdup (name), source);
}

/* @changes are JSON members, which win over the defaults before them. */
static SutStore *
store_new (const char *changes)
{
  SutStore *files = sut_store_new ();
  g_autofree char *json =
      g_strdup_printf ("{'shape':[4],'chunks':[2],'dtype':'<i4','order':'C','filters':null,"
                       "'compressor':null,'fill_value':null,%s}",
                       changes);

  put (files, ".zarray", g_strdelimit (json, "'", '"'), strlen (json));
  return files;
}

static SutTensor *
open_store (SutStore *files, GError **error)
{
  return sut_zarr_open (files, "array", &(SutZarrOptions){ 0 }, error);
}

typedef struct
{
  const char *name, *changes, *named;
  SutError code;
} BadArray;

static const BadArray bad_arrays[] = {
  { "filter", "'filters':[{'id':'delta'}]", "delta", SUT_ERROR_UNSUPPORTED },
  { "fortran", "'order':'F'", "order", SUT_ERROR_UNSUPPORTED },
  { "big-endian", "'dtype':'>f4'", ">f4", SUT_ERROR_UNSUPPORTED },
  { "blosc", "'compressor':{'id':'blosc'}", "blosc", SUT_ERROR_UNSUPPORTED },
  { "ranks-differ", "'chunks':[2,2]", "chunks", SUT_ERROR_DAMAGED },
  { "empty-chunk", "'chunks':[0]", "chunks", SUT_ERROR_DAMAGED },
  { "negative-shape", "'shape':[-4]", "shape", SUT_ERROR_DAMAGED },
  { "overflow", "'shape':[4294967296,4294967296],'chunks':[1,1]", "shape", SUT_ERROR_DAMAGED },
  { "countless-chunks", "'shape':[4000000000000]", "chunks", SUT_ERROR_LIMIT },
  { "fill", "'fill_value':'much'", "fill_value", SUT_ERROR_DAMAGED },
};

static void
test_rejects (gconstpointer data)
{
  const BadArray *bad = data;
  g_autoptr (SutStore) files = store_new (bad->changes);
  g_autoptr (GError) error = NULL;

  g_assert_null (open_store (files, &error));
  g_assert_error (error, SUT_ERROR, (int) bad->code);
  g_assert_nonnull (strstr (error->message, bad->named));
}

static void
assert_values (SutTensor *tensor, const gint32 *expected)
{
  g_autoptr (GBytes) values = sut_tensor_read_all (tensor, NULL);

  g_assert_nonnull (values);
  g_assert_cmpmem (g_bytes_get_data (values, NULL), g_bytes_get_size (values), expected, 4 * tensor->count);
}

static void
assert_unreadable (SutTensor *tensor, SutError code)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (sut_tensor_read_all (tensor, &error));
  g_assert_error (error, SUT_ERROR, (int) code);
}

static void
test_absent_and_short_chunks (void)
{
  g_autoptr (SutStore) files = store_new ("'fill_value':-7");

  put (files, "1", (gint32[]){ 1, 2 }, 8);

  g_autoptr (SutTensor) lenient = open_store (files, NULL);
  g_autoptr (SutTensor) strict =
      sut_zarr_open (files, "array", &(SutZarrOptions){ .absent_is_error = TRUE }, NULL);
  g_autoptr (SutTensor) cut = open_store (files, NULL);

  g_assert_cmpint (sut_zarr_count_absent (lenient), ==, 2);
  g_assert_false (sut_zarr_is_linkable (lenient));
  assert_values (lenient, (gint32[]){ -7, -7, 1, 2 });
  assert_unreadable (strict, SUT_ERROR_NOT_FOUND);
  put (files, "0", "1234567", 7);
  assert_unreadable (cut, SUT_ERROR_TRUNCATED);
}

static void
test_only_chunks_count_as_present (void)
{
  static const char *const names[] = { "0.1", "2.1", "00.0",
                                       "0.2", "0",   "0.0.0",
                                       "0/0", "x",   "99999999999999999999.0" };
  g_autoptr (SutStore) files = store_new ("'shape':[5,3],'chunks':[2,2]");
  g_autoptr (SutTensor) array = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    put (files, names[i], "?", 1);
  array = open_store (files, NULL);
  g_assert_cmpint (sut_zarr_count_absent (array), ==, 15 - 2 - 1);
}

static void
test_notices_a_rewritten_chunk (void)
{
  const char *folder = g_get_user_cache_dir ();
  g_autofree char *path = g_build_filename (folder, "0", NULL);
  g_autoptr (SutStore) described = store_new ("'shape':[2]");

  g_mkdir_with_parents (folder, 0700);
  g_assert_true (g_file_set_contents (path, "12345678", 8, NULL));

  g_autoptr (SutStore) files = sut_store_list (folder, NULL, NULL, NULL);

  g_hash_table_insert (files, g_strdup (".zarray"),
                       sut_source_ref (g_hash_table_lookup (described, ".zarray")));

  g_autoptr (SutTensor) array = open_store (files, NULL);

  g_assert_true (sut_zarr_is_linkable (array));
  g_assert_true (sut_tensor_verify (array, NULL, NULL));
  g_assert_true (g_file_set_contents (path, "87654321", 8, NULL));
  assert_unreadable (array, SUT_ERROR_CHANGED);
  g_assert_false (sut_tensor_verify (array, NULL, NULL));
}

/* One shard of two chunks, of which the first is absent. */
static SutTensor *
open_shard (guint64 offset, guint32 crc_error)
{
  g_autofree char *json = g_strdup (
      "{'shape':[4],'data_type':'int32','fill_value':9,'chunk_key_encoding':{'name':'default'},"
      "'chunk_grid':{'name':'regular','configuration':{'chunk_shape':[4]}},"
      "'codecs':[{'name':'sharding_indexed','configuration':{'chunk_shape':[2],'codecs':[{'name':'bytes'}],"
      "'index_codecs':[{'name':'bytes'},{'name':'crc32c'}]}}]}");
  g_autoptr (SutStore) files = sut_store_new ();
  guint64 shard[] = { 5 | (guint64) 6 << 32, G_MAXUINT64, G_MAXUINT64, offset, 8, 0 };

  shard[5] = sut_crc32c ((const guint8 *) &shard[1], 32) ^ crc_error;
  put (files, "zarr.json", g_strdelimit (json, "'", '"'), strlen (json));
  put (files, "c/0", shard, sizeof shard - 4);
  return open_store (files, NULL);
}

static void
test_shards (void)
{
  g_autoptr (SutTensor) good = open_shard (0, 0);
  g_autoptr (SutTensor) flipped = open_shard (0, 1);
  g_autoptr (SutTensor) outside = open_shard (G_MAXUINT64 - 4, 0);

  assert_values (good, (gint32[]){ 9, 9, 5, 6 });
  g_assert_false (sut_zarr_is_linkable (good));
  assert_unreadable (flipped, SUT_ERROR_DAMAGED);
  assert_unreadable (outside, SUT_ERROR_DAMAGED);
}

typedef struct
{
  const char *name;
  int rows, columns; /* of a chunk */
  gint64 memory;     /* what is left of the budget */
} Grid;

static const Grid grids[] = {
  { "cached", 128, 128, 64 * SUT_MIB },
  { "rows", 96, COLUMNS, 300 * SUT_KIB },
  { "columns", ROWS, 32, 300 * SUT_KIB },
  { "no-memory", 128, 128, 0 },
};

/* Each element is its own position. */
static SutTensor *
open_table (const Grid *grid, gint64 *stored)
{
  g_autofree char *changes = g_strdup_printf ("'shape':[%d,%d],'chunks':[%d,%d],'compressor':{'id':'zstd'}",
                                              ROWS, COLUMNS, grid->rows, grid->columns);
  g_autoptr (SutStore) files = store_new (changes);
  int count = grid->rows * grid->columns;
  g_autofree gint32 *chunk = g_new (gint32, count);
  g_autofree void *packed = g_malloc (8 * count);

  for (int top = 0; top < ROWS; top += grid->rows)
    for (int left = 0; left < COLUMNS; left += grid->columns)
      {
        g_autofree char *name = g_strdup_printf ("%d.%d", top / grid->rows, left / grid->columns);

        for (int i = 0; i < count; i++)
          chunk[i] = (top + i / grid->columns) * COLUMNS + left + i % grid->columns;

        gsize size = ZSTD_compress (packed, 8 * count, chunk, 4 * count, 1);

        put (files, name, packed, size);
        *stored += size;
      }
  return open_store (files, NULL);
}

static gboolean
check_shuffled_row (gint64 index, int worker, gpointer table, GError **error)
{
  gint64 row = index * 377 % ROWS;
  const SutBox box = { 2, { row, 0 }, { 1, COLUMNS } };
  gint32 values[COLUMNS];

  g_assert_true (sut_tensor_read (table, &box, values, NULL));
  for (int column = 0; column < COLUMNS; column++)
    g_assert_cmpint (values[column], ==, row * COLUMNS + column);
  return TRUE;
}

static void
test_decodes_each_chunk_once (gconstpointer data)
{
  const Grid *grid = data;
  gint64 stored = 0, claimed = 0;
  g_autoptr (SutTensor) table = open_table (grid, &stored);

  while (sut_budget_claim (SUT_KIB))
    claimed += SUT_KIB;
  sut_budget_release (grid->memory);
  bytes_read = 0;
  g_assert_true (sut_workers_run (ROWS, check_shuffled_row, table, NULL, NULL));
  g_assert_cmpint (bytes_read, ==, stored);

  g_clear_pointer (&table, sut_tensor_unref);
  g_assert_true (sut_budget_claim (grid->memory));
  sut_budget_release (claimed);
}

/* 16 chunks of a megabyte, each of which begins with its own number. */
static SutStore *
make_large_store (gint64 *stored)
{
  SutStore *files = store_new ("'shape':[16,262144],'chunks':[1,262144],'compressor':{'id':'zstd'}");
  g_autofree gint32 *chunk = g_malloc0 (SUT_MIB);
  guint8 packed[1024];

  for (chunk[0] = 0; chunk[0] < 16; chunk[0]++)
    {
      g_autofree char *name = g_strdup_printf ("%d.0", chunk[0]);
      gsize size = ZSTD_compress (packed, sizeof packed, chunk, SUT_MIB, 1);

      put (files, name, packed, size);
      *stored += size;
    }
  return files;
}

static void
test_unpacked_array_is_decoded_once (void)
{
  gint64 stored = 0;
  g_autoptr (SutStore) files = make_large_store (&stored);
  g_autoptr (SutTensor) table = open_store (files, NULL);
  g_autofree gint32 *row = g_malloc (SUT_MIB);

  bytes_read = 0;
  sut_zarr_unpack (table, NULL);
  for (int i = 0; i < 2 * 16; i++)
    {
      g_assert_true (sut_tensor_read (table, &(SutBox){ 2, { i % 16, 0 }, { 1, 262144 } }, row, NULL));
      g_assert_cmpint (row[0], ==, i % 16);
    }
  g_assert_cmpint (bytes_read, ==, stored);
}

static void
test_unpacking_leaves_damage_to_the_reader (void)
{
  gint64 stored = 0;
  g_autoptr (SutStore) files = make_large_store (&stored);

  put (files, "9.0", "not zstd", 8);

  g_autoptr (SutTensor) table = open_store (files, NULL);

  sut_zarr_unpack (table, NULL);
  assert_unreadable (table, SUT_ERROR_DAMAGED);
}

int
main (int argc, char **argv)
{
  g_setenv ("SUTURE_THREADS", "4", TRUE);
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (bad_arrays); i++)
    {
      g_autofree char *name = g_strconcat ("/zarr/rejects/", bad_arrays[i].name, NULL);

      g_test_add_data_func (name, &bad_arrays[i], test_rejects);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (grids); i++)
    {
      g_autofree char *name = g_strconcat ("/zarr/decodes-each-chunk-once/", grids[i].name, NULL);

      g_test_add_data_func (name, &grids[i], test_decodes_each_chunk_once);
    }
  g_test_add_func ("/zarr/absent-and-short-chunks", test_absent_and_short_chunks);
  g_test_add_func ("/zarr/only-chunks-count-as-present", test_only_chunks_count_as_present);
  g_test_add_func ("/zarr/notices-a-rewritten-chunk", test_notices_a_rewritten_chunk);
  g_test_add_func ("/zarr/unpacked-array-is-decoded-once", test_unpacked_array_is_decoded_once);
  g_test_add_func ("/zarr/unpacking-leaves-damage-to-the-reader", test_unpacking_leaves_damage_to_the_reader);
  g_test_add_func ("/zarr/shards", test_shards);
  return g_test_run ();
}
