core_sources += files(
  'sut-t5x-write.c',
  'sut-t5x.c',
)
