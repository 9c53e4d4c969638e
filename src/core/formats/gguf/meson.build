core_sources += files(
  'sut-gguf-blocks.c',
  'sut-gguf-read.c',
  'sut-gguf-types.c',
  'sut-gguf-write.c',
  'sut-gguf.c',
)
