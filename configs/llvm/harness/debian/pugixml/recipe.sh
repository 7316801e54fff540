# shellcheck shell=sh
# pugixml, by Arseny Kapoulkine (MIT licence), parsing an XML file, querying it with XPath, editing
# and printing it.

describe() {
  split test
  fetch main/p/pugixml/pugixml_1.13.orig.tar.gz \
    5c5ad5d7caeb791420408042a7d88c2c6180781bf218feca259fd9d840a888e1
  cp "$RECIPE/driver.cc" .
  compile -std=c++17 -Isrc -- src/pugixml.cpp driver.cc
}

workload() {
  "$PROGRAM" "$INPUT/data.xml" >printed
  cksum printed
}
