#include "config.h"

#include "core/model/sut-vocab-axes.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define NO_AXIS (-1)

/* Modules that are a token table or a head wherever they are. */
static const char *const table_names[] = {
  "embed_in",
  "embed_out",
  "embed_tokens",
  "final_logits_bias",
  "generator_lm_head",
  "lm_head",
  "lm_loss",
  "logits_dense",
  "lora_embedding_A",
  "output_projection",
  "predictions",
  "proj_out",
  "shared",
  "tok_emb",
  "tok_embeddings",
  "token_embd",
  "token_embedder",
  "token_embedding",
  "token_embeddings",
  "vocab_projector",
  "word_embedding",
  "word_embeddings",
  "wte",
  NULL,
};

/* Modules that are one only outside the numbered layers. */
static const char *const loose_names[] = {
  "decoder", "embed", "embedder", "embedding", "embeddings", "head", "output", NULL,
};

/* Modules of a head whose own name says nothing. */
static const char *const nested_names[] = { "pred_layer.proj", "lm_head.lora_B", NULL };

/* The vocabulary comes last in these; in any other it comes first. */
static const char *const transposed_names[] = { "final_logits_bias", "kernel", "lora_embedding_A",
                                                "predictions.dense", NULL };

static const char *const parameter_names[] = { "base_layer", "bias",  "default", "embedding",
                                               "kernel",     "value", "weight",  NULL };
static const char *const momentum_names[] = { "exp_avg", "grad_avg", "m", "momentum_buffer",
                                              "mu",      "trace",    NULL };
static const char *const second_moment_names[] = {
  "acc_delta",
  "col_var",
  "exp_avg_sq",
  "exp_avg_sq_col",
  "exp_avg_sq_row",
  "exp_inf",
  "grad_sq_ema",
  "max_exp_avg_sq",
  "nu",
  "row_var",
  "square_avg",
  "sum",
  "v",
  "v_col",
  "v_row",
  "variance",
  NULL,
};

typedef enum
{
  NAME_OTHER,
  NAME_LOOSE,
  NAME_TABLE,
} NameFit;

/* What a key says about its tensor. */
typedef struct
{
  NameFit fit;
  SutSliceKind kind;
  gboolean transposed;
  gboolean in_layer;
  gboolean by_position; /* an optimizer's slot under a parameter's number, as PyTorch keeps them */
} Reading;

static gboolean
is_number (const char *text)
{
  return text[0] != 0 && text[strspn (text, "0123456789")] == 0;
}

static SutSliceKind
get_slot_kind (const char *name)
{
  if (g_strv_contains (momentum_names, name))
    return SUT_SLICES_MOMENTUM;
  return g_strv_contains (second_moment_names, name) ? SUT_SLICES_SECOND_MOMENT : SUT_SLICES_WEIGHTS;
}

static Reading
read_key (const char *key)
{
  g_auto (GStrv) parts = g_strsplit_set (key, "./", -1);
  int owner = (int) g_strv_length (parts) - 1;
  g_autofree char *nested = NULL;
  Reading reading = { 0 };

  if (owner < 0)
    return reading;
  if (owner > 0 && (reading.kind = get_slot_kind (parts[owner])) != SUT_SLICES_WEIGHTS)
    reading.by_position = is_number (parts[--owner]);
  else if (owner > 1 && g_str_equal (parts[owner - 2], "state"))
    reading.by_position = is_number (parts[owner - 1]);
  for (; owner > 0 && g_strv_contains (parameter_names, parts[owner]); owner--)
    {
      reading.transposed |= g_strv_contains (transposed_names, parts[owner]);
      if (g_str_equal (parts[owner], "embedding"))
        reading.fit = NAME_LOOSE;
    }

  for (int i = 0; i <= owner; i++)
    {
      const char *underscore = strrchr (parts[i], '_');

      /* Optax keeps a whole tree of parameters under each moment, in a numbered chain. A lone `v` in the
       * middle of a key is attention's. */
      if (i < owner && strlen (parts[i]) > 1 && get_slot_kind (parts[i]) != SUT_SLICES_WEIGHTS)
        {
          reading.kind = get_slot_kind (parts[i]);
          reading.in_layer = FALSE;
        }
      else if (i > 0)
        reading.in_layer |= is_number (underscore != NULL ? underscore + 1 : parts[i]);
    }

  nested = g_strconcat (owner > 0 ? parts[owner - 1] : "", ".", parts[owner], NULL);
  reading.transposed |=
      g_strv_contains (transposed_names, parts[owner]) || g_strv_contains (transposed_names, nested);
  if (g_strv_contains (table_names, parts[owner]) || g_strv_contains (nested_names, nested))
    reading.fit = NAME_TABLE;
  /* MobileBERT's `predictions.dense` is a part of its head, and ALBERT's is not. */
  else if (g_strv_contains (loose_names, parts[owner]) || g_str_equal (nested, "predictions.dense"))
    reading.fit = NAME_LOOSE;
  if (reading.fit == NAME_LOOSE && (reading.in_layer || strstr (key, "pos") != NULL))
    reading.fit = NAME_OTHER;
  return reading;
}

static int
get_usual_axis (SutTensor *tensor, const Reading *reading)
{
  return reading->transposed ? tensor->rank - 1 : 0;
}

gint64
sut_vocab_axes_count_rows (SutCheckpoint *checkpoint, gint64 n_pieces, gint64 declared)
{
  gint64 fitting = G_MAXINT64, largest = 0;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      Reading reading;
      gint64 size;

      if (entry->tensor == NULL || entry->tensor->rank != 2)
        continue;
      reading = read_key (entry->path->key);
      size = entry->tensor->shape[get_usual_axis (entry->tensor, &reading)];
      if ((reading.fit != NAME_OTHER || reading.by_position) && size == declared && declared > 0)
        return declared;
      if (reading.fit != NAME_OTHER && size >= n_pieces)
        fitting = MIN (fitting, size);
      if (reading.fit == NAME_TABLE)
        largest = MAX (largest, size);
    }
  return fitting < G_MAXINT64 ? fitting : largest;
}

/* The usual axis, or else the longest. */
static int
find_axis (SutTensor *tensor, const Reading *reading, gint64 n_rows)
{
  int axis = NO_AXIS;

  if (tensor->rank > 0 && tensor->shape[get_usual_axis (tensor, reading)] == n_rows)
    return get_usual_axis (tensor, reading);
  for (int i = 0; i < tensor->rank; i++)
    if (tensor->shape[i] > n_rows)
      return NO_AXIS;
    else if (tensor->shape[i] == n_rows)
      axis = i;
  return axis;
}

typedef struct
{
  SutCheckpoint *checkpoint;
  gint64 n_rows;
  GHashTable *axes; /* from a SutTensor to its axis, which is NO_AXIS if the user skips it */
} Search;

static void
set_axis (Search *self, SutTensor *tensor, int axis)
{
  g_hash_table_insert (self->axes, tensor, GINT_TO_POINTER (axis));
}

static int
get_axis (Search *self, SutTensor *tensor)
{
  gpointer axis;

  return g_hash_table_lookup_extended (self->axes, tensor, NULL, &axis) ? GPOINTER_TO_INT (axis) : NO_AXIS;
}

static SutTensor *
find_tensor (Search *self, const char *key, GError **error)
{
  SutEntry *entry = sut_checkpoint_lookup (self->checkpoint, key);

  if (entry == NULL || entry->tensor == NULL)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND, _ ("The model has no tensor “%s”. Give its whole key."),
                          key);
  return entry->tensor;
}

static gboolean
add_by_hand (Search *self, const char *text, GError **error)
{
  const char *colon = strrchr (text, ':');
  g_autofree char *key = colon != NULL ? g_strndup (text, colon - text) : NULL;
  g_autofree char *shape = NULL;
  SutTensor *tensor;
  gint64 axis;

  if (colon == NULL || !g_ascii_string_to_signed (colon + 1, 10, -SUT_MAX_RANK, SUT_MAX_RANK, &axis, NULL))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("--tensor takes KEY:AXIS, such as head.weight:0, and not “%s”."), text);
  if ((tensor = find_tensor (self, key, error)) == NULL)
    return FALSE;

  shape = sut_tensor_dup_shape_text (tensor);
  axis += axis < 0 ? tensor->rank : 0;
  if (axis < 0 || axis >= tensor->rank || (self->n_rows > 0 && tensor->shape[axis] != self->n_rows))
    return sut_fail (error, SUT_ERROR_MISMATCH,
                     _ ("“%s” has the shape %s, so its axis %s is not as long as the model's vocabulary. "
                        "Name another axis."),
                     key, shape, colon + 1);
  self->n_rows = tensor->shape[axis];
  set_axis (self, tensor, (int) axis);
  return TRUE;
}

/* Returns: FALSE for an entry without a tensor, or whose axis is settled. */
static gboolean
read_undecided (Search *self, SutEntry *entry, Reading *reading, int *axis)
{
  if (entry->tensor == NULL || g_hash_table_contains (self->axes, entry->tensor))
    return FALSE;
  *reading = read_key (entry->path->key);
  *axis = find_axis (entry->tensor, reading, self->n_rows);
  return TRUE;
}

static void
add_by_name (Search *self)
{
  for (guint i = 0; i < self->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->checkpoint, i);
      Reading reading;
      int axis;

      if (!read_undecided (self, entry, &reading, &axis))
        continue;
      if (reading.fit != NAME_OTHER && axis != NO_AXIS)
        set_axis (self, entry->tensor, axis);
    }
}

/* Whether a parameter that is not a token table has an axis of the vocabulary's length. */
static gboolean
is_size_ambiguous (Search *self)
{
  for (guint i = 0; i < self->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->checkpoint, i);

      for (int axis = 0; entry->tensor != NULL && axis < entry->tensor->rank; axis++)
        if (entry->tensor->shape[axis] == self->n_rows && get_axis (self, entry->tensor) == NO_AXIS
            && !read_key (entry->path->key).by_position)
          return TRUE;
    }
  return FALSE;
}

/* Whether only token tables have the shape of @slot. */
static gboolean
is_shape_telling (Search *self, SutTensor *slot)
{
  gboolean fits_table = FALSE;

  for (guint i = 0; i < self->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->checkpoint, i);

      if (entry->tensor == NULL || !sut_tensor_same_shape (entry->tensor, slot)
          || read_key (entry->path->key).by_position)
        continue;
      if (get_axis (self, entry->tensor) == NO_AXIS)
        return FALSE;
      fits_table = TRUE;
    }
  return fits_table;
}

/* Slots without a name can go by size alone, as long as no other parameter has that size, or else by their
 * whole shape. What is left over is added to @doubtful. */
static void
add_by_size (Search *self, GPtrArray *doubtful)
{
  gboolean ambiguous = is_size_ambiguous (self);

  for (guint i = 0; i < self->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->checkpoint, i);
      Reading reading;
      int axis;

      if (!read_undecided (self, entry, &reading, &axis))
        continue;
      if (axis != NO_AXIS && reading.by_position && (!ambiguous || is_shape_telling (self, entry->tensor)))
        set_axis (self, entry->tensor, axis);
      else if (axis != NO_AXIS ? reading.by_position || !reading.in_layer
                               : reading.fit == NAME_TABLE && entry->tensor->rank == 2)
        g_ptr_array_add (doubtful, (gpointer) entry->path->key);
    }
}

static gboolean
is_input_name (const char *key)
{
  return (strstr (key, "emb") != NULL && strstr (key, "embed_out") == NULL && strstr (key, "lora") == NULL)
         || strstr (key, "shared") != NULL || strstr (key, "wte") != NULL;
}

static GArray *
list_axes (Search *self)
{
  GArray *axes = g_array_new (FALSE, FALSE, sizeof (SutVocabAxis));

  for (guint i = 0; i < self->checkpoint->entries->len; i++)
    {
      SutEntry *entry = sut_checkpoint_get (self->checkpoint, i);
      SutVocabAxis found = { entry, get_axis (self, entry->tensor) };

      if (found.axis == NO_AXIS)
        continue;
      found.kind = read_key (entry->path->key).kind;
      found.is_input =
          found.kind == SUT_SLICES_WEIGHTS && entry->tensor->rank == 2 && is_input_name (entry->path->key);
      g_array_append_val (axes, found);
      g_hash_table_remove (self->axes, entry->tensor);
    }
  return axes;
}

static void
warn_of_doubtful (const GPtrArray *doubtful, SutNotes *notes)
{
  g_autofree char *names = sut_notes_list_names (doubtful);

  sut_notes_add (notes, SUT_NOTE_WARNING,
                 ngettext ("%s has the name or the size of a token table, but not both, and stays as it is. "
                           "If it follows the vocabulary, add it with --tensor KEY:AXIS.",
                           "%s have the name or the size of a token table, but not both, and stay as they "
                           "are. Add any that follows the vocabulary with --tensor KEY:AXIS.",
                           doubtful->len),
                 names);
}

GArray *
sut_vocab_axes_find (SutCheckpoint *checkpoint, gint64 n_rows, const char *const *added,
                     const char *const *skipped, SutNotes *notes, GError **error)
{
  g_autoptr (GHashTable) table = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) doubtful = g_ptr_array_new ();
  g_autoptr (GArray) axes = NULL;
  Search self = { checkpoint, n_rows, table };

  for (guint i = 0; added != NULL && added[i] != NULL; i++)
    if (!add_by_hand (&self, added[i], error))
      return NULL;
  for (guint i = 0; skipped != NULL && skipped[i] != NULL; i++)
    {
      SutTensor *tensor = find_tensor (&self, skipped[i], error);

      if (tensor == NULL)
        return NULL;
      set_axis (&self, tensor, NO_AXIS);
    }
  if (self.n_rows > 0)
    {
      add_by_name (&self);
      add_by_size (&self, doubtful);
    }

  axes = list_axes (&self);
  if (axes->len == 0)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND,
                          _ ("No tensor has both the name and the size of a token table. Name the tables "
                             "with --tensor KEY:AXIS."));
  if (doubtful->len > 0)
    warn_of_doubtful (doubtful, notes);
  return g_steal_pointer (&axes);
}

gint64
sut_vocab_axes_get_row_size (const GArray *axes)
{
  gint64 size = 0;

  for (guint i = 0; i < axes->len; i++)
    {
      const SutVocabAxis *found = &g_array_index (axes, SutVocabAxis, i);

      size += sut_tensor_get_size (found->entry->tensor) / MAX (found->entry->tensor->shape[found->axis], 1);
    }
  return size;
}

const SutVocabAxis *
sut_vocab_axes_get_table (const GArray *axes)
{
  const SutVocabAxis *table = NULL;

  for (guint i = 0; i < axes->len; i++)
    {
      const SutVocabAxis *found = &g_array_index (axes, SutVocabAxis, i);

      if (found->kind != SUT_SLICES_WEIGHTS || found->entry->tensor->rank != 2)
        continue;
      if (found->is_input)
        return found;
      if (table == NULL)
        table = found;
    }
  return table;
}
