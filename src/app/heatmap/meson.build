app_sources += files(
  'sut-axes-bar.c',
  'sut-board-commands.c',
  'sut-board-export.c',
  'sut-heatmap-area.c',
  'sut-heatmap-board.c',
  'sut-heatmap-panel.c',
  'sut-label-loader.c',
  'sut-pictures.c',
  'sut-plot-extras.c',
  'sut-plot.c',
  'sut-tile-cache.c',
  'sut-viewport.c',
)
