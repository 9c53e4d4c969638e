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
  'sut-chooser.c',
  'sut-task.c',
  'sut-view-table.c',
)

# Each view's folder adds to app_sources.
subdir('vocabulary')

static_library('suture-app', app_sources, app_resources,
  dependencies: app_deps,
  c_args: app_args,
)
