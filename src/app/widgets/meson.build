app_sources += files(
  'sut-bar.c',
  'sut-figures.c',
  'sut-mnemonics.c',
  'sut-pen.c',
  'sut-ranking.c',
  'sut-room.c',
  'sut-split.c',
  'sut-tab-stop.c',
  'sut-thumbnail.c',
  'sut-widget-utils.c',
  'sut-wording.c',
)
