# shellcheck shell=sh
# JsonCpp, by Baptiste Lepilleur and the JsonCpp authors (public domain or MIT licence), parsing a
# JSON file, regrouping it and printing it in two styles.

describe() {
  split train
  fetch main/libj/libjsoncpp/libjsoncpp_1.9.5.orig.tar.gz \
    f409856e5920c18d0c2fb85276e24ee607d2a09b5e7d5f0a371368903c275da2
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -Iinclude -- src/lib_json/*.cpp driver.cc
}

workload() {
  "$PROGRAM" "$INPUT/data.json" >printed
  cksum printed
}
