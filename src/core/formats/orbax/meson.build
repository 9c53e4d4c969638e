core_sources += files(
  'sut-ocdbt.c',
  'sut-orbax-adapt.c',
  'sut-orbax-read.c',
  'sut-orbax-write.c',
  'sut-orbax.c',
)
