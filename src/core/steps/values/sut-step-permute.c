#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/steps/sut-changes.h"
#include "core/steps/sut-step.h"
#include "core/tensor/sut-operation.h"

/* `permute` and `reshape`: the operations of the same names, as steps. */

static gboolean
parse (SutStep *step, SutOperation *operation, GError **error)
{
  const SutStepType *type = sut_step_get_step_type (step);
  g_autofree char *word = g_strconcat (type->name, "=", sut_step_get (step, type->options[1].name), NULL);

  return sut_operation_parse (operation, word, error);
}

static gboolean
check (SutStep *step, GError **error)
{
  SutOperation operation;

  return parse (step, &operation, error);
}

static SutTensor *
move_one (const SutEntry *entry, SutStep *step, gpointer operation, GError **error)
{
  return sut_operation_apply (operation, entry->tensor, entry->path->key, error);
}

static SutState *
apply (SutStep *step, SutState *state, gpointer prepared, GError **error)
{
  SutOperation operation;

  return parse (step, &operation, error) ? sut_changes_map_pattern (step, state, move_one, &operation, error)
                                         : NULL;
}

static const SutOption permute_options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors whose axes to reorder.") },
  { "axes", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "AXES",
    N_ ("The old axes in their new order. 1,0 transposes a matrix.") },
  { NULL },
};

const SutStepType sut_step_permute = {
  .name = "permute",
  .summary = N_ ("Reorders the axes of tensors."),
  .example = "permute '*.c_attn.weight' 1,0",
  .options = permute_options,
  .check = check,
  .apply = apply,
};

static const SutOption reshape_options[] = {
  { "pattern", SUT_OPTION_PATTERN, SUT_OPTION_OPERAND, "PATTERN", N_ ("The tensors to reshape.") },
  { "shape", SUT_OPTION_TEXT, SUT_OPTION_OPERAND, "SHAPE", N_ ("The new shape. One -1 takes what is left.") },
  { NULL },
};

const SutStepType sut_step_reshape = {
  .name = "reshape",
  .summary = N_ ("Gives tensors another shape, with the same elements in C order."),
  .example = "reshape '*/query/kernel' 768,-1",
  .options = reshape_options,
  .check = check,
  .apply = apply,
};
