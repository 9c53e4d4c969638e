install_subdir('sample/base', install_dir: pkgdatadir / 'sample')
install_subdir('sample/finetune', install_dir: pkgdatadir / 'sample')

if not get_option('gui')
  subdir_done()
endif

datadir = get_option('datadir')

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
    configuration: {'APP_ID': app_id},
  ),
  output: app_id + '.metainfo.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'metainfo',
)

install_data('icons/suture.svg', 'icons/suture-symbolic.svg',
  rename: ['scalable/apps' / app_id + '.svg', 'symbolic/apps' / app_id + '-symbolic.svg'],
  install_dir: datadir / 'icons/hicolor',
)

gnome.post_install(gtk_update_icon_cache: true)

desktop_file_validate = find_program('desktop-file-validate', required: false, disabler: true)
test('data/desktop-file', desktop_file_validate, args: desktop_file)

appstreamcli = find_program('appstreamcli', required: false, disabler: true)
test('data/metainfo', appstreamcli, args: ['validate', '--no-net', metainfo_file])
