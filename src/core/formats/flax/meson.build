core_sources += files(
  'sut-flax.c',
  'sut-msgpack-read.c',
  'sut-msgpack-write.c',
  'sut-msgpack.c',
  'sut-pytree.c',
)
