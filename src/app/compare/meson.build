app_sources += files(
  'sut-compare-cells.c',
  'sut-compare-details.c',
  'sut-compare-view.c',
  'sut-diff-tree.c',
)
