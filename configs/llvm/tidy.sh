#!/usr/bin/env bash
# Runs clang-tidy, from PATH, on the C++ that the experiments build for themselves, outside Bazel.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
harness=configs/llvm/harness
prefix=$(tools/conda_env.sh "$harness/packages.yml")

flags=(
  -std=c++20 -DNDEBUG --target=x86_64-conda-linux-gnu "--gcc-toolchain=$prefix"
  "--sysroot=$prefix/x86_64-conda-linux-gnu/sysroot" "-isystem$prefix/include" "-I$harness"
)
for kind in INT FLOAT LOG BOOL CHOICE; do
  flags+=("-DTUNE_$kind(name, value, ...)=(value)")
done

# usage: tidy SOURCE [FLAG...]
# The check that is off would object to how tidy_programs joins files.
tidy() { clang-tidy --quiet --checks=-bugprone-suspicious-include "$1" -- "${flags[@]}" "${@:2}"; }

tidy_harness() {
  for source in "$harness"/*.cc configs/llvm/*/policy.cc; do tidy "$source"; done
}

# Parsing a library is most of the cost, so a program's files are checked as one.
tidy_programs() {
  for program in "$harness"/starter/*; do
    local others=()
    for source in "$program"/*.cc; do
      [[ $source == */main.cc ]] || others+=(-include "$source")
    done
    # By default doctest names its tests by line, and those would clash.
    tidy "$program/main.cc" "${others[@]}" -DDOCTEST_COUNTER=__COUNTER__
  done
}

tidy_harness &
trap wait EXIT
tidy_programs
wait $!
