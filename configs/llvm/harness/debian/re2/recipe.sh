# shellcheck shell=sh
# RE2, by the RE2 authors (BSD 3-clause licence), compiling regular expressions and searching and
# rewriting a text with them.

describe() {
  split validation
  # Debian strips the generated character tables from this release, so they come from a later one.
  fetch main/r/re2/re2_20240702.orig.tar.gz \
    eb2df807c781601c14a260a507a5bb4509be1ee626024cb45acbd57cb9d4032b
  cp re2/perl_groups.cc re2/unicode_casefold.cc re2/unicode_groups.cc .
  rm -r re2 util
  fetch main/r/re2/re2_20220601+dfsg.orig.tar.xz \
    3bc61251da3b0b97be40a8a127818c517c62516e4eda11fc901d29496663df54
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -I. -- re2/*.cc util/rune.cc util/strutil.cc perl_groups.cc unicode_*.cc \
    driver.cc
  libraries -pthread
}

workload() {
  "$PROGRAM" "$INPUT/text.txt" >found
  cksum found
}
