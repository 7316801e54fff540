#!/usr/bin/env bash
# Runs clang-tidy, from PATH, on the C++ that the experiments build for themselves, outside Bazel.
# shellcheck source-path=SCRIPTDIR/harness
set -euo pipefail
shopt -s nullglob

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
harness=configs/llvm/harness
packages=$(tools/conda_env.sh "$harness/packages.yml")
work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT

target=(
  -DNDEBUG --target=x86_64-conda-linux-gnu "--gcc-toolchain=$packages"
  "--sysroot=$packages/x86_64-conda-linux-gnu/sysroot"
)
flags=(-std=c++20 "-isystem$packages/include" "-I$harness/plugin" '-DPIPELINE=""')
for kind in INT FLOAT LOG BOOL CHOICE; do
  flags+=("-DTUNE_$kind(name, value, ...)=(value)")
done

# usage: tidy SOURCE [FLAG...]
# The check that is off would object to how tidy_as_one joins files.
tidy() {
  clang-tidy --quiet --config-file=.clang-tidy --checks=-bugprone-suspicious-include "$1" -- \
    "${target[@]}" "${@:2}"
}

# usage: tidy_as_one FOLDER [FLAG...]
# Parsing the libraries is most of the cost.
tidy_as_one() {
  local sources=("$1"/*.cc) others=()
  for source in "${sources[@]:1}"; do others+=(-include "./$source"); done
  tidy "${sources[0]}" "${flags[@]}" "${others[@]}" "${@:2}"
}

# usage: tidy_each HEADER SOURCE...
tidy_each() {
  clang-22 --no-default-config "${target[@]}" "${flags[@]}" -fpch-instantiate-templates \
    -x c++-header "$harness/plugin/$1" -o "$work/$1.pch"
  for source in "${@:2}"; do tidy "$source" "${flags[@]}" -include-pch "$work/$1.pch"; done
}

tidy_harness() {
  tidy_as_one "$harness/tool"
  tidy_as_one "$harness/host"
  tidy_each plugin_api.h "$harness"/plugin/*.cc
  tidy_each inline_policy.h configs/llvm/inline_{size,speed}/{,baselines/*/}policy.cc
}

tidy_programs() {
  for source in configs/llvm/{inline_features,regalloc_priority}/{,baselines/*/}policy.cc \
    configs/llvm/tests/project/*.cc "$harness/make_inputs.cc"; do
    tidy "$source" "${flags[@]}"
  done
  for source in configs/llvm/tests/project/*.c; do tidy "$source"; done
  for program in "$harness"/starter/*/; do
    # By default doctest names its tests by line, and those would clash.
    tidy_as_one "${program%/}" -DDOCTEST_COUNTER=__COUNTER__
  done
}

# The drivers of the Debian corpus need their libraries' headers, which their recipes fetch.
tidy_drivers() (
  . "$harness/store.sh"
  . "$harness/corpus.sh"
  if [[ -z $(debian_mirror) ]]; then
    echo "With no Debian mirror, the drivers in $harness/debian are not checked." >&2
    return
  fi
  for driver in "$harness"/debian/*/*.{c,cc}; do
    library=$work/$(basename "$(dirname "$driver")")
    mkdir -p "$library"
    # The last `fetch` of a recipe, over two lines.
    read -r _ path _ digest < <(grep -A 1 '^  fetch' "${driver%/*}/recipe.sh" | tail -n 2 | paste -sd ' ')
    (cd "$library" && fetch "$path" "$digest")
    tidy "$driver" -isystem"$library"{,/include,/src,/googletest/include}
  done
)

tidy_harness &
tidy_programs
tidy_drivers
wait $!
