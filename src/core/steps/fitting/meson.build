core_sources += files(
  'sut-fit.c',
  'sut-head.c',
  'sut-positions-grid.c',
  'sut-positions-line.c',
  'sut-stack.c',
  'sut-step-head.c',
  'sut-step-input-channels.c',
  'sut-step-layers.c',
  'sut-step-pre-linen.c',
  'sut-step-resize-positions.c',
  'sut-step-take.c',
  'sut-step-weights-only.c',
)
