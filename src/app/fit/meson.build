app_sources += files(
  'sut-fit-dialog.c',
  'sut-fit-trees.c',
)
