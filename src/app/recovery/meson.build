app_sources += files(
  'sut-keeper.c',
  'sut-restore-dialog.c',
  'sut-slot.c',
  'sut-unsaved.c',
  'sut-watcher.c',
)
