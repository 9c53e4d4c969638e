app_deps = [
  core_dep,
  dependency('gtk4', version: '>= 4.8'),
  dependency('libadwaita-1', version: '>= 1.2'),
]

# Written to the oldest versions, so that the newest ones deprecate nothing.
app_args = [
  '-DG_LOG_DOMAIN="Suture"',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
]

app_sources = files(
  'main.c',
  'sut-activity-bar.c',
  'sut-application.c',
  'sut-banner.c',
  'sut-chooser.c',
  'sut-conform-dialog.c',
  'sut-document-requests.c',
  'sut-document.c',
  'sut-drop-zones.c',
  'sut-exporting.c',
  'sut-folder-dialog.c',
  'sut-message.c',
  'sut-model-button.c',
  'sut-option-row.c',
  'sut-part-dialog.c',
  'sut-probe.c',
  'sut-request.c',
  'sut-save-dialog.c',
  'sut-settings.c',
  'sut-step-dialog.c',
  'sut-step-preview.c',
  'sut-step-row.c',
  'sut-steps-panel.c',
  'sut-task.c',
  'sut-timeline.c',
  'sut-view-table.c',
  'sut-window-actions.c',
  'sut-window-layout.c',
  'sut-window-recovery.c',
  'sut-window-saving.c',
  'sut-window.c',
)

# Each view's folder adds to app_sources.
subdir('vocabulary')
subdir('widgets')
subdir('outline')
subdir('heatmap')
subdir('inspect')
subdir('compare')
subdir('keys')
subdir('fit')
subdir('recovery')
subdir('start')

# The schema is installed for the `gsettings` tool. The program reads a compiled copy of its own, which it finds
# in any prefix, and beside itself in the build folder.
schema = configure_file(
  input: 'suture.gschema.xml.in',
  output: app_id + '.gschema.xml',
  configuration: {'APP_ID': app_id, 'APP_PATH': app_path},
  install_dir: get_option('datadir') / 'glib-2.0/schemas',
)
app_sources += custom_target(
  input: schema,
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '@OUTDIR@'],
  install: true,
  install_dir: pkgdatadir,
)
gnome.post_install(glib_compile_schemas: true)

# It finds the sample in the same folder.
app_sources += custom_target(
  output: 'sample',
  command: [find_program('ln'), '-sfn', meson.project_source_root() / 'data/sample', '@OUTPUT@'],
)

executable('suture', app_sources, app_resources,
  dependencies: app_deps,
  c_args: app_args,
  install: true,
)
