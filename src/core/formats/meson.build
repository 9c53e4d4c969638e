core_sources += files(
  'sut-adapt.c',
  'sut-checkpoint.c',
  'sut-format.c',
  'sut-safetensors.c',
  'sut-shards-write.c',
  'sut-shards.c',
  'sut-tree.c',
  'sut-unknown.c',
  'sut-value.c',
)
subdir('numpy')
subdir('pytorch')
subdir('flax')
subdir('zarr')
subdir('t5x')
subdir('orbax')
subdir('gguf')
