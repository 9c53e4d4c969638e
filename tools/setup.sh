# shellcheck shell=bash
# Part of ./dev: installs system packages and the Python environment of the tests.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/suture-dev
venv=$cache/venv
# The tests of the window need the distribution's PyGObject, which only its own Python can import.
python=/usr/bin/python3

# What each command needs: its group, the Debian package, and how to tell on another distribution that it
# is there (a program, pkg:MODULE for pkg-config, py:MODULE for Python, or - if there is no simple way).
requirements='
build   gcc                     cc
build   libc6-dev               -
build   meson                   meson
build   ninja-build             ninja
build   pkgconf                 pkg-config
build   gettext                 msgfmt
build   libglib2.0-dev          pkg:gio-2.0
build   libcairo2-dev           pkg:cairo
build   libdeflate-dev          pkg:libdeflate
build   libmsgpack-dev          pkg:msgpack-c,msgpack
build   libprotobuf-c-dev       pkg:libprotobuf-c
build   libzstd-dev             pkg:libzstd
build   zlib1g-dev              pkg:zlib
build   libgtk-4-dev            pkg:gtk4
build   libadwaita-1-dev        pkg:libadwaita-1
build   libxml2-utils           xmllint
build   desktop-file-utils      desktop-file-validate
build   appstream               appstreamcli
build   shared-mime-info        update-mime-database
run     adwaita-icon-theme      -
run     fonts-cantarell         -
run     librsvg2-common         -
python  ca-certificates         -
python  python3-venv            py:ensurepip
python  time                    time
test    strace                  strace
test    at-spi2-core            -
test    dbus-daemon             dbus-daemon
test    fish                    fish
test    git                     git
test    imagemagick             import
test    man-db                  man
test    locales                 localedef
test    openbox                 openbox
test    python3-gi              py:gi
test    x11-utils               xwininfo
test    xclip                   xclip
test    xdotool                 xdotool
test    xvfb                    Xvfb
test    zsh                     zsh
fuzz    clang                   clang
fuzz    libclang-rt-14-dev      -
fuzz    llvm                    llvm-symbolizer
lint    clang-format            clang-format
lint    clang-tidy              clang-tidy
lint    git                     git
lint    shellcheck              shellcheck
flatpak elfutils                eu-strip
flatpak flatpak                 flatpak
flatpak flatpak-builder         flatpak-builder
flatpak fuse3                   fusermount3
flatpak ostree                  ostree
flatpak xdg-desktop-portal      -
flatpak xdg-desktop-portal-gtk  -
fresh   debootstrap             debootstrap
fresh   git                     git
fresh   imagemagick             import
fresh   xdotool                 xdotool
fresh   xvfb                    Xvfb
'

die() {
  echo "dev: $*" >&2
  exit 1
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# The address that this machine's apt takes Debian from.
debian_archive() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | grep -m 1 . ||
    die "apt knows no archive of Debian 12"
}

is_present() {
  local package=$1 probe=$2 module
  if is_debian_12; then
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" | grep -x installed
    return
  fi
  case $probe in
    -) true ;;
    py:*) "$python" -c "import ${probe#py:}" ;;
    pkg:*)
      probe=${probe#pkg:}
      for module in ${probe//,/ }; do pkg-config --exists "$module" && return; done
      false
      ;;
    *) type -P "$probe" ;;
  esac
}

missing_packages() {
  local group package probe
  while read -r group package probe; do
    if [[ -n $group && " $* " == *" $group "* ]] && ! is_present "$package" "$probe" &>/dev/null; then
      echo "$package"
    fi
  done <<<"$requirements"
}

install_packages() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  is_debian_12 || die "install what Debian calls these packages, then try again: ${missing[*]}"
  if ((EUID != 0)); then
    type -P sudo >/dev/null || die "there is no sudo here. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get -q update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -q -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}"
}

install_venv() {
  local wanted=${root:?}/tests/requirements.txt
  cmp -s "$wanted" "$venv/requirements.txt" && return
  echo "Installing the tests' Python libraries in $venv (PyTorch among them: several GB)"
  [[ -x $venv/bin/pip ]] || "$python" -m venv --system-site-packages "$venv"
  "$venv/bin/pip" install --quiet --requirement "$wanted"
  cp "$wanted" "$venv/requirements.txt"
}

# conda_install FOLDER PACKAGE...: from conda-forge, unless the first is there already.
conda_install() {
  ! compgen -G "$1/conda-meta/$2-*.json" >/dev/null || return 0
  type -P micromamba >/dev/null || die "this needs micromamba, which is not on the PATH"
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$1" "${@:2}"
}

# locked NAME COMMAND...: two runs of ./dev may overlap, as they do in CI.
locked() {
  mkdir -p "$cache"
  (
    flock 9
    "${@:2}"
  ) 9>"$cache/$1.lock"
}

# need_packages GROUP...
need_packages() {
  locked packages install_packages "$@"
}

need_venv() {
  locked venv install_venv
}
