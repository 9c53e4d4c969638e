core_sources += files(
  'sut-npy-header.c',
  'sut-npy-type.c',
  'sut-npy.c',
  'sut-npz.c',
)
