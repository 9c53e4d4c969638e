core_sources += files(
  'sut-step-config.c',
  'sut-step-expect.c',
  'sut-step-init.c',
  'sut-step-metadata.c',
  'sut-step-permute.c',
  'sut-step-scale.c',
  'sut-step-set.c',
  'sut-step-tie.c',
  'sut-step-zero.c',
)
