#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/model/sut-keys.h"
#include "core/steps/fitting/sut-fit.h"
#include "core/steps/fitting/sut-head.h"
#include "core/steps/fitting/sut-positions.h"
#include "core/steps/sut-key-parts.h"

typedef struct
{
  SutModel *model;
  SutModel *template_model;
  GPtrArray *fits;
} Fitting;

static void
fit_free (gpointer data)
{
  SutFit *fit = data;

  g_free (fit->key);
  g_free (fit->reason);
  sut_step_unref (fit->step);
  g_free (fit);
}

static void
add (Fitting *self, SutFitKind kind, const char *key, const char *reason, const char *const *words)
{
  SutStep *step = sut_step_new (words, NULL, NULL);
  SutFit fit = { kind, step ? g_strdup (key) : NULL, step ? g_strdup (reason) : NULL, step };

  if (step)
    g_ptr_array_add (self->fits, g_memdup2 (&fit, sizeof fit));
}

/* A file may hold a tied tensor under just one of its keys. */
static gboolean
lacks (SutCheckpoint *checkpoint, SutCheckpoint *owner, const SutEntry *entry)
{
  const GPtrArray *tie = sut_checkpoint_get_tie (owner, entry->tensor);

  for (guint i = 0; tie && i < tie->len; i++)
    if (sut_checkpoint_lookup (checkpoint, ((SutEntry *) tie->pdata[i])->path->key))
      return FALSE;
  return !sut_checkpoint_lookup (checkpoint, entry->path->key);
}

/* Returns: the set of every key and inner node, with `.` for either separator. */
static GHashTable *
list_nodes (SutCheckpoint *checkpoint)
{
  GHashTable *nodes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      g_autofree char *key =
          g_strdelimit (g_strdup (sut_checkpoint_get (checkpoint, i)->path->key), "/", '.');

      for (char *end = key + strlen (key); end && g_hash_table_add (nodes, g_strdup (key));)
        if ((end = strrchr (key, '.')))
          *end = '\0';
    }
  return nodes;
}

/* Returns: the shortest start of @key that is none of @nodes; @key itself if there is none. */
static char *
find_absent_node (const char *key, GHashTable *nodes)
{
  for (gsize end = 1; end < strlen (key); end++)
    {
      g_autofree char *node =
          sut_is_separator (key[end]) ? g_strdelimit (g_strndup (key, end), "/", '.') : NULL;

      if (node && !g_hash_table_contains (nodes, node))
        return g_strndup (key, end);
    }
  return g_strdup (key);
}

/* Proposes a step for each sub-tree that only @owner has. */
static void
add_absent (Fitting *self, SutFitKind kind, SutCheckpoint *owner, SutCheckpoint *other)
{
  g_autoptr (GHashTable) nodes = list_nodes (other);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < owner->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (owner, i);
      g_autofree char *node = lacks (other, owner, entry) ? find_absent_node (entry->path->key, nodes) : NULL;
      g_autofree char *pattern = NULL;

      if (!node || !g_hash_table_add (seen, g_strdup (node)))
        continue;
      pattern = g_str_equal (node, entry->path->key) ? sut_keys_dup_pattern (owner, node)
                                                     : sut_pattern_escape_node (node);
      if (kind == SUT_FIT_EXTRA)
        add (self, kind, node, _ ("The other model has no place for it."),
             (const char *[]){ "drop", "--", pattern, NULL });
      else
        add (self, kind, node, _ ("It is missing, and can be taken from the other model."),
             (const char *[]){ "take", "--from", self->template_model->location->address, "--", pattern,
                               NULL });
    }
}

/* Returns: the one axis in which two shapes differ, or -1. */
static int
find_only_difference (SutTensor *a, SutTensor *b)
{
  int found = -1;

  for (int axis = 0; a->rank == b->rank && axis < a->rank; axis++)
    if (a->shape[axis] != b->shape[axis])
      found = found == -1 ? axis : -2;
  return MAX (found, -1);
}

static void
add_positions (Fitting *self, const SutEntry *entry, gint64 rows, const char *pattern, const char *reason)
{
  const char *key = entry->path->key;
  gint64 old_rows = entry->tensor->shape[entry->tensor->rank - 2];
  gint64 old_prefix = old_rows - sut_positions_floor_root (old_rows) * sut_positions_floor_root (old_rows);
  gint64 side = sut_positions_floor_root (rows), prefix = rows - side * side;
  gboolean is_grid = old_prefix <= SUT_MAX_FOUND_PREFIX
                     && (entry->tensor->rank == 3 || strstr (key, "vision") || strstr (key, "visual"));
  g_autoptr (SutConfig) config = sut_config_read (self->model);
  g_autofree char *grid = g_strdup_printf ("%lldx%lld", (long long) side, (long long) side);
  g_autofree char *number = g_strdup_printf (
      "%lld", (long long) (is_grid ? prefix : rows - sut_positions_count_reserved (config, key, old_rows)));

  if (!is_grid)
    add (self, SUT_FIT_SHAPE, key, reason,
         (const char *[]){ "resize-positions", "--length", number, "--", pattern, NULL });
  else if (prefix == old_prefix)
    add (self, SUT_FIT_SHAPE, key, reason,
         (const char *[]){ "resize-positions", "--grid", grid, "--", pattern, NULL });
  else
    add (self, SUT_FIT_SHAPE, key, reason,
         (const char *[]){ "resize-positions", "--grid", grid, "--new-prefix", number, "--", pattern, NULL });
}

/* @head: (nullable): the entries that `head` would change. */
static void
add_misshapen (Fitting *self, const SutEntry *entry, SutTensor *wanted, const GPtrArray *head)
{
  const char *key = entry->path->key;
  int axis = find_only_difference (entry->tensor, wanted);
  g_autofree char *pattern = sut_keys_dup_pattern (self->model->checkpoint, key);
  g_autofree char *from = sut_tensor_dup_shape_text (entry->tensor);
  g_autofree char *to = sut_tensor_dup_shape_text (wanted);
  g_autofree char *reason = g_strdup_printf (_ ("It is %s, and must be %s."), from, to);
  g_autofree char *size = axis >= 0 ? g_strdup_printf ("%lld", (long long) wanted->shape[axis]) : NULL;

  if (axis >= 0 && head && g_ptr_array_find ((GPtrArray *) head, entry, NULL)
      && axis == sut_head_get_axis (entry))
    {
      if (head->pdata[0] == entry)
        add (self, SUT_FIT_SHAPE, key, reason, (const char *[]){ "head", "--classes", size, NULL });
    }
  else if (axis >= 0 && axis == wanted->rank - 2 && wanted->shape[axis] <= SUT_MAX_POSITIONS
           && entry->tensor->shape[axis] <= SUT_MAX_POSITIONS
           && (strstr (key, "pos_emb") || strstr (key, "position") || strstr (key, "wpe"))
           && !strstr (key, "relative"))
    add_positions (self, entry, wanted->shape[axis], pattern, reason);
  else if (wanted->rank == 4 && axis == (sut_key_is_kernel (key) ? 2 : 1) && entry->tensor->shape[axis] == 3)
    add (self, SUT_FIT_SHAPE, key, reason,
         (const char *[]){ "input-channels", size, "--tensor", pattern, NULL });
  else
    add (self, SUT_FIT_SHAPE, key, reason,
         (const char *[]){ "take", "--from", self->template_model->location->address, "--", pattern, NULL });
}

static void
add_all_misshapen (Fitting *self)
{
  SutCheckpoint *checkpoint = self->model->checkpoint;
  g_autoptr (SutConfig) config = sut_config_read (self->model);
  /* Unlike `take`, `head` keeps the labels true, which matters only where there are any. */
  g_autoptr (GPtrArray) head =
      sut_config_get_root (config) ? sut_head_find (checkpoint, config, NULL, NULL) : NULL;
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (checkpoint, i);
      const SutEntry *wanted = sut_checkpoint_lookup (self->template_model->checkpoint, entry->path->key);

      if (entry->tensor && wanted && wanted->tensor && !sut_tensor_same_shape (entry->tensor, wanted->tensor)
          && g_hash_table_add (seen, entry->tensor))
        add_misshapen (self, entry, wanted->tensor, head);
    }
}

static gboolean
states_depth (const SutJson *field)
{
  return (field->type == SUT_JSON_NUMBER || field->type == SUT_JSON_ARRAY) && g_str_is_ascii (field->key)
         && g_regex_match_simple ("^(\\w+_)?(layers|depths?)$|^(n_layer|layer_types)$", field->key, 0, 0);
}

/* Returns: (transfer full): @node as JSON without white space. */
static char *
dup_compact (SutConfig *config, const SutJson *node)
{
  g_autofree char *spelling = sut_config_dup_spelling (config, node);
  g_auto (GStrv) parts = g_strsplit_set (spelling, " \t\r\n", -1);

  return g_strjoinv ("", parts);
}

/* @configs and @nodes: the model's, then the template's. */
static void
add_depths (Fitting *self, SutConfig *const configs[2], const SutJson *const nodes[2], const char *prefix)
{
  for (guint i = 0; sut_json_is (nodes[1], SUT_JSON_OBJECT) && i < nodes[1]->length; i++)
    {
      const SutJson *wanted = sut_json_child (nodes[1], i);
      gboolean matters = wanted->type == SUT_JSON_OBJECT ? g_str_has_suffix (wanted->key, "config")
                                                               || g_str_has_suffix (wanted->key, "coder")
                                                         : states_depth (wanted);
      const SutJson *found = matters ? sut_json_member (nodes[0], wanted->key) : NULL;
      g_autofree char *name = NULL, *from = NULL, *to = NULL, *reason = NULL;

      if (!found)
        continue;
      name = g_strconcat (prefix, *prefix ? "." : "", wanted->key, NULL);
      if (wanted->type == SUT_JSON_OBJECT)
        {
          add_depths (self, configs, (const SutJson *[]){ found, wanted }, name);
          continue;
        }
      from = dup_compact (configs[0], found);
      to = dup_compact (configs[1], wanted);
      reason = g_strdup_printf (_ ("It is %s, and must be %s."), from, to);
      if (!g_str_equal (from, to))
        add (self, SUT_FIT_CONFIG, name, reason, (const char *[]){ "config", "--", name, to, NULL });
    }
}

/* `take` and `drop` leave the number of layers in config.json, and a loader ignores layers beyond it. */
static void
add_all_depths (Fitting *self)
{
  g_autoptr (SutConfig) own = sut_config_read (self->model);
  g_autoptr (SutConfig) wanted = sut_config_read (self->template_model);

  add_depths (self, (SutConfig *[]){ own, wanted },
              (const SutJson *[]){ sut_config_get_root (own), sut_config_get_root (wanted) }, "");
}

static guint
count_lacking (SutCheckpoint *checkpoint, SutCheckpoint *owner)
{
  guint count = 0;

  for (guint i = 0; i < owner->entries->len; i++)
    count += lacks (checkpoint, owner, sut_checkpoint_get (owner, i));
  return count;
}

GPtrArray *
sut_fit_propose (SutModel *model, SutModel *template_model)
{
  static const char *const pre_linen[] = { "pre-linen", NULL };
  Fitting self = { model, template_model, g_ptr_array_new_with_free_func (fit_free) };
  SutCheckpoint *wanted = template_model->checkpoint;
  g_autoptr (SutState) state = sut_state_new (model);
  g_autoptr (SutStep) step = sut_step_new (pre_linen, NULL, NULL);
  g_autoptr (SutState) renumbered = sut_step_run (step, state, NULL, NULL);

  if (renumbered
      && count_lacking (renumbered->model->checkpoint, wanted) < count_lacking (model->checkpoint, wanted))
    {
      add (&self, SUT_FIT_NUMBERING, "", _ ("The modules are numbered as Flax did before Linen."), pre_linen);
      self.model = renumbered->model;
    }
  /* Dropping comes last, since a model cannot be emptied on the way. */
  add_absent (&self, SUT_FIT_MISSING, wanted, self.model->checkpoint);
  add_all_misshapen (&self);
  add_absent (&self, SUT_FIT_EXTRA, self.model->checkpoint, wanted);
  add_all_depths (&self);
  return self.fits;
}
