app_sources += files(
  'sut-gestures.c',
  'sut-key-curves.c',
  'sut-key-list.c',
  'sut-key-row.c',
  'sut-key-sheet.c',
  'sut-keys-view.c',
  'sut-rank-model.c',
)
