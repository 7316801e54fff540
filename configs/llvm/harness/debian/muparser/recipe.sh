# shellcheck shell=sh
# muparser, by Ingo Berg (BSD 2-clause licence), compiling formulas and evaluating them on a grid.

describe() {
  split train
  fetch main/m/muparser/muparser_2.3.3.orig.tar.gz \
    91d26d8274ae9cd9c776ee58250aeddc6b574f369eafd03b25045b858a2b8177
  rm src/muParserTest.cpp
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -Iinclude -DMUPARSER_DLL -- src/*.cpp driver.cc
}

workload() { "$PROGRAM" "$INPUT/formulas.txt"; }
