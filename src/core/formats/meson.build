core_sources += files(
  'sut-adapt.c',
  'sut-checkpoint.c',
  'sut-safetensors.c',
  'sut-tree.c',
  'sut-value.c',
)
subdir('numpy')
subdir('pytorch')
