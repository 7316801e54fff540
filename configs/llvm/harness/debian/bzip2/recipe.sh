# shellcheck shell=sh
# bzip2, by Julian Seward (bzip2 licence), compressing a text and expanding it again.

describe() {
  split validation
  fetch main/b/bzip2/bzip2_1.0.8.orig.tar.gz \
    ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269
  compile -D_FILE_OFFSET_BITS=64 -- blocksort.c bzip2.c bzlib.c compress.c crctable.c \
    decompress.c huffman.c randtable.c
}

workload() {
  "$PROGRAM" -z <"$INPUT/text.txt" >text.bz2
  "$PROGRAM" -d <text.bz2 >expanded
  cksum text.bz2 expanded
}
