app_sources += files(
  'sut-change-map.c',
  'sut-compare-cells.c',
  'sut-compare-details.c',
  'sut-compare-view.c',
  'sut-diff-account.c',
  'sut-diff-tree.c',
  'sut-moved-rows.c',
)
