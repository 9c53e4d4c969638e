#include "config.h"

#include "core/analysis/sut-model-map.h"

#include "core/io/sut-text.h"
#include "core/model/sut-keys.h"

#include <math.h>

/* A stack with more cells than this for each tensor has no roles in common, and is no stack. */
#define MAX_CELLS_PER_TENSOR 32
/* Changes that lie further apart than this get a logarithmic scale, of at most the range below. */
#define LINEAR_RANGE 100
#define LOGARITHMIC_RANGE 1e6

typedef struct
{
  guint pair;
  const char *layer, *role;
} Member;

/* Returns: (nullable): the first number that ends a level of @key and has a role after it: `h.3.ln`,
 * `layers_3/ln`. One that is a level of its own goes first, so `conv_1.layers.3.ln` is in `conv_1.layers`. */
static const char *
find_layer_number (const char *key, gsize *length)
{
  SutCapture number = { key, 0 }, found = { NULL, 0 };

  while (sut_keys_next_number (key, &number) && number.start[number.length] != '\0')
    if (number.start == key || sut_is_separator (number.start[-1]))
      {
        found = number;
        break;
      }
    else if (found.start == NULL && number.start[-1] == '_')
      found = number;
  *length = found.length;
  return found.start;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return sut_text_compare_natural (*(const char *const *) a, *(const char *const *) b);
}

/* Returns: (transfer full): the keys of @set in order. Their values become their positions. */
static GPtrArray *
number_names (GHashTable *set)
{
  g_autofree gpointer *keys = g_hash_table_get_keys_as_array (set, NULL);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  qsort (keys, g_hash_table_size (set), sizeof *keys, compare_names);
  for (guint i = 0; keys[i] != NULL; i++)
    {
      g_ptr_array_add (names, g_strdup (keys[i]));
      g_hash_table_insert (set, keys[i], GUINT_TO_POINTER (i));
    }
  return names;
}

static void
section_free (gpointer data)
{
  SutMapSection *self = data;

  g_free (self->name);
  g_ptr_array_unref (self->layers);
  g_ptr_array_unref (self->roles);
  g_free (self->cells);
  g_free (self);
}

/* Returns: (transfer full) (nullable): NULL if @members, of which there are some, are too scattered. */
static SutMapSection *
section_new (const char *name, const GArray *members)
{
  g_autoptr (GHashTable) layers = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) roles = g_hash_table_new (g_str_hash, g_str_equal);
  SutMapSection *self;
  gsize n_cells;

  for (guint i = 0; i < members->len; i++)
    {
      g_hash_table_add (layers, (gpointer) g_array_index (members, Member, i).layer);
      g_hash_table_add (roles, (gpointer) g_array_index (members, Member, i).role);
    }
  n_cells = (gsize) g_hash_table_size (layers) * g_hash_table_size (roles);
  if (n_cells / MAX_CELLS_PER_TENSOR > members->len)
    return NULL;

  self = g_new (SutMapSection, 1);
  *self =
      (SutMapSection){ g_strdup (name), number_names (layers), number_names (roles), g_new (guint, n_cells) };
  memset (self->cells, 0xFF, n_cells * sizeof (guint));
  for (guint i = 0; i < members->len; i++)
    {
      const Member *member = &g_array_index (members, Member, i);
      gsize layer = GPOINTER_TO_UINT (g_hash_table_lookup (layers, member->layer));

      self->cells[layer * self->roles->len + GPOINTER_TO_UINT (g_hash_table_lookup (roles, member->role))] =
          member->pair;
    }
  return self;
}

static void
add_loose (GArray *loose, SutDiff *diff, guint pair)
{
  Member member = { pair, "", sut_diff_get_pair (diff, pair)->key };

  g_array_append_val (loose, member);
}

/* Returns: (transfer full): from a stack's name to its members. Both borrow from @strings. */
static GHashTable *
group_keys (SutDiff *diff, GStringChunk *strings, GArray *loose)
{
  GHashTable *stacks = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_array_unref);

  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    {
      const char *key = sut_diff_get_pair (diff, i)->key;
      gsize length;
      const char *number = find_layer_number (key, &length);
      Member member = { i };
      char *name;

      if (!sut_diff_pair_has_tensor (sut_diff_get_pair (diff, i)))
        continue;
      if (number == NULL)
        {
          add_loose (loose, diff, i);
          continue;
        }
      name = number > key + 1 ? g_string_chunk_insert_len (strings, key, number - key - 1)
                              : g_string_chunk_insert_const (strings, "#");
      member.layer = g_string_chunk_insert_len (strings, number, length);
      member.role = number + length + 1;
      if (!g_hash_table_contains (stacks, name))
        g_hash_table_insert (stacks, name, g_array_new (FALSE, FALSE, sizeof (Member)));
      g_array_append_val (g_hash_table_lookup (stacks, name), member);
    }
  return stacks;
}

/* By name, but an encoder before its decoder. */
static int
compare_sections (gconstpointer a, gconstpointer b)
{
  const char *x = (*(SutMapSection *const *) a)->name, *y = (*(SutMapSection *const *) b)->name;
  int order = (strstr (x, "decoder") != NULL) - (strstr (y, "decoder") != NULL);

  return order != 0 ? order : sut_text_compare_natural (x, y);
}

GPtrArray *
sut_model_map_new (SutDiff *diff)
{
  GPtrArray *sections = g_ptr_array_new_with_free_func (section_free);
  g_autoptr (GStringChunk) strings = g_string_chunk_new (4096);
  g_autoptr (GArray) loose = g_array_new (FALSE, FALSE, sizeof (Member));
  g_autoptr (GHashTable) stacks = group_keys (diff, strings, loose);
  GHashTableIter iter;
  gpointer name, value;

  g_hash_table_iter_init (&iter, stacks);
  while (g_hash_table_iter_next (&iter, &name, &value))
    {
      GArray *members = value;
      SutMapSection *section = members->len > 2 ? section_new (name, members) : NULL;

      if (section != NULL)
        g_ptr_array_add (sections, section);
      for (guint i = 0; section == NULL && i < members->len; i++)
        add_loose (loose, diff, g_array_index (members, Member, i).pair);
    }
  g_ptr_array_sort (sections, compare_sections);
  if (loose->len > 0)
    g_ptr_array_add (sections, section_new ("", loose));
  return sections;
}

void
sut_model_map_fit_scale (SutDiff *diff, SutColorScale *scale)
{
  double least = INFINITY, most = 0;

  for (guint i = 0; i < sut_diff_get_length (diff); i++)
    {
      const SutDiffResult *result = sut_diff_get_result (diff, i);

      if (result->status == SUT_DIFF_CHANGED && isnormal (result->rel_l2))
        {
          least = MIN (least, result->rel_l2);
          most = MAX (most, result->rel_l2);
        }
    }
  *scale = (SutColorScale){ .map = SUT_COLORMAP_MAGNITUDE, .high = most > 0 ? most : 1 };
  if (most > LINEAR_RANGE * least)
    scale->knee = pow (10, ceil (log10 (MAX (least, most / LOGARITHMIC_RANGE))));
}

guint32
sut_model_map_get_color (const SutColorScale *scale, const SutDiffResult *result)
{
  if (result->nonfinite > 0)
    return SUT_COLOR_NAN;
  return sut_colormap_get_color (
      scale->map, isfinite (result->rel_l2) ? sut_color_scale_get_position (scale, result->rel_l2) : 1);
}
