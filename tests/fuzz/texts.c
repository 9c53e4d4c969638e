/* The targets for JSON, gin, and the files that people write for steps. */
#include "fuzz.h"

#include "core/analysis/sut-id-list.h"
#include "core/io/sut-json-edit.h"
#include "core/model/sut-gin.h"
#include "core/steps/sut-map-file.h"
#include "core/steps/sut-recipe.h"
#include "core/tensor/sut-views.h"

#define MAX_RUN_STEPS 8

/* Reads every node, and changes some. */
static void
visit_json (const SutJson *node, SutJsonEdit *edit, guint *turn)
{
  gint64 integer;
  double real;

  sut_json_int (node, &integer);
  sut_json_double (node, &real);
  for (guint i = 0; i < sut_json_count (node); i++)
    {
      const SutJson *child = sut_json_child (node, i);
      guint action = (*turn)++ % 11;

      if (action == 0)
        sut_json_edit_remove (edit, child);
      else if (action == 3)
        sut_json_edit_replace (edit, child, "[1]");
      else if (action == 5 && child->key)
        sut_json_edit_rename (edit, child, "new \"key\"");
      else if (action == 7)
        sut_json_edit_append (edit, node, child->key, "null");
      visit_json (child, edit, turn);
    }
}

void
fuzz_json (FuzzInput *input)
{
  g_autoptr (SutJsonDoc) doc = sut_json_parse_file_bytes (input->parts[0].bytes, "input.json", NULL);
  g_autoptr (SutJsonEdit) edit = doc ? sut_json_edit_new (doc) : NULL;
  g_autoptr (GBytes) text = NULL;
  g_autoptr (SutJsonDoc) edited = NULL;
  g_autoptr (GError) error = NULL;
  guint turn = input->choice;

  if (doc == NULL)
    return;
  visit_json (sut_json_doc_get_root (doc), edit, &turn);
  text = sut_json_edit_apply (edit);
  edited = sut_json_parse (text, "edited.json", &error);
  if (!g_error_matches (error, SUT_ERROR, SUT_ERROR_LIMIT))
    g_assert_no_error (error);
}

void
fuzz_gin (FuzzInput *input)
{
  static const char *const names[] = { SUT_GIN_SIZE, SUT_GIN_TOKENIZER, SUT_GIN_EXTRA_IDS };
  g_autoptr (SutSideFile) file = sut_side_file_new_for_bytes (SUT_GIN_FILE_NAME, input->parts[0].bytes);
  g_autoptr (GString) gin = sut_gin_load (file, NULL);

  for (gsize i = 0; gin && i < G_N_ELEMENTS (names); i++)
    {
      gint64 value = 0;

      g_free (sut_gin_dup_name (gin, names[i]));
      g_free (sut_gin_dup_string (gin, names[i]));
      sut_gin_get_int (gin, names[i], &value);
      if (sut_gin_set (gin, names[i], "42"))
        {
          g_assert_true (sut_gin_get_int (gin, names[i], &value));
          g_assert_cmpint (value, ==, 42);
        }
    }
}

static SutModel *
new_tiny_model (void)
{
  static const struct
  {
    const char *key;
    int rank;
    gint64 shape[4];
  } tensors[] = {
    { "pos_embed", 3, { 1, 5, 2 } },
    { "patch_embed.proj.weight", 4, { 2, 3, 1, 1 } },
    { "layers.0.weight", 2, { 4, 2 } },
    { "layers.1.weight", 2, { 4, 2 } },
    { "head.weight", 2, { 3, 2 } },
    { "head.bias", 1, { 3 } },
    { "optimizer/step", 0 },
  };
  static const guint8 empty_safetensors[] = { 2, 0, 0, 0, 0, 0, 0, 0, '{', '}' };
  g_autoptr (GBytes) bytes = g_bytes_new_static (empty_safetensors, sizeof empty_safetensors);
  FuzzPart part = { "model.safetensors", bytes };
  g_autofree char *path = fuzz_input_write (&(FuzzInput){ &part, 1 });
  g_autoptr (SutModel) empty = sut_model_open (path, NULL, NULL, NULL);
  g_autoptr (SutCheckpoint) checkpoint = empty ? sut_checkpoint_derive (empty->checkpoint) : NULL;

  for (gsize i = 0; checkpoint && i < G_N_ELEMENTS (tensors); i++)
    {
      g_autoptr (SutPath) key = sut_path_new_nested (tensors[i].key);
      g_autoptr (SutTensor) tensor =
          sut_tensor_new_filled (SUT_DTYPE_FLOAT32, tensors[i].rank, tensors[i].shape, i);
      g_autoptr (SutEntry) entry = sut_entry_new (key, tensor, NULL);

      sut_checkpoint_add (checkpoint, entry);
    }
  return empty ? sut_model_derive (empty, checkpoint) : NULL;
}

/* A mutated path could name any file of the machine. */
static gboolean
stays_in_folder (SutStep *step, const char *folder)
{
  for (const SutOption *option = sut_step_get_step_type (step)->options; option && option->name; option++)
    if (option->type == SUT_OPTION_PATH)
      for (const char *const *path = sut_step_get_all (step, option->name); *path; path++)
        if (!g_str_has_prefix (*path, folder))
          return FALSE;
  return TRUE;
}

static void
run_steps (const GPtrArray *steps, const char *folder)
{
  g_autoptr (SutModel) model = new_tiny_model ();
  g_autoptr (SutState) state = model ? sut_state_new (model) : NULL;

  for (guint i = 0; state && i < MIN (steps->len, MAX_RUN_STEPS) && fuzz_model_is_small (state->model); i++)
    {
      SutStep *step = steps->pdata[i];
      SutState *next = stays_in_folder (step, folder) ? sut_step_run (step, state, NULL, NULL) : NULL;

      if (next)
        {
          sut_state_unref (state);
          state = next;
        }
    }
  if (state && state->model != model && fuzz_model_is_small (state->model))
    fuzz_read_checkpoint (state->model->checkpoint);
}

static void
check_spelling (SutStep *step, const char *folder)
{
  g_autofree char *line = sut_step_to_text (step, folder);
  g_autoptr (GError) error = NULL;
  g_autoptr (SutStep) again = sut_step_parse (line, folder, &error);

  if (again == NULL)
    g_error ("The step “%s” does not parse back: %s", line, error->message);
}

/* A first part called `map...` is a mapping table, and one called `ids...` a list of ids. */
void
fuzz_recipe (FuzzInput *input)
{
  g_autofree char *path = fuzz_input_write (input);
  g_autofree char *folder = fuzz_path ("");
  g_autoptr (GPtrArray) rows = NULL;
  g_autoptr (GPtrArray) steps = NULL;
  guint8 keep[256] = { 0 };

  if (g_str_has_prefix (input->parts[0].name, "map"))
    rows = sut_map_file_load (path, NULL, NULL, NULL);
  else if (g_str_has_prefix (input->parts[0].name, "ids"))
    sut_id_list_read (path, keep, sizeof keep, NULL, NULL, NULL);
  else
    steps = sut_recipe_load (path, NULL);
  for (guint i = 0; steps && i < steps->len; i++)
    check_spelling (steps->pdata[i], folder);
  if (steps && steps->len > 0)
    run_steps (steps, folder);
}
