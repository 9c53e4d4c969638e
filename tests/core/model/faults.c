/* Saves a model in every format and to every kind of place, and each time stops the first call that changes
 * the disk, then the second, and so on: by a full disk, an I/O error, a kill and a cancel. Afterwards the
 * folder that it all happens in must be, byte for byte, as it was before or as a clean save leaves it. */
#include <errno.h>
#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/io/sut-disk.h"
#include "core/io/sut-stage.h"
#include "core/model/sut-address.h"
#include "core/steps/sut-provenance.h"

typedef struct
{
  const char *name;
  const char *seed;   /* see make_seeds() */
  const char *format; /* of the input and of the result */
  const char *suffix; /* "/" for a folder */
  gint64 shard_size;
} Writer;

static const Writer writers[] = {
  { "safetensors", "model", "safetensors", ".safetensors" },
  { "safetensors-folder", "model", "safetensors", "/" },
  { "safetensors-shards", "model", "safetensors", "/", 1 },
  { "pytorch", "model", "pytorch", ".pt" },
  { "pytorch-shards", "model", "pytorch", "/", 1 },
  { "npz", "model", "npz", ".npz" },
  { "npy", "one.safetensors", "npy", ".npy" },
  { "flax", "model", "flax", ".msgpack" },
  { "flax-shards", "model", "flax", "/", 1 },
  { "t5x", "model/model.safetensors", "t5x", "/" },
  { "t5x-step", "bare.safetensors", "t5x", "/" },
  { "orbax", "bare.safetensors", "orbax", "/" },
  { "gguf", "seed.gguf", "gguf", ".gguf" },
  { "gguf-split", "seed.gguf", "gguf", "/", 1 },
};

typedef enum
{
  TO_NEW_PLACE,
  OVER_ANOTHER,
  IN_PLACE,
  N_PLACES
} Place;
typedef enum
{
  DISK_FULL,
  IO_ERROR,
  KILL,
  CANCEL,
  N_FAULTS
} Fault;

static const char *const place_names[N_PLACES] = { "new", "over", "in-place" };

typedef struct
{
  const Writer *writer;
  Place place;
  gboolean is_nfs; /* the disk can neither exchange nor refuse to replace */
} Case;

static char *root;
static const Case *current;
static Fault fault;
static int calls_left;
static GCancellable *cancellable;
static int n_injected;

static int
inject (const char *call)
{
  if (current->is_nfs && g_str_equal (call, "renameat2"))
    return EINVAL;
  /* A full disk stays full, but lets files be removed. */
  if (--calls_left >= 0 || (calls_left < -1 && (fault != DISK_FULL || g_str_equal (call, "remove"))))
    return 0;
  if (fault == KILL)
    _exit (9);
  if (fault == CANCEL)
    g_cancellable_cancel (cancellable);
  return fault == DISK_FULL ? ENOSPC : fault == IO_ERROR ? EIO : 0;
}

static void
put (const char *path, const void *data, gssize size)
{
  g_autofree char *parent = g_path_get_dirname (path);

  g_mkdir_with_parents (parent, 0700);
  g_assert_true (g_file_set_contents_full (path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void
put_safetensors (const char *path, const char *header, gsize data_size)
{
  g_autoptr (GString) file = g_string_new (NULL);
  guint64 length = strlen (header);

  g_string_append_len (file, (const char *) &length, sizeof length);
  g_string_append (file, header);
  for (gsize i = 0; i < data_size; i++)
    g_string_append_c (file, (char) (i % 61));
  put (path, file->str, (gssize) file->len);
}

static void
append_number (GString *file, guint64 number, gssize size)
{
  g_string_append_len (file, (const char *) &number, size);
}

/* Two float32 vectors of 8, called a and b. */
static void
put_gguf (const char *path)
{
  g_autoptr (GString) file = g_string_new ("GGUF");

  append_number (file, 3, 4);
  append_number (file, 2, 8);
  append_number (file, 0, 8);
  for (guint64 i = 0; i < 2; i++)
    {
      append_number (file, 1, 8);
      g_string_append_c (file, (char) ('a' + i));
      append_number (file, 1, 4);
      append_number (file, 8, 8);
      append_number (file, 0, 4);
      append_number (file, 32 * i, 8);
    }
  while (file->len % 32 != 0)
    g_string_append_c (file, 0);
  for (int i = 0; i < 64; i++)
    g_string_append_c (file, (char) (i % 61));
  put (path, file->str, (gssize) file->len);
}

#define TENSOR_A "\"a\":{\"dtype\":\"F32\",\"shape\":[130,130],\"data_offsets\":[0,67600]}"
#define TENSOR_B "\"b\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[67600,67608]}"

/* Tensor a is larger than a sink's buffer, so that a file takes several writes. */
static void
make_seeds (void)
{
  put_safetensors ("seeds/model/model.safetensors", "{" TENSOR_A "," TENSOR_B "}", 67608);
  put ("seeds/model/config.json", "{}", -1);
  put_safetensors ("seeds/bare.safetensors", "{" TENSOR_A "," TENSOR_B "}", 67608);
  put_safetensors ("seeds/one.safetensors", "{" TENSOR_A "}", 67600);
  put_gguf ("seeds/seed.gguf");
}

/* Returns: (transfer full): from each path below @folder to its bytes, or to NULL for a folder. */
static GTree *
take_snapshot (const char *folder, GTree *snapshot)
{
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  if (!snapshot)
    snapshot =
        g_tree_new_full ((GCompareDataFunc) (GCallback) strcmp, NULL, g_free, (GDestroyNotify) g_bytes_unref);
  for (guint i = 0; names && names[i]; i++)
    {
      char *path = g_build_filename (folder, names[i], NULL);

      g_tree_insert (snapshot, path, sut_file_load (path, SUT_MIB, NULL));
      take_snapshot (path, snapshot);
    }
  return snapshot;
}

static gboolean
is_now (GTree *wanted)
{
  g_autoptr (GTree) found = take_snapshot ("work", NULL);
  GTreeNode *a = g_tree_node_first (wanted);
  GTreeNode *b = g_tree_node_first (found);

  for (; a && b; a = g_tree_node_next (a), b = g_tree_node_next (b))
    {
      GBytes *x = g_tree_node_value (a), *y = g_tree_node_value (b);

      if (!g_str_equal (g_tree_node_key (a), g_tree_node_key (b))
          || (x && y ? !g_bytes_equal (x, y) : x != y))
        return FALSE;
    }
  return a == b;
}

static gboolean
restore_one (gpointer path, gpointer bytes, gpointer unused)
{
  if (bytes)
    put (path, g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes));
  else
    g_mkdir_with_parents (path, 0700);
  return FALSE;
}

static void
restore (GTree *snapshot)
{
  sut_disk_remove_tree ("work");
  g_mkdir ("work", 0700);
  if (snapshot)
    g_tree_foreach (snapshot, restore_one, NULL);
}

/* @line: (nullable): a step. Returns: (transfer full) */
static SutHistory *
run_step (const char *from, const char *line)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SutModel) model = sut_model_open (from, NULL, NULL, &error);
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_step_unref);
  g_autoptr (SutHistory) start = NULL;
  SutHistory *history;

  g_assert_no_error (error);
  if (line)
    g_ptr_array_add (steps, sut_step_parse (line, NULL, NULL));
  start = sut_history_new (model);
  history = sut_history_push (start, steps, NULL, &error);
  g_assert_no_error (error);
  return history;
}

static SutSavePlan *
plan_save (const char *from, const char *line, const SutSaveOptions *options)
{
  g_autoptr (SutHistory) history = run_step (from, line);
  g_autoptr (GError) error = NULL;
  SutSavePlan *plan = sut_history_plan_save (history, options, &error);

  g_assert_no_error (error);
  return plan;
}

static char *
dup_path (const char *name)
{
  return g_strconcat ("work/", name, current->writer->suffix, NULL);
}

/* Makes the model @name from the seed. A folder gets a file of the user's too. */
static void
make_model (const char *name)
{
  const Writer *writer = current->writer;
  g_autofree char *seed = g_build_filename ("seeds", writer->seed, NULL);
  g_autofree char *path = dup_path (name);
  g_autofree char *notes = g_strconcat (path, "notes/", name, ".txt", NULL);
  SutSaveOptions options = { path, sut_format_find (writer->format, NULL), .shard_size = writer->shard_size };
  g_autoptr (SutSavePlan) plan = plan_save (seed, NULL, &options);

  g_assert_true (sut_save_plan_run (plan, NULL, NULL));
  if (plan->is_folder)
    put (notes, "mine", -1);
}

static gboolean
save (GError **error)
{
  g_autofree char *in = dup_path ("in");
  g_autofree char *out = dup_path ("out");
  SutSaveOptions options = { current->place == IN_PLACE ? NULL : out, .force = current->place != TO_NEW_PLACE,
                             .verify = TRUE };
  g_autoptr (SutSavePlan) plan = plan_save (in, "cast * float16", &options);
  g_autoptr (SutJob) job = sut_job_new (cancellable);
  gboolean saved;

  g_cancellable_reset (cancellable);
  sut_disk_set_hook (inject);
  saved = sut_save_plan_run (plan, job, error);
  sut_disk_set_hook (NULL);
  return saved;
}

static gboolean
save_and_be_killed (void)
{
  int status;

  if (fork () == 0)
    _exit (save (NULL) ? 0 : 1);
  wait (&status);
  g_assert_true (WIFEXITED (status) && WEXITSTATUS (status) != 1);
  return WEXITSTATUS (status) == 9;
}

/* What the next run does first: it opens the input, and clears the place that it saves to. */
static void
run_next (void)
{
  g_autofree char *in = dup_path ("in");
  g_autofree char *opened = sut_address_resolve (in, NULL);

  g_assert_nonnull (opened);
  sut_stage_sweep ("work");
}

/* Returns: FALSE once @call is past the last one. */
static gboolean
check_fault_at (int call, GTree *before, GTree *after)
{
  g_autoptr (GError) error = NULL;
  gboolean saved;

  restore (before);
  calls_left = call;
  if (fault == KILL)
    {
      gboolean was_killed = save_and_be_killed ();

      run_next ();
      g_assert_true (is_now (after) || (was_killed && is_now (before)));
      return was_killed;
    }
  saved = save (&error);
  /* Only a disk that fails while the stage is cleared leaves it to the next run. */
  if (fault != CANCEL)
    run_next ();
  g_assert_true (is_now (saved ? after : before));
  if (!saved && fault == CANCEL)
    g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  else if (!saved)
    {
      g_assert_nonnull (strstr (error->message, "/work/"));
      g_assert_nonnull (strstr (error->message, g_strerror (fault == DISK_FULL ? ENOSPC : EIO)));
    }
  return calls_left < 0;
}

static void
test_each_call (gconstpointer data)
{
  g_autoptr (GTree) before = NULL;
  g_autoptr (GTree) after = NULL;
  g_autoptr (GError) error = NULL;

  current = data;
  restore (NULL);
  make_model ("in");
  if (current->place == OVER_ANOTHER)
    make_model ("out");
  before = take_snapshot ("work", NULL);
  calls_left = G_MAXINT;
  save (&error);
  g_assert_no_error (error);
  after = take_snapshot ("work", NULL);
  g_assert_false (is_now (before));

  for (fault = 0; fault < N_FAULTS; fault++)
    {
      int call = 0;

      while (check_fault_at (call, before, after))
        call++;
      g_assert_cmpint (call, >=, 6);
      n_injected += call;
    }
}

static void
damage_files (const char *folder)
{
  g_autoptr (GTree) files = take_snapshot (folder, NULL);

  for (GTreeNode *node = g_tree_node_first (files); node; node = g_tree_node_next (node))
    {
      gsize size = g_tree_node_value (node) ? g_bytes_get_size (g_tree_node_value (node)) : 0;
      g_autofree char *data =
          size > 0 ? g_memdup2 (g_bytes_get_data (g_tree_node_value (node), NULL), size) : NULL;
      gboolean is_gguf = size > 4 && memcmp (data, "GGUF", 4) == 0;

      if (!strstr (g_tree_node_key (node), ".suture-saving-") || (size < 30000 && !is_gguf))
        continue;
      data[is_gguf ? size - 30 : size / 2] ^= 1;
      put (g_tree_node_key (node), data, (gssize) size);
    }
}

static int
flip_a_bit (const char *call)
{
  if (g_str_equal (call, "sync") && calls_left-- == 0)
    damage_files ("work");
  return 0;
}

static void
test_verify_sees_a_flipped_bit (gconstpointer data)
{
  g_autofree char *in = NULL;
  g_autoptr (GTree) before = NULL;
  g_autoptr (SutSavePlan) plan = NULL;
  g_autoptr (GError) error = NULL;

  current = data;
  restore (NULL);
  make_model ("in");
  before = take_snapshot ("work", NULL);
  in = dup_path ("in");
  plan = plan_save (in, "cast * float16", &(SutSaveOptions){ .verify = TRUE });
  calls_left = 0;
  sut_disk_set_hook (flip_a_bit);
  g_assert_false (sut_save_plan_run (plan, NULL, &error));
  sut_disk_set_hook (NULL);
  g_assert_nonnull (strstr (error->message, "did not read back"));
  g_assert_true (is_now (before));
}

static SutSavePlan *rival;

static int
run_rival (const char *call)
{
  g_autoptr (GError) error = NULL;

  if (!g_str_equal (call, "pwrite"))
    return 0;
  sut_disk_set_hook (NULL);
  g_assert_false (sut_save_plan_run (rival, NULL, &error));
  g_assert_nonnull (strstr (error->message, "Another save"));
  return 0;
}

static void
test_two_saves_do_not_mix (void)
{
  SutSaveOptions options = { "work/out/", .force = TRUE };
  g_autoptr (SutSavePlan) first = NULL;
  g_autoptr (SutSavePlan) second = NULL;
  g_autoptr (GTree) after = NULL;
  g_autoptr (GError) error = NULL;

  restore (NULL);
  first = plan_save ("seeds/model", NULL, &options);
  options.format = sut_format_find ("pytorch", NULL);
  rival = second = plan_save ("seeds/model", NULL, &options);
  sut_disk_set_hook (run_rival);
  g_assert_true (sut_save_plan_run (first, NULL, NULL));
  after = take_snapshot ("work", NULL);
  g_assert_null (g_tree_lookup (after, "work/out/pytorch_model.bin"));

  /* Its plan was made before the first save's weights were there, and would keep them. */
  g_assert_false (sut_save_plan_run (second, NULL, &error));
  g_assert_error (error, SUT_ERROR, SUT_ERROR_CHANGED);
  g_assert_true (is_now (after));
}

static int
replace_input (const char *call)
{
  if (g_str_equal (call, "sync") && calls_left-- == 0)
    g_assert_true (g_file_set_contents ("work/in.safetensors", "next", -1, NULL));
  return 0;
}

static void
test_an_input_replaced_during_the_sync_stays (void)
{
  g_autoptr (SutSavePlan) copy = NULL;
  g_autoptr (SutSavePlan) plan = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  restore (NULL);
  copy = plan_save ("seeds/model", NULL, &(SutSaveOptions){ "work/in.safetensors" });
  g_assert_true (sut_save_plan_run (copy, NULL, NULL));
  plan = plan_save ("work/in.safetensors", "cast * float16", &(SutSaveOptions){ 0 });
  calls_left = 0;
  sut_disk_set_hook (replace_input);
  g_assert_false (sut_save_plan_run (plan, NULL, &error));
  sut_disk_set_hook (NULL);
  g_assert_error (error, SUT_ERROR, SUT_ERROR_CHANGED);
  g_assert_true (g_file_get_contents ("work/in.safetensors", &text, NULL, NULL));
  g_assert_cmpstr (text, ==, "next");
}

static void
test_the_recipe_tells_of_a_changed_input (void)
{
  g_autoptr (SutSavePlan) copy = NULL;
  g_autoptr (SutHistory) history = NULL;
  g_autoptr (SutSavePlan) plan = NULL;
  g_autofree char *text = NULL;

  restore (NULL);
  copy = plan_save ("seeds/model", NULL, &(SutSaveOptions){ "work/in.safetensors" });
  g_assert_true (sut_save_plan_run (copy, NULL, NULL));
  history = run_step ("seeds/model", "template work/in.safetensors");
  g_assert_true (g_file_set_contents ("work/in.safetensors", "next", -1, NULL));
  plan = sut_history_plan_save (history, &(SutSaveOptions){ "work/out/" }, NULL);
  g_assert_true (sut_save_plan_run (plan, NULL, NULL));
  g_assert_true (g_file_get_contents ("work/out/" SUT_RECIPE_FILE_NAME, &text, NULL, NULL));
  g_assert_true (
      g_regex_match_simple ("in.safetensors, \\d\\d+ bytes, changed since it was read", text, 0, 0));
}

int
main (int argc, char **argv)
{
  static Case cases[G_N_ELEMENTS (writers) * N_PLACES * 2];
  int status;

  /* One thread makes the order of the calls fixed, and memory makes their thousands of syncs free. */
  g_setenv ("SUTURE_THREADS", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  root = g_build_filename (access ("/dev/shm", W_OK) == 0 ? "/dev/shm" : g_get_tmp_dir (),
                           "suture-faults-XXXXXX", NULL);
  g_assert_true (g_mkdtemp (root) && chdir (root) == 0);
  cancellable = g_cancellable_new ();
  make_seeds ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      Case *c = &cases[i];
      g_autofree char *name = NULL;
      g_autofree char *verifying = NULL;

      *c = (Case){ &writers[i / 2 / N_PLACES], i / 2 % N_PLACES, i % 2 == 1 };
      name = g_strconcat ("/faults/", c->writer->name, "/", place_names[c->place], c->is_nfs ? "-nfs" : "",
                          NULL);
      verifying = g_strconcat ("/verify/", c->writer->name, NULL);
      /* Besides replacing a folder, NFS changes only the last rename, which is the same for all writers. */
      if (!c->is_nfs || c->writer == writers || (*c->writer->suffix == '/' && c->place != TO_NEW_PLACE))
        g_test_add_data_func (name, c, test_each_call);
      if (c->place == IN_PLACE && !c->is_nfs)
        g_test_add_data_func (verifying, c, test_verify_sees_a_flipped_bit);
    }
  g_test_add_func ("/faults/two-saves", test_two_saves_do_not_mix);
  g_test_add_func ("/faults/replaced-during-sync", test_an_input_replaced_during_the_sync_stays);
  g_test_add_func ("/faults/changed-before-the-save", test_the_recipe_tells_of_a_changed_input);

  status = g_test_run ();
  g_test_message ("%d faults were injected", n_injected);
  sut_disk_remove_tree (root);
  return status;
}
