core_sources += files(
  'sentencepiece.pb-c.c',
  'sut-pieces.c',
  'sut-sentencepiece.c',
  'sut-tokenizer-export.c',
  'sut-tokenizer-json.c',
  'sut-tokenizer.c',
)
