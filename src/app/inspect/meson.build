app_sources += files(
  'sut-extract.c',
  'sut-gallery.c',
  'sut-group-summary.c',
  'sut-health-list.c',
  'sut-histogram.c',
  'sut-inspect-view.c',
  'sut-row-steps.c',
  'sut-stats-strip.c',
  'sut-treemap.c',
)
