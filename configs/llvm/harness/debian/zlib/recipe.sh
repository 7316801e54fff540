# shellcheck shell=sh
# zlib, by Jean-loup Gailly and Mark Adler (zlib licence), with its minigzip compressing documents
# at two levels and expanding them again.

describe() {
  split validation
  fetch main/z/zlib/zlib_1.2.13.dfsg.orig.tar.bz2 \
    71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1
  compile -I. -DHAVE_UNISTD_H -D_LARGEFILE64_SOURCE -- ./*.c test/minigzip.c
}

workload() {
  cat "$INPUT/text.txt" "$INPUT/data.json" >documents
  "$PROGRAM" -1 <documents >fast.gz
  "$PROGRAM" -6 <documents >default.gz
  cat fast.gz default.gz | "$PROGRAM" -d >expanded
  cksum fast.gz default.gz expanded
}
