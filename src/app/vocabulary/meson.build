app_sources += files(
  'sut-align-bar.c',
  'sut-comparison.c',
  'sut-pair-list.c',
  'sut-pair-table.c',
  'sut-vocabulary-view.c',
)
