/* What every format's target does with a file that opens. */
#include "fuzz.h"

#include "core/io/sut-text.h"
#include "core/model/sut-save.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-walk.h"
#include "core/tokenizers/sut-tokenizer-gguf.h"

/* A few bytes can describe any number of values, so reading and writing them is bounded here. */
#define SMALL_COUNT 16384
#define MAX_READ_ENTRIES 64
#define CORNER_SIZE 3

static void
read_corner (SutTensor *tensor, gboolean last)
{
  SutBox box = { .rank = tensor->rank };
  g_autofree void *values = NULL;

  for (int axis = 0; axis < tensor->rank; axis++)
    {
      box.size[axis] = MIN (tensor->shape[axis], axis + 3 >= tensor->rank ? CORNER_SIZE : 1);
      box.start[axis] = last ? tensor->shape[axis] - box.size[axis] : 0;
    }
  values = g_malloc (sut_box_count (&box) * sut_dtype_size (tensor->dtype));
  sut_tensor_read (tensor, &box, values, NULL);
}

void
fuzz_read_tensor (SutTensor *tensor)
{
  SutWalk walk;
  SutBox box;

  g_free (sut_tensor_dup_shape_text (tensor));
  sut_tensor_get_size (tensor);
  if (sut_tensor_is_opaque (tensor) || tensor->count == 0)
    return;
  sut_walk_init (&walk, tensor, NULL, SMALL_COUNT);
  sut_walk_get_box (&walk, walk.n_boxes - 1, &box);
  read_corner (tensor, TRUE);
  if (tensor->count > SMALL_COUNT)
    read_corner (tensor, FALSE);
  else
    {
      g_bytes_unref (sut_tensor_read_all (tensor, NULL));
      sut_tensor_verify (tensor, NULL, NULL);
    }
}

static void
read_entries (const GPtrArray *entries)
{
  g_autoptr (SutJsonWriter) writer = sut_json_writer_new (1);

  sut_json_write_object (writer, NULL);
  for (guint i = 0; i < MIN (entries->len, MAX_READ_ENTRIES); i++)
    {
      const SutEntry *entry = entries->pdata[i];

      g_free (sut_text_printable (entry->path->key));
      if (entry->tensor)
        fuzz_read_tensor (entry->tensor);
      else
        {
          g_free (sut_value_to_text (entry->value));
          sut_value_write_json (entry->value, writer, entry->path->key);
        }
    }
}

void
fuzz_read_checkpoint (SutCheckpoint *checkpoint)
{
  read_entries (checkpoint->entries);
  read_entries (checkpoint->metadata);
  sut_checkpoint_get_totals (checkpoint);
}

gboolean
fuzz_model_is_small (SutModel *model)
{
  gint64 count = 0;

  for (guint i = 0; i < model->checkpoint->entries->len && count <= SMALL_COUNT; i++)
    {
      const SutTensor *tensor = sut_checkpoint_get (model->checkpoint, i)->tensor;

      count += 64 + (tensor ? tensor->count : 0);
    }
  return count <= SMALL_COUNT;
}

static SutModel *
drop_entry (SutModel *model, guint index)
{
  g_autoptr (SutCheckpoint) rest = sut_checkpoint_derive (model->checkpoint);

  for (guint i = 0; i < model->checkpoint->entries->len; i++)
    if (i != index)
      sut_checkpoint_add (rest, sut_checkpoint_get (model->checkpoint, i));
  return sut_model_derive (model, rest);
}

/* A file that no step has touched is only copied. */
static SutModel *
edit (SutModel *model, guint choice)
{
  static const char *const lines[] = {
    "cast '*' float16", "rename '{k*}' 'new.{k}'", "rename '{k*}' 'new/{k}'", "weights-only", "zero '*'",
  };
  g_autoptr (SutState) before = sut_state_new (model);
  g_autoptr (SutStep) step = NULL;
  g_autoptr (SutState) after = NULL;

  if (choice % 7 < G_N_ELEMENTS (lines))
    {
      step = sut_step_parse (lines[choice % 7], NULL, NULL);
      after = sut_step_run (step, before, NULL, NULL);
    }
  return after ? sut_model_ref (after->model)
               : drop_entry (model, choice % (model->checkpoint->entries->len + 1));
}

/* Mostly the model's own, whose writer lays the table over what was read. */
static const SutFormat *
choose_format (SutModel *model, guint choice)
{
  guint count = 1;

  while (sut_formats ()[count])
    count++;
  return choice % 2 == 0 ? model->checkpoint->format : sut_formats ()[choice / 2 % count];
}

/* A lone number, or a zip without arrays, can be saved but is no checkpoint. */
static gboolean
has_values (SutModel *model)
{
  for (guint i = 0; i < model->checkpoint->entries->len; i++)
    {
      SutTensor *tensor = sut_checkpoint_get (model->checkpoint, i)->tensor;

      if (tensor && !sut_tensor_is_opaque (tensor))
        return TRUE;
    }
  return FALSE;
}

static void
save_and_reopen (SutModel *model, guint choice)
{
  g_autofree char *path = fuzz_output_path ();
  const SutSaveOptions options = { .path = path, .format = choose_format (model, choice) };
  g_autoptr (SutSavePlan) plan = sut_save_plan_new (model, &options, NULL);
  g_autoptr (SutModel) saved = NULL;
  g_autoptr (GError) error = NULL;

  if (plan == NULL || !sut_save_plan_run (plan, NULL, NULL) || plan->format->open == NULL
      || !has_values (model))
    return;
  saved = sut_model_open (path, NULL, NULL, &error);
  /* Side files may be a second checkpoint, which the saved folder then opens to. */
  if (saved == NULL && model->side_files->len == 0)
    g_error ("What was saved as %s does not open: %s", plan->format->id, error->message);
}

void
fuzz_model (const char *path, guint choice)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SutModel) model = sut_model_open (path, NULL, NULL, &error);

  g_assert_true ((model == NULL) == (error != NULL));
  if (model == NULL)
    return;
  fuzz_read_checkpoint (model->checkpoint);
  if (sut_checkpoint_has_vocabulary (model->checkpoint))
    {
      g_autoptr (SutTokenizer) tokenizer = sut_tokenizer_read_gguf (model->checkpoint, path, NULL);

      if (tokenizer)
        fuzz_use_tokenizer (tokenizer, NULL, choice);
    }
  if (fuzz_model_is_small (model))
    {
      g_autoptr (SutModel) edited = edit (model, choice);

      save_and_reopen (edited, choice);
    }
}
