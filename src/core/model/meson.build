core_sources += files(
  'sut-gin.c',
  'sut-key-index.c',
  'sut-keys.c',
  'sut-links.c',
  'sut-token-layout.c',
  'sut-vocab-axes.c',
  'sut-vocabulary-read.c',
  'sut-vocabulary.c',
)
