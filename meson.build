project('suture', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'],
)

app_id = 'io.github.suture_app.Suture'
app_path = '/' + app_id.replace('.', '/')
pkgdatadir = get_option('prefix') / get_option('datadir') / meson.project_name()

cc = meson.get_compiler('c')
gnome = import('gnome')
i18n = import('i18n')

if host_machine.endian() != 'little'
  error('Suture reads tensors in the byte order of the machine, which must be little-endian')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  # A fused multiply-add rounds differently, and a recipe must give the same bytes on any machine.
  '-ffp-contract=off',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

config = configuration_data()
config.set_quoted('APP_ID', app_id)
config.set_quoted('APP_PATH', app_path)
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('LOCALEDIR', get_option('prefix') / get_option('localedir'))
config.set_quoted('PACKAGE_VERSION', meson.project_version())
config.set_quoted('PKGDATADIR', pkgdatadir)
configure_file(output: 'config.h', configuration: config)
config_include = include_directories('.')

sanitizer_deps = []
if get_option('b_sanitize') == 'thread'
  subdir('tests/sanitize')
endif

if get_option('gui')
  subdir('ui')
endif
subdir('src')
subdir('data')
subdir('po')
if get_option('tests')
  subdir('tests')
endif
