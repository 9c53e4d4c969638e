#include "core/analysis/match/sut-roles.h"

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

/* @names gets the name of each new module, and @by_name borrows it. */
static void
add_key (SutRoles *self, guint position, GPtrArray *names, GHashTable *by_name)
{
  g_autofree char *dotted = g_strdup (sut_checkpoint_get (self->table, position)->path->key);
  const char *key = skip_collection (g_strdelimit (dotted, "/", '.'));
  int rank = sut_checkpoint_get (self->table, position)->tensor->rank;
  SutParameter parameter;
  SutStyle style;
  g_autofree char *name = g_strndup (key, sut_lexicon_read_parameter (key, &parameter, &style));
  SutModule *module = g_hash_table_lookup (by_name, name);

  /* A quantised weight's `scale` is a module of its own, and so is a table such as `position_bias`. */
  if ((module && module->keys[parameter] != SUT_NO_KEY) || (g_str_has_suffix (key, "_bias") && rank > 1))
    {
      parameter = SUT_PARAMETER_WEIGHT;
      g_free (name);
      name = g_strdup (key);
      module = NULL;
    }
  if (!module)
    {
      module = g_new0 (SutModule, 1);
      memset (module->keys, 0xff, sizeof module->keys);
      g_ptr_array_add (self->modules, module);
      g_hash_table_insert (by_name, name, module);
      g_ptr_array_add (names, g_steal_pointer (&name));
    }
  module->keys[parameter] = position;
  if (parameter == SUT_PARAMETER_WEIGHT)
    module->style = style;
  self->module_of[position] = module;
}

static SutTensor *
get_tensor (SutRoles *self, const SutModule *module, int parameter)
{
  guint key = module->keys[parameter];

  return key == SUT_NO_KEY ? NULL : sut_checkpoint_get (self->table, key)->tensor;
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
fold (SutRoles *self, const GPtrArray *names, gboolean coarse)
{
  g_autoptr (SutFolding) folding = coarse ? NULL : sut_folding_new (names);
  g_autoptr (GPtrArray) order = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) by_name =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < names->len; i++)
    {
      SutModule *module = self->modules->pdata[i];
      g_autofree char *name = sut_folding_fold (folding, names->pdata[i], &module->layers);
      GPtrArray *modules = g_hash_table_lookup (by_name, name);

      if (!modules)
        {
          modules = g_ptr_array_new ();
          g_hash_table_insert (by_name, name, modules);
          g_ptr_array_add (order, g_steal_pointer (&name));
        }
      g_ptr_array_add (modules, module);
    }
  for (guint i = 0; i < order->len; i++)
    add_roles (self, order->pdata[i], g_hash_table_lookup (by_name, order->pdata[i]));
}

static gboolean
has_same_layers (const SutRole *a, const SutRole *b)
{
  if (a->modules->len != b->modules->len)
    return FALSE;
  for (guint i = 0; i < a->modules->len; i++)
    if (sut_numbers_compare (&sut_role_get_module (a, i)->layers, &sut_role_get_module (b, i)->layers) != 0)
      return FALSE;
  return TRUE;
}

/* Returns: (nullable): the one of @siblings that is @part, in the layers of @first. */
static SutRole *
find_member (const GPtrArray *siblings, const SutRole *first, SutMeaning part)
{
  for (guint i = 0; i < siblings->len; i++)
    {
      SutRole *role = siblings->pdata[i];

      if ((role->meaning & (SUT_QKV | SUT_GATE | SUT_UP)) == part && has_same_layers (role, first))
        return role;
    }
  return NULL;
}

static void
add_bundle (SutRoles *self, const GPtrArray *siblings, SutRole *first, const SutMeaning *parts)
{
  SutRole *members[SUT_MAX_MEMBERS] = { first };
  SutRole *bundle;
  guint count = 1;

  if ((first->meaning & (SUT_QKV | SUT_GATE | SUT_UP)) != parts[0])
    return;
  for (; count < SUT_MAX_MEMBERS && parts[count]; count++)
    if (!(members[count] = find_member (siblings, first, parts[count])))
      return;
  bundle = g_memdup2 (first, sizeof (SutRole));
  bundle->name = g_strdup (first->name);
  bundle->modules = g_ptr_array_ref (first->modules);
  bundle->words = g_array_ref (first->words);
  bundle->open = g_array_new (FALSE, FALSE, sizeof (guint));
  bundle->n_members = count;
  bundle->n_places = 0;
  for (guint i = 0; i < count; i++)
    {
      bundle->members[i] = members[i];
      bundle->parameters &= members[i]->parameters;
      bundle->meaning |= members[i]->meaning;
      bundle->said |= members[i]->said;
    }
  g_ptr_array_add (self->roles, bundle);
}

static void
add_bundles (SutRoles *self)
{
  static const SutMeaning kinds[][SUT_MAX_MEMBERS] = {
    { SUT_QUERY, SUT_KEY, SUT_VALUE },
    { SUT_KEY, SUT_VALUE },
    { SUT_GATE, SUT_UP },
  };
  g_autoptr (GHashTable) by_parent =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) groups = g_ptr_array_new ();

  for (guint i = 0; i < self->roles->len; i++)
    {
      SutRole *role = self->roles->pdata[i];
      const char *dot = strrchr (role->name, '.');
      g_autofree char *parent = g_strndup (role->name, dot ? (gsize) (dot - role->name) : 0);
      GPtrArray *siblings = g_hash_table_lookup (by_parent, parent);

      if (!(role->meaning & (SUT_QKV | SUT_GATE | SUT_UP)) || role->shapes[SUT_PARAMETER_WEIGHT].rank < 2)
        continue;
      if (!siblings)
        {
          siblings = g_ptr_array_new ();
          g_hash_table_insert (by_parent, g_steal_pointer (&parent), siblings);
          g_ptr_array_add (groups, siblings);
        }
      g_ptr_array_add (siblings, role);
    }
  for (guint i = 0; i < groups->len; i++)
    {
      const GPtrArray *siblings = groups->pdata[i];

      for (guint j = 0; j < siblings->len; j++)
        for (gsize kind = 0; kind < G_N_ELEMENTS (kinds); kind++)
          add_bundle (self, siblings, siblings->pdata[j], kinds[kind]);
    }
}

SutRoles *
sut_roles_new (SutCheckpoint *table, gboolean coarse)
{
  SutRoles *self = g_new0 (SutRoles, 1);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);

  self->table = table;
  self->roles = g_ptr_array_new_with_free_func (role_free);
  self->modules = g_ptr_array_new_with_free_func (g_free);
  self->module_of = g_new0 (SutModule *, table->entries->len + 1);
  self->taken = g_new0 (guint8, table->entries->len + 1);
  for (guint i = 0; i < table->entries->len; i++)
    if (sut_checkpoint_get (table, i)->tensor)
      add_key (self, i, names, by_name);
  fold (self, names, coarse);
  sut_roles_describe (self->roles);
  add_bundles (self);
  return self;
}

void
sut_roles_free (SutRoles *self)
{
  g_ptr_array_unref (self->roles);
  g_ptr_array_unref (self->modules);
  g_free (self->module_of);
  g_free (self->taken);
  g_free (self);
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
