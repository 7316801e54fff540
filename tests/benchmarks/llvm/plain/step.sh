#!/bin/sh
# usage: step.sh setup | build | run CASE
# inline_size the plain way: the exported plug-in, and clang afresh for each module. Nothing guards
# against cheating. It does start from bitcode, and its candidates are built as quickly.
set -eu

# shellcheck source=configs/llvm/harness/toolchain.sh
. harness/toolchain.sh

loaded_bytes() { "$env/bin/llvm-size" "$1" | awk 'NR == 2 { print $1 + $2 }'; }

case $1 in
  setup)
    # That study's bitcode has been through no pass.
    harness/setup.sh pipeline inline_policy.h
    plugin_cxx -O2 -c harness/plugin/inline_plugin.cc -o "$ELCANO_CACHE/plugin.o"
    ;;
  build)
    policy_cxx -include-pch "$ELCANO_CACHE/policy/header.pch" -c policy.cc -o policy.o
    pinned_clang -shared policy.o "$ELCANO_CACHE/plugin.o" -o policy.so
    ;;
  run)
    case=$ELCANO_CACHE/programs/$2
    for module in $(seq 0 $(($(find "$case" -maxdepth 1 -name '*.bc' | wc -l) - 1))); do
      pinned_clang -Oz -fpass-plugin=./policy.so -c "$case/$module.bc" -o "$module.o"
      objects="${objects:-} $module.o"
    done
    # shellcheck disable=SC2086 # A list.
    cxx $objects -lm -o program
    LD_LIBRARY_PATH=$env/lib LC_ALL=C PROGRAM=./program RECIPE=$case/recipe INPUT=$tools/measure \
      sh -ec '. "$RECIPE/recipe.sh"; workload' | cmp - "$case/stock/output"
    echo "$(loaded_bytes program) $(loaded_bytes "$case/stock/program")" |
      awk '{ printf "{\"size_reduction\": %.6f}\n", 100 * (1 - $1 / $2) }'
    ;;
esac
