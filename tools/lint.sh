# shellcheck shell=bash
# Part of ./dev: the linters and the type checkers. Runs in the top folder.

lint_build=build-lint
lint_files=()
lint_failures=()

project_files() {
  local file
  git ls-files --cached --others --exclude-standard | LC_ALL=C sort -u | while read -r file; do
    [[ ! -f $file ]] || echo "$file"
  done
}

# check NAME PATTERN COMMAND...: runs COMMAND on the chosen files whose path matches PATTERN, if there are any.
check() {
  local name=$1 pattern=$2 start=$SECONDS files
  shift 2
  mapfile -t files < <(printf '%s\n' "${lint_files[@]}" | grep -E "$pattern" | grep -v '\.pb-c\.[ch]$')
  ((${#files[@]})) || return 0
  if "$@" "${files[@]}"; then
    echo "$name: clean ($((SECONDS - start)) s)"
  else
    lint_failures+=("$name")
  fi
}

# Builds all of src without optimisation and with warnings as errors. This also tells clang-tidy the flags.
compile_strictly() {
  [[ -f $lint_build/build.ninja ]] || meson setup "$lint_build" -Dbuildtype=plain -Dwerror=true >/dev/null
  ninja -C "$lint_build" --quiet -k 0 src/cli/suture-cli src/app/suture
}

# true-bounds.c needs a newer GTK than Debian 12's; ./dev newest-gtk compiles it with warnings as errors.
clang_tidy() {
  printf '%s\n' "$@" | sed '/true-bounds\.c$/d' | xargs -r -P "$(nproc)" -n 1 clang-tidy --quiet -p "$lint_build" \
    --extra-arg=-fno-caret-diagnostics
}

check_workflows() {
  local PATH=$PATH:${cache:?}/actionlint/bin
  if ! type -P actionlint >/dev/null && type -P micromamba >/dev/null; then
    locked actionlint conda_install "$cache/actionlint" actionlint || true
  fi
  if type -P actionlint >/dev/null; then
    check actionlint '^\.github/workflows/' actionlint
  else
    echo "actionlint: skipped, since it is not here and micromamba did not install it"
  fi
}

dev_lint() {
  need_packages build python lint
  if (($#)); then lint_files=("$@"); else mapfile -t lint_files < <(project_files); fi

  check clang-format '\.[ch]$' clang-format --dry-run --Werror
  check compiler '\.[ch]$' compile_strictly
  check clang-tidy '\.c$' clang_tidy
  check shellcheck '^dev$|^\.ci/run$|\.(ba)?sh$' shellcheck --external-sources
  check_workflows
  check template '^po/(POTFILES|suture\.pot)$' template_is_current
  check catalogues '^po/.*\.po$' catalogues_are_complete

  need_venv
  check ruff '\.py$' "${venv:?}/bin/ruff" check --quiet
  check "ruff format" '\.py$' "$venv/bin/ruff" format --quiet --diff
  check mypy '^(tools|data|docs|src)/.*\.py$' "$venv/bin/mypy" --no-error-summary

  ((${#lint_failures[@]} == 0)) || die "these checks failed: ${lint_failures[*]}"
}
