/* An edit is a step, and a step is a line of text. A step type declares its options once; parsing,
 * printing, help and the window's form all follow from that. A new step is one file and one row in
 * sut-step-table.c. */
#pragma once

#include "core/steps/sut-option.h"
#include "core/steps/sut-state.h"

typedef struct _SutStep SutStep;

typedef struct
{
  const char *name;
  const char *summary;      /* one line, marked with N_() */
  const char *example;      /* a whole step */
  const SutOption *options; /* ended by one without a name */
  gboolean while_mapping;   /* it may come between `template` and `conform`, and only there */

  /* Optional: refuses options that do not go together, when the step is parsed. */
  gboolean (*check) (SutStep *step, GError **error);
  /* Optional: everything that reads files. Slow and cancellable. Returns what apply() needs, or NULL with
   * @error. The result is cached with the step for as long as it is applied to the same model and links. */
  gpointer (*prepare) (SutStep *step, SutState *state, SutJob *job, GError **error);
  GDestroyNotify free_prepared;
  /* Pure: reads no file. Says what it did in the new state's notes. Returns: (transfer full) */
  SutState *(*apply) (SutStep *step, SutState *state, gpointer prepared, GError **error);
} SutStepType;

/* Returns: (transfer none): the table, ended by NULL. */
const SutStepType *const *sut_step_types (void);
const SutStepType *sut_step_type_find (const char *name, GError **error);
/* Both return: (transfer full). "slice PATTERN SLICE"; and that with summary, options and example. */
char *sut_step_type_dup_usage (const SutStepType *type);
char *sut_step_type_dup_help (const SutStepType *type);

/* Relative paths count from @folder, or from the working folder if that is NULL. Neither reads a file.
 * Returns: (transfer full) */
SutStep *sut_step_parse (const char *line, const char *folder, GError **error);
/* The same from unquoted words, the step's name first. A word that starts with `--` is an option, unless it
 * follows the word `--`; such a value is given as `--name=VALUE`. */
SutStep *sut_step_new (const char *const *words, const char *folder, GError **error);
/* For a form: a draft holds as much of @words as makes sense, and may only be read, added to and printed.
 * Returns: (transfer full) (nullable): NULL unless the first word names a step. */
SutStep *sut_step_new_draft (const char *const *words);
/* Gives @option of the draft @self another @value, unchecked. */
void sut_step_add_to_draft (SutStep *self, const SutOption *option, const char *value);
SutStep *sut_step_ref (SutStep *self);
void sut_step_unref (SutStep *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutStep, sut_step_unref)

const SutStepType *sut_step_get_step_type (SutStep *self);
/* Returns: (transfer full): one printable line that parses back to the same step. Paths below @folder
 * (nullable) are written relative to it. */
char *sut_step_to_text (SutStep *self, const char *folder);

/* The values of the option called @name, which were checked against its type on parsing. */
gboolean sut_step_has (SutStep *self, const char *name);
/* Returns: (nullable): the value, else the fallback. */
const char *sut_step_get (SutStep *self, const char *name);
/* Returns: (transfer none): ended by NULL; never NULL itself. */
const char *const *sut_step_get_all (SutStep *self, const char *name);
gint64 sut_step_get_int (SutStep *self, const char *name);

/* A step that is switched off keeps its place in a history and a recipe, and changes nothing. */
gboolean sut_step_is_off (SutStep *self);
/* Returns: (transfer full): a copy of @self. */
SutStep *sut_step_switch (SutStep *self, gboolean off);

/* Prepares, then applies. Any thread may call it. Returns: (transfer full) */
SutState *sut_step_run (SutStep *self, SutState *state, SutJob *job, GError **error);
