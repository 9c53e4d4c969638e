app_sources += files(
  'sut-bar.c',
  'sut-figures.c',
  'sut-menu-label.c',
  'sut-pen.c',
  'sut-ranking.c',
  'sut-room.c',
  'sut-split.c',
  'sut-tab-stop.c',
  'sut-thumbnail.c',
  'sut-wording.c',
)
