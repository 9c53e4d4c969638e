/* The table of steps, in the order that help lists them. */
#include "config.h"

#include "core/io/sut-spelling.h"
#include "core/steps/sut-step.h"

#include <glib/gi18n-lib.h>

/* Each row names a `const SutStepType sut_step_NAME`. */
/* clang-format off */
#define STEP_TYPES(ROW) \
  ROW (select) \
  ROW (keep) \
  ROW (drop) \
  ROW (rename) \
  ROW (weights_only) \
  ROW (pre_linen) \
  ROW (take) \
  ROW (cast) \
  ROW (slice) \
  ROW (pad) \
  ROW (permute) \
  ROW (reshape) \
  ROW (set) \
  ROW (init) \
  ROW (scale) \
  ROW (zero) \
  ROW (tie) \
  ROW (untie) \
  ROW (config) \
  ROW (metadata) \
  ROW (resize_positions) \
  ROW (head) \
  ROW (input_channels) \
  ROW (layers) \
  ROW (merge) \
  ROW (lora) \
  ROW (expect) \
  ROW (template) \
  ROW (link) \
  ROW (unlink) \
  ROW (conform) \
  ROW (vocab_trim) \
  ROW (vocab_align) \
  ROW (vocab_add) \
  ROW (vocab_rename) \
  ROW (vocab_extract) \
  /* end of the table */
/* clang-format on */

#define DECLARE(name) extern const SutStepType sut_step_##name;
#define ADDRESS(name) &sut_step_##name,

STEP_TYPES (DECLARE)

const SutStepType *const *
sut_step_types (void)
{
  static const SutStepType *const types[] = { STEP_TYPES (ADDRESS) NULL };

  return types;
}

/* `trim` is nearer to `tie` in spelling, but means `vocab-trim`. */
static gboolean
is_half_of (const char *word, const char *name)
{
  g_auto (GStrv) halves = g_strsplit (name, "-", 2);

  return g_strv_contains ((const char *const *) halves, word);
}

const SutStepType *
sut_step_type_find (const char *name, GError **error)
{
  g_autoptr (GString) names = NULL;
  g_auto (SutSpelling) spelling;
  const char *whole = NULL;

  sut_spelling_init (&spelling, name);
  for (const SutStepType *const *type = sut_step_types (); *type; type++)
    if (g_str_equal ((*type)->name, name))
      return *type;

  names = g_string_new (NULL);
  for (const SutStepType *const *type = sut_step_types (); *type; type++)
    {
      if (!whole && is_half_of (name, (*type)->name))
        whole = (*type)->name;
      sut_spelling_offer (&spelling, (*type)->name, -1);
      g_string_append_printf (names, "%s%s", names->len ? ", " : "", (*type)->name);
    }
  if (whole || spelling.nearest)
    return sut_fail_null (error, SUT_ERROR_USAGE, _ ("There is no step “%s”. Did you mean “%s”?"), name,
                          whole ? whole : spelling.nearest);
  return sut_fail_null (error, SUT_ERROR_USAGE, _ ("There is no step “%s”. The steps are: %s."), name,
                        names->str);
}
