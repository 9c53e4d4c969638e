core_deps = [
  dependency('gio-2.0', version: '>= 2.74'),
  dependency('cairo'),
  dependency('libdeflate'),
  dependency('libprotobuf-c'),
  dependency('libzstd'),
  dependency('msgpack-c', 'msgpack'),
  dependency('zlib'),
  dependency('threads'),
  cc.find_library('m', required: false),
  sanitizer_deps,
]

# Each folder may include only those before it.
core_sources = []
subdir('io')
subdir('tensor')
subdir('formats')
subdir('tokenizers')
subdir('model')
subdir('analysis')
subdir('steps')

core_includes = [config_include, include_directories('..')]
core_library = static_library('suture-core', core_sources,
  dependencies: core_deps,
  include_directories: core_includes,
  c_args: '-DG_LOG_DOMAIN="Suture"',
)
core_dep = declare_dependency(
  link_with: core_library,
  dependencies: core_deps,
  include_directories: core_includes,
)
