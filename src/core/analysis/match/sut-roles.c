#include "core/analysis/match/sut-roles-private.h"

#include <string.h>

static void
role_free (gpointer data)
{
  SutRole *role = data;

  g_free (role->name);
  g_ptr_array_unref (role->modules);
  g_array_unref (role->words);
  g_array_unref (role->open);
  g_free (role);
}

static SutRole *
add_role (SutRoles *self, const char *name)
{
  SutRole *role = g_new0 (SutRole, 1);

  role->name = g_strdup (name);
  role->modules = g_ptr_array_new ();
  role->words = g_array_new (FALSE, FALSE, sizeof (SutWord));
  role->open = g_array_new (FALSE, FALSE, sizeof (guint));
  role->members[role->n_members++] = role;
  g_ptr_array_add (self->roles, role);
  return role;
}

/* Flax keeps a norm's statistics in a tree beside its weights. */
static const char *
skip_collection (const char *key)
{
  static const char *const collections[] = { "params.", "batch_stats." };

  for (gsize i = 0; i < G_N_ELEMENTS (collections); i++)
    if (g_str_has_prefix (key, collections[i]))
      return key + strlen (collections[i]);
  return key;
}

/* Returns: where the word that ends at @end starts. */
static char *
find_word_start (const char *name, char *end)
{
  while (end > name && !strchr ("._", end[-1]))
    end--;
  return end;
}

/* In a flat name, `Wq` and `bq` are one module, and so are `ln_scale` and `ln_bias`. Respells @name in place.
 * Returns: what to append to it. */
static const char *
respell_flat (char *name, gboolean is_vector)
{
  char *word = find_word_start (name, name + strlen (name));
  char *before = word > name ? find_word_start (name, word - 1) : word;

  if (strlen (word) == 2 && word[0] == (is_vector ? 'b' : 'W') && strchr ("qkvo123", word[1]))
    {
      word[0] = 'w';
      return is_vector ? ".bias" : "";
    }
  if (!is_vector || word == name || word[-1] != '_')
    return "";
  if (g_strv_contains ((const char *const[]){ "scale", "gamma", "beta", "offset", NULL }, word)
      && sut_lexicon_read (before, (gsize) (word - before), NULL) & SUT_NORM)
    word[-1] = '.';
  return g_str_equal (word, "b") ? "ias" : "";
}

/* Returns: (transfer full): @key with dots, and with `Q.bias` for the `b_Q` of a paper's notation. */
static char *
dup_dotted (const char *key, gboolean is_vector)
{
  g_autofree char *dotted = g_strdelimit (g_strdup (key), "/", '.');
  const char *ending = respell_flat (dotted, is_vector), *last = strrchr (dotted, '.');

  if (*ending)
    return g_strconcat (dotted, ending, NULL);
  if (!last || !last[1] || !strchr ("Wwb", last[1]) || (last[2] != '_' && (last[2] || last[1] != 'W')))
    return g_steal_pointer (&dotted);
  return g_strdup_printf ("%.*s%s%s.%s", (int) (last - dotted), dotted, last[2] ? "." : "",
                          last[2] ? last + 3 : "", last[1] == 'b' ? "bias" : "weights");
}

/* TensorFlow Slim calls a kernel `weights`. Its small axes come first. */
static gboolean
is_slim_kernel (const char *key, const SutSizes *shape)
{
  return (g_str_has_suffix (key, "weights") || g_str_has_suffix (key, "weights:0")) && shape->rank == 4
         && MAX (shape->size[0], shape->size[1]) < MAX (shape->size[2], shape->size[3]);
}

/* Whether it is a table such as `position_bias`, rather than the bias of a weight with more axes. */
static gboolean
is_bias_table (SutRoles *self, const char *key, const SutSizes *shape, const SutModule *module)
{
  guint weight = module ? module->keys[SUT_PARAMETER_WEIGHT] : SUT_NO_KEY;

  return g_str_has_suffix (key, "_bias")
         && (weight == SUT_NO_KEY || sut_roles_get_tensor (self, weight)->rank <= shape->rank);
}

/* Such a key is added after the others, when its weight is known. */
static gboolean
is_matrix_of_biases (const SutKey *key)
{
  return g_str_has_suffix (key->name, "_bias") && key->tensor->rank > 1;
}

static void
add_key (SutRoles *self, guint position, GHashTable *by_name)
{
  SutSizes shape = sut_sizes_of (sut_roles_get_tensor (self, position));
  gboolean is_vector = shape.rank == 1 || (shape.rank == 2 && shape.size[0] == 1);
  g_autofree char *dotted = dup_dotted (sut_key_list_get (self->keys, position)->name, is_vector);
  const char *key = skip_collection (dotted);
  SutParameter parameter;
  SutStyle style;
  g_autofree char *name = g_strndup (key, sut_lexicon_read_parameter (key, &parameter, &style));
  SutModule *module = g_hash_table_lookup (by_name, name);

  /* A quantised weight's `scale` is a module of its own, and so is a table such as `position_bias`. */
  if ((module && module->keys[parameter] != SUT_NO_KEY)
      || (shape.rank > 1 && !is_vector && is_bias_table (self, key, &shape, module)))
    {
      parameter = SUT_PARAMETER_WEIGHT;
      g_free (name);
      name = g_strdup (key);
      module = NULL;
    }
  if (!module)
    {
      module = g_new0 (SutModule, 1);
      module->name = name;
      memset (module->keys, 0xff, sizeof module->keys);
      g_ptr_array_add (self->modules, module);
      g_hash_table_insert (by_name, name, module);
      g_ptr_array_add (self->names, g_steal_pointer (&name));
    }
  module->keys[parameter] = position;
  if (parameter == SUT_PARAMETER_WEIGHT)
    module->style = is_slim_kernel (key, &shape) ? SUT_STYLE_KERNEL : style;
  self->module_of[position] = module;
}

/* TensorFlow and Haiku count `linear`, `linear_1`, `linear_2`. */
static void
number_firsts (SutRoles *self, GHashTable *by_name)
{
  for (guint i = 0; i < self->modules->len; i++)
    {
      SutModule *module = self->modules->pdata[i];
      g_autofree char *first = g_strconcat (module->name, "_0", NULL);
      g_autofree char *second = g_strconcat (module->name, "_1", NULL);

      if (g_hash_table_contains (by_name, second) && !g_hash_table_contains (by_name, first))
        {
          module->name = first;
          g_ptr_array_add (self->names, g_steal_pointer (&first));
        }
    }
}

static SutTensor *
get_tensor (SutRoles *self, const SutModule *module, int parameter)
{
  guint key = module->keys[parameter];

  return key == SUT_NO_KEY ? NULL : sut_key_list_get (self->keys, key)->tensor;
}

static char *
dup_shapes_text (SutRoles *self, const SutModule *module)
{
  GString *text = g_string_new (NULL);

  for (int i = 0; i < SUT_N_PARAMETERS; i++)
    {
      const SutTensor *tensor = get_tensor (self, module, i);

      g_string_append_c (text, tensor ? '[' : '-');
      for (int axis = 0; tensor && axis < tensor->rank; axis++)
        g_string_append_printf (text, "%" G_GINT64_FORMAT ",", tensor->shape[axis]);
    }
  return g_string_free (text, FALSE);
}

static int
compare_modules (gconstpointer a, gconstpointer b)
{
  return sut_numbers_compare (&(*(SutModule *const *) a)->layers, &(*(SutModule *const *) b)->layers);
}

/* Makes a role for each set of shapes among @modules, which fold to @name. */
static void
add_roles (SutRoles *self, const char *name, GPtrArray *modules)
{
  g_autoptr (GHashTable) by_shapes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  g_ptr_array_sort (modules, compare_modules);
  for (guint i = 0; i < modules->len; i++)
    {
      SutModule *module = modules->pdata[i];
      g_autofree char *shapes = dup_shapes_text (self, module);
      SutRole *role = g_hash_table_lookup (by_shapes, shapes);

      if (!role)
        {
          role = add_role (self, name);
          role->style = module->style;
          for (int j = 0; j < SUT_N_PARAMETERS; j++)
            if (get_tensor (self, module, j))
              {
                role->parameters |= 1U << j;
                role->direction_known = sut_key_list_get (self->keys, module->keys[j])->direction_known;
                role->shapes[j] = sut_sizes_of (get_tensor (self, module, j));
              }
          g_hash_table_insert (by_shapes, g_steal_pointer (&shapes), role);
        }
      module->ordinal = i;
      module->role = role;
      g_ptr_array_add (role->modules, module);
    }
}

static void
fold (SutRoles *self, gboolean coarse)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autoptr (SutFolding) folding = NULL;
  g_autoptr (SutGroups) groups = sut_groups_new ();

  for (guint i = 0; i < self->modules->len; i++)
    g_ptr_array_add (names, (gpointer) ((SutModule *) self->modules->pdata[i])->name);
  folding = coarse ? NULL : sut_folding_new (names);
  for (guint i = 0; i < names->len; i++)
    {
      SutModule *module = self->modules->pdata[i];

      sut_groups_add (groups, sut_folding_fold (folding, names->pdata[i], &module->layers), module);
    }
  for (guint i = 0; i < groups->list->len; i++)
    add_roles (self, sut_groups_get (groups, i)->name, sut_groups_get (groups, i)->items);
}

SutRoles *
sut_roles_new (const SutKeyList *keys, gboolean coarse)
{
  SutRoles *self = g_new0 (SutRoles, 1);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);

  self->keys = keys;
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->roles = g_ptr_array_new_with_free_func (role_free);
  self->modules = g_ptr_array_new_with_free_func (g_free);
  self->module_of = g_new0 (SutModule *, keys->keys->len + 1);
  self->taken = g_new0 (guint8, keys->keys->len + 1);
  for (int late = FALSE; late <= TRUE; late++)
    for (guint i = 0; i < keys->keys->len; i++)
      if (sut_key_list_get (keys, i)->name && is_matrix_of_biases (sut_key_list_get (keys, i)) == late)
        add_key (self, i, by_name);
  number_firsts (self, by_name);
  fold (self, coarse);
  sut_roles_describe (self->roles);
  sut_roles_add_bundles (self->roles);
  return self;
}

void
sut_roles_free (SutRoles *self)
{
  g_ptr_array_unref (self->roles);
  g_ptr_array_unref (self->modules);
  g_ptr_array_unref (self->names);
  g_free (self->module_of);
  g_free (self->taken);
  g_free (self);
}

gboolean
sut_role_has_layers_of (const SutRole *self, const SutRole *other)
{
  if (self->modules->len != other->modules->len)
    return FALSE;
  for (guint i = 0; i < self->modules->len; i++)
    if (sut_numbers_compare (&sut_role_get_module (self, i)->layers, &sut_role_get_module (other, i)->layers)
        != 0)
      return FALSE;
  return TRUE;
}

gsize
sut_role_measure_parent (const SutRole *self)
{
  const char *dot = strrchr (self->name, '.');

  return dot ? (gsize) (dot - self->name) : 0;
}

gint64
sut_role_count_elements (const SutRole *self, SutParameter parameter)
{
  guint64 count = 0;

  for (guint i = 0; i < self->n_members; i++)
    count += (guint64) sut_sizes_count (&self->members[i]->shapes[parameter]);
  return (gint64) count;
}

gboolean
sut_roles_is_open (const SutRoles *self, const SutRole *role, guint index, SutParameter parameter)
{
  for (guint i = 0; i < role->n_members; i++)
    {
      guint key = sut_role_get_module (role->members[i], index)->keys[parameter];

      if (key == SUT_NO_KEY || self->taken[key])
        return FALSE;
    }
  return TRUE;
}

void
sut_roles_refresh (SutRoles *self)
{
  for (guint i = 0; i < self->roles->len; i++)
    {
      SutRole *role = self->roles->pdata[i];

      g_array_set_size (role->open, 0);
      role->open_parameters = role->open_hash = 0;
      for (guint j = 0; j < role->modules->len; j++)
        {
          guint open = 0;

          for (int parameter = 0; parameter < SUT_N_PARAMETERS; parameter++)
            open |= (guint) sut_roles_is_open (self, role, j, parameter) << parameter;
          if (!open)
            continue;
          g_array_append_val (role->open, j);
          role->open_parameters |= open;
          role->open_hash = role->open_hash * 1000003U + sut_role_get_module (role, j)->ordinal + 1;
        }
    }
}
