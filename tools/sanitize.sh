# shellcheck shell=bash
# Part of ./dev: the fuzzers, and the tests under the sanitizers. Runs in the top folder.

# Building takes longer than the tests do, so these builds are not optimised.
sanitizer_flags="-O0 -g1 -fno-sanitize-recover=all"
threaded_tests="analysis/diff analysis/heatmap formats/zarr io/file tensor/views"

# set_up_sanitized FOLDER SANITIZERS FLAGS [OPTION...]
set_up_sanitized() {
  [[ -f $1/build.ninja ]] ||
    meson setup "$1" -Dbuildtype=plain -Db_lundef=false -Db_sanitize="$2" -Dc_args="$3" "${@:4}"
}

dev_fuzz() {
  local folder=${build:?}/fuzz compiler=clang
  if [[ " $* " != *" --table "* ]]; then
    need_packages build fuzz
    type -P ccache >/dev/null && compiler="ccache clang"
    # Clang 14 takes a variable that exists only for its cleanup to be unused.
    CC=$compiler set_up_sanitized "$folder" address,undefined \
      "-O1 -gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize-recover=all -Wno-unused-variable" -Dgui=false
    ninja -C "$folder" tests/fuzz/fuzzer src/cli/suture-cli
  fi
  "${python:?}" tests/fuzz/campaign.py --build "$folder" --work "${cache:?}/fuzz" "$@"
}

# test_sanitized NAME C_TESTS PYTEST_ARGUMENT...: in build/NAME. C_TESTS is words for meson test.
test_sanitized() {
  local name=$1 build=$build/$1 words
  read -ra words <<<"$2"
  rm -f "$build/meson-logs/testlog.json"
  meson test -C "$build" --no-rebuild --print-errorlogs --quiet --timeout-multiplier 5 "${words[@]}" || true
  cp "$build/meson-logs/testlog.json" "${reports:?}/$name.json" || true
  run_pytest "$reports/$name.xml" tests/sanitize "${@:3}"
}

sanitize_address() {
  # Huge inputs, compiling locales, the matcher's pairs and thousands of stopped saves take too long for every change.
  local c_tests="--no-suite long"
  local tests=(tests/cli tests/corpus --ignore=tests/cli/test_{limits,locale,scale,system_calls}.py
    -k "not keeps_its_score")
  set_up_sanitized "$build/address" address,undefined "$sanitizer_flags" -Dgui=false
  if (($#)); then
    meson configure "$build/address" -Dgui=true
    c_tests=""
    tests=(tests/{cli,corpus,interop,gui})
  fi
  ninja -C "$build/address" --quiet
  test_sanitized address "$c_tests" "${tests[@]}"
}

sanitize_thread() {
  local name programs=()
  for name in $threaded_tests; do programs+=("tests/test-${name/\//-}"); done
  set_up_sanitized "$build/thread" thread "$sanitizer_flags" -Dgui=false
  ninja -C "$build/thread" --quiet src/cli/suture-cli tests/planted "${programs[@]}"
  SUTURE_THREADS=4 test_sanitized thread "$threaded_tests" tests/cli/test_{threads,encode}.py
}

dev_sanitize() {
  [[ $* == "" || $* == --full ]] || die "./dev sanitize takes no option but --full"
  need_packages build python ${1:+run test}
  need_venv
  mkdir -p "$reports"
  rm -f "$reports"/{address,thread}.{json,xml}

  # Any report ends the program with a signal, which no test takes for a refusal.
  # Some tests preload a library, which then comes before ASan's.
  export ASAN_OPTIONS=abort_on_error=1:verify_asan_link_order=0 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1
  export TSAN_OPTIONS=abort_on_error=1:halt_on_error=1 G_SLICE=always-malloc
  export LSAN_OPTIONS=suppressions=$PWD/tests/sanitize/leaks.txt:print_suppressions=0

  sanitize_thread >"$reports/thread.log" 2>&1 &
  sanitize_address "$@"
  wait $! || true
  cat "$reports/thread.log"
  summarize "$reports"/{address,thread}.{json,xml}
}
