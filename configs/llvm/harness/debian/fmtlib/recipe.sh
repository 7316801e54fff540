# shellcheck shell=sh
# {fmt}, by Victor Zverovich (MIT licence), formatting the rows of a CSV file in several styles.

describe() {
  split test
  fetch main/f/fmtlib/fmtlib_9.1.0+ds1.orig.tar.gz \
    84ce1c2d0be3a9863935137969dcec6970125caac032f82474640bfc81463583
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -Iinclude -- src/format.cc src/os.cc driver.cc
}

workload() {
  "$PROGRAM" "$INPUT/data.csv"
  cksum report
}
