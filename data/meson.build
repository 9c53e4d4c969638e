install_subdir('sample/base', install_dir: pkgdatadir / 'sample')
install_subdir('sample/finetune', install_dir: pkgdatadir / 'sample')

datadir = get_option('datadir')
programs = get_option('gui') ? ['suture', 'suture-cli'] : ['suture-cli']

foreach program : programs
  install_data('completion' / program + '.bash',
    rename: program,
    install_dir: datadir / 'bash-completion/completions',
  )
  install_data('completion' / program + '.zsh',
    rename: '_' + program,
    install_dir: datadir / 'zsh/site-functions',
  )
  install_data('completion' / program + '.fish', install_dir: datadir / 'fish/vendor_completions.d')
endforeach

if meson.can_run_host_binaries()
  custom_target(
    input: 'man/suture-cli.1.template',
    output: 'suture-cli.1',
    command: [write_man_page, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

if not get_option('gui')
  subdir_done()
endif

install_man('man/suture.1')

# Placeholders until the project is published: see docs/install.md.
homepage = 'https://example.org/suture'
screenshots = homepage / 'docs/images'

desktop_file = i18n.merge_file(
  input: configure_file(
    input: 'suture.desktop.in.in',
    output: '@BASENAME@',
    configuration: {'APP_ID': app_id},
  ),
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'applications',
)

metainfo_file = i18n.merge_file(
  input: configure_file(
    input: 'suture.metainfo.xml.in.in',
    output: '@BASENAME@',
    configuration: {'APP_ID': app_id, 'HOMEPAGE': homepage, 'SCREENSHOTS': screenshots},
  ),
  output: app_id + '.metainfo.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'metainfo',
)

i18n.merge_file(
  input: 'suture.mime.xml.in',
  output: app_id + '.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'mime/packages',
)

install_data('icons/suture.svg', 'icons/suture-symbolic.svg',
  rename: ['scalable/apps' / app_id + '.svg', 'symbolic/apps' / app_id + '-symbolic.svg'],
  install_dir: datadir / 'icons/hicolor',
)

gnome.post_install(gtk_update_icon_cache: true, update_desktop_database: true, update_mime_database: true)

desktop_file_validate = find_program('desktop-file-validate', required: false, disabler: true)
test('data/desktop-file', desktop_file_validate, args: desktop_file)

appstreamcli = find_program('appstreamcli', required: false, disabler: true)
test('data/metainfo', appstreamcli, args: ['validate', '--no-net', metainfo_file])
