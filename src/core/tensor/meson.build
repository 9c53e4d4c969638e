core_sources += files(
  'sut-pattern.c',
)
