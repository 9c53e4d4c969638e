core_sources += files(
  'sut-account.c',
  'sut-history.c',
  'sut-mapping-account.c',
  'sut-option.c',
  'sut-recipe.c',
  'sut-state.c',
  'sut-step-help.c',
  'sut-step-keep.c',
  'sut-step-table.c',
  'sut-step-text.c',
  'sut-step.c',
  'sut-words.c',
)
