core_sources += files(
  'sut-error.c',
)
