# shellcheck shell=sh
# TinyXML-2, by Lee Thomason (zlib licence), parsing, editing, copying and printing an XML file.

describe() {
  split train
  fetch main/t/tinyxml2/tinyxml2_9.0.0+dfsg.orig.tar.xz \
    96510f47a5db537f70dff3e83dd71fd2180cbba4aa76c589a549467e7f34bc9b
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -I. -- tinyxml2.cpp driver.cc
}

workload() {
  "$PROGRAM" "$INPUT/data.xml" >printed
  cksum printed
}
