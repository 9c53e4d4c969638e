app_sources += files(
  'sut-bar.c',
  'sut-figures.c',
  'sut-pen.c',
  'sut-ranking.c',
  'sut-split.c',
  'sut-thumbnail.c',
  'sut-wording.c',
)
