# shellcheck shell=bash
# Part of ./dev: tries the README's two commands on the last commit, in a Debian 12 that has nothing but its
# base system. Runs in the top folder, as root.

fresh_work=${cache:?}/fresh-debian

# Every mount below is made in a namespace that ends with its command, so a tree that no command is using has
# none. The lock sees to that, and --one-file-system guards against mounts made by hand.
remove_tree() {
  ! findmnt --raw --noheadings --output TARGET | grep -qF "$1" || die "something is mounted in $1"
  rm -rf --one-file-system "$1"
}

# in_tree TREE COMMAND...: with a /dev and a /proc of its own, and an environment that holds only what says how
# to reach the network.
in_tree() {
  local names='(https?|no)_proxy|HF_HUB_(DISABLE_XET|[A-Z]+_TIMEOUT)|SSL_CERT_FILE' passed
  mapfile -t passed < <(env | grep -iE "^($names)=")
  # shellcheck disable=SC2016
  env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 "${passed[@]}" \
    unshare --mount --pid --fork --kill-child sh -ec '
      mount --bind "$0" "$0"
      mount -t proc proc "$0/proc"
      mount -t devpts -o newinstance,ptmxmode=666 devpts "$0/dev/pts"
      mount -t tmpfs tmpfs "$0/dev/shm"
      chroot "$0" "$@"' "$@"
}

make_tree() {
  local tree=$1 file
  remove_tree "$tree"
  unshare --mount debootstrap --variant=minbase bookworm "$tree" "$(debian_archive)" >"$tree.debootstrap.log"
  # The network is this machine's, and so are its names, its own certificates and its mirror for pip.
  for file in /etc/hosts /etc/pip.conf /usr/local/share/ca-certificates; do
    [[ ! -e $file ]] || cp -rL --parents "$file" "$tree"
  done
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$tree/usr/sbin/policy-rc.d"
}

# try_run TREE DEV...: passes once the window shows the sample and then quits cleanly. The screen is outside the
# tree, so that nothing is installed there ahead of ./dev run.
try_run() (
  local tree=$1 display screen running window
  exec 3< <(exec Xvfb -displayfd 1 -screen 0 1280x800x24 -noreset -nolisten tcp)
  screen=$!
  trap 'kill "$screen"' EXIT
  read -r display <&3
  export DISPLAY=:$display
  in_tree "$tree" env DISPLAY="$DISPLAY" "${@:2}" run &
  running=$!
  until window=$(xdotool search --onlyvisible --name finetune); do
    kill -0 "$running" 2>/dev/null || die "./dev run ended without showing the sample"
    sleep 5
  done
  sleep 5
  import -window root "$tree.png"
  xdotool windowfocus --sync "$window" key ctrl+q
  wait "$running"
  echo "./dev run showed the sample: $tree.png"
)

# try_readme root|user
try_readme() {
  local who=$1 tree=$fresh_work/$1 home=/root as=()
  echo "== As $who, in $tree"
  make_tree "$tree"
  if [[ $who == user ]]; then
    home=/home/user
    as=(runuser -u user --)
    in_tree "$tree" sh -ec 'apt-get -qq update; apt-get -qq install sudo; useradd --create-home user
      echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user' >/dev/null
  fi
  git archive --prefix=suture/ HEAD | in_tree "$tree" "${as[@]}" tar -x -C "$home"
  try_run "$tree" "${as[@]}" "$home/suture/dev"
  in_tree "$tree" "${as[@]}" "$home/suture/dev" test
  remove_tree "$tree"
}

dev_fresh_debian() {
  local who
  ((EUID == 0)) || die "debootstrap needs root"
  (($#)) || set -- root user
  for who in "$@"; do
    [[ $who == root || $who == user ]] || die "./dev fresh-debian takes root, user or both"
  done
  need_packages fresh
  mkdir -p "$fresh_work"
  for who in "$@"; do
    locked "fresh-$who" try_readme "$who"
  done
}
