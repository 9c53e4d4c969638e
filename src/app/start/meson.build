app_sources += files(
  'sut-recent.c',
  'sut-start-page.c',
)
