# shellcheck shell=sh
# yaml-cpp, by Jesse Beder (MIT licence), with its parse tool loading a YAML file and writing it
# out again.

describe() {
  split validation
  fetch main/y/yaml-cpp/yaml-cpp_0.7.0+dfsg.orig.tar.xz \
    dc63708605404e0b963e0ca3a9619d1c8270eda2839603e6fa0384e5e51e5312
  compile -std=c++17 -Iinclude -- src/*.cpp src/contrib/*.cpp util/parse.cpp
}

workload() {
  awk '/^- id: 90 / { exit } { print }' "$INPUT/data.yaml" >orders.yaml
  "$PROGRAM" orders.yaml >printed
  cksum printed
}
