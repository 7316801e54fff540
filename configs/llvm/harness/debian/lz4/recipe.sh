# shellcheck shell=sh
# LZ4, by Yann Collet (BSD 2-clause licence, and GPL 2 or later for its command), compressing
# documents at two levels and expanding them again.

describe() {
  split test
  fetch main/l/lz4/lz4_1.9.4.orig.tar.gz \
    0b0e3aa07c8c063ddf40b082bdf7e37a1562bda40a0ff5272957f3e987e0e54b
  compile -Ilib -DXXH_NAMESPACE=LZ4_ -- lib/*.c programs/*.c
}

workload() {
  cat "$INPUT/text.txt" "$INPUT/data.json" >documents
  "$PROGRAM" -1 -c <documents >fast.lz4
  "$PROGRAM" -q -6 -BD -B4 -c <documents >small.lz4
  cat fast.lz4 small.lz4 | "$PROGRAM" -d -c >expanded
  cksum fast.lz4 small.lz4 expanded
}
