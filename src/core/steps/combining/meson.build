core_sources += files(
  'sut-step-lora.c',
  'sut-step-merge.c',
)
