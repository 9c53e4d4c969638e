app_sources += files(
  'sut-gallery.c',
  'sut-group-summary.c',
  'sut-histogram.c',
  'sut-inspect-view.c',
  'sut-row-steps.c',
  'sut-stats-strip.c',
)
