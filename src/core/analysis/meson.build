core_sources += files(
  'sut-alignment.c',
)
