# shellcheck shell=sh
# Ninja, by Evan Martin and the Ninja authors (Apache licence 2.0), planning a build in a dry run
# and listing its commands.

describe() {
  split train
  fetch main/n/ninja-build/ninja-build_1.11.1.orig.tar.gz \
    31747ae633213f1eda3842686f83c2aa1412e0f5691d1c14dbbcc67fe7400cea
  rm src/*test.cc src/*_bench.cc src/*-win32.cc src/*.in.cc src/browse.cc
  compile -std=c++17 -DUSE_PPOLL -- src/*.cc
}

workload() {
  cp "$INPUT/build.ninja" .
  "$PROGRAM" -n -j4 >plan
  "$PROGRAM" -t commands >listed
  cksum plan listed
}
