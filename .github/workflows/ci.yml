name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init
    timeout-minutes: 90
    steps:
      # Without git, the checkout would be an archive, in which ./dev lint finds no files.
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev test
      - run: ./dev lint
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: |
            build/reports
            build/screenshots

  bundle:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install --yes elfutils flatpak flatpak-builder
      - name: Add Flathub, for GNOME's runtime
        run: flatpak remote-add --user flathub "${FLATHUB_REPO:?set this repository variable as docs/install.md says}"
        env:
          FLATHUB_REPO: ${{ vars.FLATHUB_REPO }}
      - run: flatpak/make-bundle.sh
      - name: Install the bundle and run suture-cli from it
        run: |
          flatpak install --user --noninteractive --bundle build-flatpak/suture.flatpak
          flatpak run --command=suture-cli "$(basename flatpak/*.json .json)" check data/sample/base
      - uses: actions/upload-artifact@v4
        with:
          name: suture.flatpak
          path: build-flatpak/suture.flatpak
          if-no-files-found: error
