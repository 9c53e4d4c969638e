#include "core/analysis/match/sut-folding.h"

#include "core/analysis/match/sut-lexicon.h"

#include <string.h>

#define MAX_DIGITS 9
/* So many numbered siblings are a list, however little each holds. */
#define MANY_SIBLINGS 5
/* A conv and its norm under one number are not yet a layer. */
#define MANY_MODULES 3

/* A place in the names where a number stands. */
typedef struct
{
  GHashTable *values;
  GHashTable *modules; /* what follows the number, to its first value plus one, or 0 if it has several */
  guint n_shared;      /* the modules that occur under several values */
} Site;

struct _SutFolding
{
  GHashTable *sites; /* by the family's name up to the number */
};

int
sut_numbers_compare (const SutNumbers *self, const SutNumbers *other)
{
  for (guint i = 0; i < self->count && i < other->count; i++)
    if (self->values[i] != other->values[i])
      return self->values[i] < other->values[i] ? -1 : 1;
  return (int) self->count - (int) other->count;
}

/* Returns: how many digits at @p make a number. Those before a letter, as in `4h` or `2d`, make none. */
static gsize
measure_number (const char *name, const char *p, guint numbers_before)
{
  gsize digits;

  if (!g_ascii_isdigit (*p) || (p > name && g_ascii_isdigit (p[-1])) || numbers_before == SUT_MAX_NUMBERS)
    return 0;
  digits = strspn (p, "0123456789");
  return digits <= MAX_DIGITS && !g_ascii_isalpha (p[digits]) ? digits : 0;
}

/* @places: (out): where each `#` stands in the result. */
static char *
dup_family (const char *name, SutNumbers *numbers, gsize *places)
{
  GString *family = g_string_new (NULL);

  numbers->count = 0;
  for (const char *p = name; *p;)
    {
      gsize digits = measure_number (name, p, numbers->count);

      if (digits > 0)
        {
          places[numbers->count] = family->len;
          numbers->values[numbers->count++] = (guint32) g_ascii_strtoull (p, NULL, 10);
        }
      g_string_append_c (family, digits > 0 ? '#' : *p);
      p += MAX (digits, 1);
    }
  return g_string_free (family, FALSE);
}

char *
sut_name_dup_family (const char *name, SutNumbers *numbers)
{
  gsize places[SUT_MAX_NUMBERS];

  return dup_family (name, numbers, places);
}

static void
site_free (gpointer data)
{
  Site *site = data;

  g_hash_table_unref (site->values);
  g_hash_table_unref (site->modules);
  g_free (site);
}

static Site *
get_site (SutFolding *self, const char *family, gsize place)
{
  g_autofree char *prefix = g_strndup (family, place);
  Site *site = g_hash_table_lookup (self->sites, prefix);

  if (!site)
    {
      site = g_new0 (Site, 1);
      site->values = g_hash_table_new (NULL, NULL);
      site->modules = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
      g_hash_table_insert (self->sites, g_steal_pointer (&prefix), site);
    }
  return site;
}

static void
site_add (Site *site, guint value, const char *module)
{
  gpointer first, mark = GUINT_TO_POINTER (value + 1);

  g_hash_table_add (site->values, mark);
  if (!g_hash_table_lookup_extended (site->modules, module, NULL, &first))
    g_hash_table_insert (site->modules, g_strdup (module), mark);
  else if (first && first != mark)
    {
      g_hash_table_insert (site->modules, g_strdup (module), NULL);
      site->n_shared++;
    }
}

SutFolding *
sut_folding_new (const GPtrArray *names)
{
  SutFolding *self = g_new0 (SutFolding, 1);

  self->sites = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, site_free);
  for (guint i = 0; i < names->len; i++)
    {
      gsize places[SUT_MAX_NUMBERS];
      SutNumbers numbers;
      g_autofree char *family = dup_family (names->pdata[i], &numbers, places);

      for (guint j = 0; j < numbers.count; j++)
        site_add (get_site (self, family, places[j]), numbers.values[j], family + places[j]);
    }
  return self;
}

void
sut_folding_free (SutFolding *self)
{
  g_hash_table_unref (self->sites);
  g_free (self);
}

/* The meaning of the level that the number at @place ends, or of the one before if it is a level itself. */
static SutMeaning
read_stem (const char *family, gsize place)
{
  gsize start = place > 0 ? place - 1 : 0;

  while (start > 0 && family[start - 1] != '.')
    start--;
  return sut_lexicon_read (family + start, place - start, NULL);
}

static gboolean
counts_layers (SutFolding *self, const char *family, gsize place, gboolean nested)
{
  const Site *site = get_site (self, family, place);
  guint n_values = g_hash_table_size (site->values), n_modules = g_hash_table_size (site->modules);
  gboolean alike = 2 * site->n_shared >= n_modules;
  SutMeaning stem;

  if (n_values >= MANY_SIBLINGS && (alike || !nested))
    return TRUE;
  stem = read_stem (family, place);
  if (stem & SUT_EXPERT)
    return TRUE;
  if (stem & (SUT_ATTENTION | SUT_FEED_FORWARD | SUT_NORM)
      && (!(stem & SUT_LAYER) || (stem & SUT_NORM && family[place - 1] != '.')))
    return FALSE;
  /* The 2 of `gpt2` is part of the model's name. */
  if (!nested && n_values == 1 && place > 0 && family[place - 1] != '.' && !(stem & SUT_LAYER))
    return FALSE;
  if (!nested)
    return n_modules >= MANY_MODULES || stem & SUT_LAYER;
  return n_modules >= MANY_MODULES && (alike || (n_values == 1 && !(stem & SUT_FEED_FORWARD)));
}

char *
sut_folding_fold (SutFolding *self, const char *name, SutNumbers *layers)
{
  gsize places[SUT_MAX_NUMBERS];
  SutNumbers numbers;
  g_autofree char *family = dup_family (name, &numbers, places);
  GString *folded = g_string_new (NULL);
  gsize copied = 0;

  layers->count = 0;
  for (guint i = 0; i < numbers.count; i++)
    {
      g_string_append_len (folded, family + copied, (gssize) (places[i] - copied));
      copied = places[i] + 1;
      if (!self || counts_layers (self, family, places[i], layers->count > 0))
        {
          g_string_append_c (folded, SUT_LAYER_MARK);
          layers->values[layers->count++] = numbers.values[i];
        }
      else
        g_string_append_printf (folded, "%u", numbers.values[i]);
    }
  return g_string_free (g_string_append (folded, family + copied), FALSE);
}

SutNumbers
sut_name_read_numbers (const char *name)
{
  SutNumbers numbers = { 0 };

  for (char *p = strpbrk (name, "0123456789"); p && numbers.count + 1 < SUT_MAX_NUMBERS;
       p = strpbrk (p, "0123456789"))
    {
      numbers.values[numbers.count++] = (guint32) g_ascii_strtoull (p, &p, 10);
      if (g_ascii_islower (p[0]) && !g_ascii_isalnum (p[1]))
        numbers.values[numbers.count++] = (guint32) (p[0] - 'a');
    }
  return numbers;
}

gsize
sut_names_measure_ending (const char *first, gsize a, const char *second, gsize b)
{
  gsize shared = 0;

  for (gsize i = 1; i <= a && i <= b && first[a - i] == second[b - i]; i++)
    if ((i == a || first[a - i - 1] == '.') && (i == b || second[b - i - 1] == '.'))
      shared = i;
  return shared;
}
