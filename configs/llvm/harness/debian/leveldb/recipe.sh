# shellcheck shell=sh
# LevelDB, by Sanjay Ghemawat, Jeff Dean and the LevelDB authors (BSD 3-clause licence), storing,
# updating, compacting and scanning the words of a text.

describe() {
  split test
  fetch main/l/leveldb/leveldb_1.23.orig.tar.gz \
    9a37f8a6174f09bd622bc723b55881dc541cd50747cbd08831c2a82d620f6d76
  rm db/*_test.cc db/leveldbutil.cc table/*_test.cc util/*_test.cc util/env_windows.cc \
    util/testutil.cc
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -fno-exceptions -fno-rtti -I. -Iinclude -DLEVELDB_PLATFORM_POSIX \
    -DHAVE_FDATASYNC -DHAVE_O_CLOEXEC -- db/*.cc table/*.cc util/*.cc helpers/memenv/memenv.cc \
    driver.cc
  libraries -pthread
}

workload() {
  "$PROGRAM" "$INPUT/text.txt" >index
  cksum index
}
