# shellcheck shell=bash
# Part of ./dev: the window's tests on conda-forge's newest GTK and libadwaita. Runs in the top folder.

newest=${cache:?}/newest-gtk
# Without glib by name, its headers would be missing. The last three are the libraries that the Flatpak builds.
newest_packages=(gtk4 libadwaita glib zlib expat zstd libdeflate msgpack-c protobuf-c)

dev_newest_gtk() {
  locked newest conda_install "$newest" "${newest_packages[@]}"
  need_packages build run python test
  need_venv
  build=${root:?}/build-newest
  "$newest/bin/glib-compile-schemas" "$newest/share/glib-2.0/schemas"
  (
    export PKG_CONFIG_LIBDIR=$newest/lib/pkgconfig:$newest/share/pkgconfig
    [[ -f $build/build.ninja ]] ||
      meson setup "$build" -Dbuildtype=plain -Dwerror=true -Dc_link_args="-Wl,-rpath,$newest/lib"
    ninja -C "$build" -k 0 src/cli/suture-cli src/app/suture tests/drag-source tests/lib{bad-disk,true-bounds}.so
    echo "GTK $(pkg-config --modversion gtk4), libadwaita $(pkg-config --modversion libadwaita-1)"
  )
  XDG_DATA_DIRS=$newest/share:/usr/share run_pytest "$build/pytest.xml" tests/gui "$@"
  summarize "$build/pytest.xml"
}
