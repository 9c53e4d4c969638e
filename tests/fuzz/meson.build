fuzz_dep = declare_dependency(
  link_with: static_library('fuzz-targets', 'formats.c', 'fuzz.c', 'model.c', 'texts.c', 'tokenizers.c',
    dependencies: core_dep,
  ),
  dependencies: core_dep,
  link_args: '-Wl,--wrap=sut_crc32c_check',
)

test('fuzz/replay', executable('test-fuzz-replay', 'replay.c', dependencies: fuzz_dep),
  env: {'G_TEST_SRCDIR': meson.project_source_root(), 'LC_ALL': 'C.UTF-8'},
  protocol: 'tap',
  timeout: 120,
)

# ./dev fuzz sets up such a build.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzzer', 'libfuzzer.c', dependencies: fuzz_dep, link_args: '-fsanitize=fuzzer')
endif
