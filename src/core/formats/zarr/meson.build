core_sources += files(
  'sut-chunk-cache.c',
  'sut-store.c',
  'sut-zarr-json.c',
  'sut-zarr-locate.c',
  'sut-zarr-write.c',
  'sut-zarr.c',
)
