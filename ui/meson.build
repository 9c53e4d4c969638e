app_resources = gnome.compile_resources('sut-resources',
  configure_file(
    input: 'suture.gresource.xml',
    output: 'suture.gresource.xml',
    configuration: {'APP_ID': app_id, 'APP_PATH': app_path},
  ),
  source_dir: meson.current_source_dir(),
  c_name: 'sut',
)
