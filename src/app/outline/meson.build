app_sources += files(
  'sut-browser.c',
  'sut-key-query.c',
  'sut-outline-cells.c',
  'sut-outline-choices.c',
  'sut-outline-model.c',
  'sut-outline-view.c',
  'sut-repeats.c',
)
