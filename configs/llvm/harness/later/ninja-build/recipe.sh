# shellcheck shell=sh
# A later release of Ninja, by Evan Martin and the Ninja authors (Apache licence 2.0), planning a
# build in a dry run and listing its commands.

describe() {
  split train
  fetch main/n/ninja-build/ninja-build_1.12.1.orig.tar.gz \
    821bdff48a3f683bc4bb3b6f0b5fe7b2d647cf65d52aeb63328c91a6c6df285a
  rm src/*test.cc src/*_bench.cc src/*-win32.cc src/*.in.cc src/browse.cc
  compile -std=c++17 -DUSE_PPOLL -- src/*.cc
}

workload() {
  cp "$INPUT/build.ninja" .
  "$PROGRAM" -n -j4 >plan
  "$PROGRAM" -t commands >listed
  cksum plan listed
}
