# One program per file of tests/core, named like the folder and the file that it tests.
core_tests = [
  'formats/pytorch',
  'io/zip',
  'analysis/colormap',
  'analysis/diff',
  'analysis/heatmap',
  'formats/msgpack',
  'formats/ocdbt',
  'formats/zarr',
  'io/codec',
  'io/csv',
  'model/faults',
  'model/gin',
  'model/vocab-axes',
  'tokenizers/rewrite',
  'tokenizers/tokenizer',
  'analysis/outline',
  'analysis/rows',
  'io/file',
  'io/json',
  'io/output',
  'tensor/convert',
  'tensor/views',
  'steps/history',
  'steps/manual',
  'steps/mover',
  'steps/proposal',
  'steps/text',
  'tensor/pattern',
]

foreach name : core_tests
  env = environment({'G_TEST_SRCDIR': meson.project_source_root(), 'LC_ALL': 'C.UTF-8'})
  # Only ASan's slow unwinder sees through GLib, to the function that sanitize/leaks.txt names.
  if get_option('b_sanitize') != 'none' and import('fs').read('core' / name + '.c').contains('ISOLATE_DIRS')
    env.append('ASAN_OPTIONS', 'fast_unwind_on_malloc=0', 'malloc_context_size=10', separator: ':')
  endif
  test(name,
    executable('test-' + name.replace('/', '-'), 'core' / name + '.c', dependencies: core_dep),
    env: env,
    protocol: 'tap',
    suite: name == 'model/faults' ? 'long' : [],
    timeout: 600,
  )
endforeach

subdir('fuzz')
if get_option('b_sanitize') != 'none'
  executable('planted', 'sanitize/planted.c', dependencies: core_dep)
endif

# Never built: this gives clang-tidy the flags of the files that only a sanitizer's build links.
static_library('only-linted', 'fuzz/libfuzzer.c', 'sanitize/glib-ordering.c', 'sanitize/planted.c',
  dependencies: core_dep,
  build_by_default: false,
)

executable('heatmap-cells', 'bench/heatmap-cells.c', dependencies: core_dep)

if get_option('gui')
  executable('drag-source', 'gui/drag-source.c', dependencies: dependency('gtk4'))
  shared_module('bad-disk', 'gui/bad-disk.c', dependencies: cc.find_library('dl', required: false))
  executable('empty-window', 'bench/empty-window.c', dependencies: dependency('libadwaita-1'))
  if dependency('gtk4').version().version_compare('>= 4.22')
    shared_module('true-bounds', 'gui/true-bounds.c',
      dependencies: [dependency('libadwaita-1'), dependency('dl'), cc.find_library('m')],
    )
  endif
endif
