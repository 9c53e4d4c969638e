app_sources += files(
  'sut-heatmap-area.c',
  'sut-heatmap-board.c',
  'sut-heatmap-panel.c',
  'sut-pictures.c',
  'sut-plot.c',
  'sut-viewport.c',
)
