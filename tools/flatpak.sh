# shellcheck shell=bash
# Part of ./dev: builds, bundles and installs the Flatpak on a stand-in runtime, and tests it in its sandbox.
# Runs in the top folder, and keeps to build-flatpak.

flatpak_work=${root:?}/build-flatpak

# Debian's sources stand in for the manifest's, so that nothing but Debian's archive has to be reached.
fetch_library_sources() (
  local apt=$flatpak_work/apt name
  rm -rf "$apt"
  mkdir -p "$apt/lists/partial" "$apt/sources"
  cd "$apt" || exit
  echo "deb-src $(debian_archive) bookworm main" >sources.list
  local options=(-qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" -o APT::Sandbox::User="$(id -un)")
  apt-get "${options[@]}" update
  for name in libdeflate msgpack-c protobuf-c; do
    apt-get "${options[@]}" source --download-only "$name"
    mkdir "sources/$name"
    tar -xf "$name"_*.orig.tar.?z -C "sources/$name" --strip-components=1 --no-same-owner
  done
  mv sources "$flatpak_work"
  rm -rf "$apt"
)

# write_launcher PATH: a script that the tests take for the built program of that name.
write_launcher() {
  local run=(flatpak run --die-with-parent --command="$(basename "$1")")
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "${run[@]}" "$SUTURE_FLATPAK")" >"$1"
  chmod +x "$1"
}

# The portals work only in /run/user/UID, so the tests get one of their own. Their files go to /srv, which
# only the permission "host" makes visible. Nothing outside this command sees either mount.
in_private_mounts() {
  local as_root=()
  if ((EUID == 0)); then mkdir -p /run/user; else as_root=(--map-root-user); fi
  mkdir -p "$flatpak_work"/{home,tmp}
  # shellcheck disable=SC2016
  HOME=$flatpak_work/home TMPDIR=/srv XDG_RUNTIME_DIR=/run/user/0 unshare --mount "${as_root[@]}" sh -ec '
    mount -t tmpfs tmpfs /run/user
    mkdir -m 700 "$XDG_RUNTIME_DIR"
    mount --bind "$0" "$TMPDIR"
    unset DBUS_SESSION_BUS_ADDRESS XDG_CACHE_HOME
    exec "$@"' "$flatpak_work/tmp" "$@"
}

dev_flatpak() {
  local manifest=(flatpak/*.json) report=$flatpak_work/pytest.xml
  is_debian_12 || die "the stand-in runtime needs Debian 12. flatpak/make-bundle.sh builds the real bundle"
  need_packages run python test flatpak
  need_venv
  SUTURE_FLATPAK=$(basename "${manifest[0]}" .json)
  export SUTURE_FLATPAK SUTURE_BUILD=$flatpak_work/launchers FLATPAK_USER_DIR=$flatpak_work/installation
  export HF_HOME=${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}

  flatpak info --user local.standin.Sdk &>/dev/null || tools/flatpak-runtime.sh "$flatpak_work/runtime"
  [[ -d $flatpak_work/sources ]] || fetch_library_sources
  "${python:?}" tools/standin_manifest.py "${manifest[0]}" "$flatpak_work/sources" >"$flatpak_work/standin.json"
  flatpak/make-bundle.sh "$flatpak_work/standin.json" --ccache
  flatpak install --user --noninteractive --reinstall --bundle "$flatpak_work/suture.flatpak"
  flatpak override --user --reset "$SUTURE_FLATPAK"
  # The tests move HOME, and the permission "host" leaves out /root, where root's downloaded models are.
  [[ $HF_HOME != /root/* ]] || flatpak override --user --filesystem="$HF_HOME" "$SUTURE_FLATPAK"

  write_launcher "$SUTURE_BUILD/src/app/suture"
  write_launcher "$SUTURE_BUILD/src/cli/suture-cli"
  rm -f "$report"
  in_private_mounts "${venv:?}/bin/python" -m pytest -q --junitxml="$report" \
    tests/flatpak tests/gui/test_main_job.py "$@" || true
  summarize "$report"
}
