#!/usr/bin/env bash
# Builds Suture's Flatpak as one file, build-flatpak/suture.flatpak, which `flatpak install` takes.
#
#   make-bundle.sh                              on GNOME's runtime, from your remote named "flathub"
#   make-bundle.sh MANIFEST [BUILDER_OPTION...] on a runtime that is already installed
set -euo pipefail

here=$(dirname "$(realpath "$0")")
work=$(dirname "$here")/build-flatpak
app_id=$(basename "$here"/*.json .json)
bundle_options=()

if (($# == 0)); then
  remote=$(flatpak remotes --user --columns=name,url | sed -n 's/^flathub\s\+//p')
  if [[ -z $remote ]]; then
    echo "GNOME's runtime comes from Flathub. Add it with: flatpak remote-add --user flathub ADDRESS" >&2
    exit 1
  fi
  set -- "$here/$app_id.json" --install-deps-from=flathub
  # This tells whoever installs the bundle where its runtime is.
  bundle_options=(--runtime-repo="${remote%/}/flathub.flatpakrepo")
fi

mkdir -p "$work"
flatpak-builder --user --force-clean --disable-rofiles-fuse --state-dir="$work/state" --repo="$work/repo" \
  "${@:2}" "$work/app" "$1"
flatpak build-bundle "${bundle_options[@]}" "$work/repo" "$work/suture.flatpak" "$app_id"
echo "Wrote $work/suture.flatpak"
