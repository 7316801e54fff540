#!/usr/bin/env bash
# usage: tools/lint.sh [--fix]
# Checks the format of all code and runs every linter. With --fix, only formats it.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$(tools/conda_env.sh tools/env/lint.yml)/bin:$PATH

# usage: each PATTERN... -- COMMAND...
each() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0r "${@:2}"
}

# A winner stays as it was exported.
cpp=('*.cc' '*.h' '*.c' ':!configs/*/best/*')
starlark=('*BUILD' '*.bzl' WORKSPACE)

if [[ ${1:-} == --fix ]]; then
  each "${cpp[@]}" -- clang-format -i
  each "${starlark[@]}" -- buildifier
  each '*.py' -- ruff format
  buf format --write proto
  exit
fi

each "${cpp[@]}" -- clang-format --dry-run --Werror
# Bazel 7 has the C++ and shell rules built in, and their own repositories are not to be had offline.
each "${starlark[@]}" -- buildifier --mode=check --lint=warn \
  --warnings=-native-cc-binary,-native-cc-library,-native-cc-test,-native-cc-info,-native-cc-toolchain,-native-sh-test
buf format --diff --exit-code proto
buf lint proto
each '*.sh' .ci/run bazelw elcano -- shellcheck --external-sources
each '*.py' -- ruff format --check
each '*.py' -- ruff check
each '*.py' ':!*_test.py' -- mypy --strict
./bazelw build --config=tidy --define=CLANG_TIDY="$(command -v clang-tidy)" --keep_going //...
configs/llvm/tidy.sh
