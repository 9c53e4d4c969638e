core_sources += files(
  'sut-key-index.c',
  'sut-keys.c',
  'sut-links.c',
)
