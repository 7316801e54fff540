# shellcheck shell=sh
# GoogleTest, by Google (BSD 3-clause licence), registering, filtering, running and reporting tests
# on the words of a text.

describe() {
  split test
  fetch main/g/googletest/googletest_1.12.1.orig.tar.gz \
    81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -Igoogletest -Igoogletest/include -- googletest/src/gtest-all.cc driver.cc
  libraries -pthread
}

workload() {
  "$PROGRAM" --gtest_print_time=0 --gtest_color=no --gtest_shuffle --gtest_random_seed=1 \
    '--gtest_filter=*Word*-*7' <"$INPUT/text.txt" >log
  cksum log
}
