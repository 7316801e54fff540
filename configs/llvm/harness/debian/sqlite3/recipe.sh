# shellcheck shell=sh
# SQLite, by D. Richard Hipp and the SQLite developers (public domain), with its shell importing a
# CSV file, then indexing, querying and updating it.

describe() {
  split test
  fetch main/s/sqlite3/sqlite3_3.40.1.orig.tar.xz \
    aaa776260ab4dc976db34aa7891819484c8676b5b2783123ebc6301e2ca5d655
  amalgamate
  # Without randomness, every run does the same work.
  compile -DSQLITE_OMIT_RANDOMNESS -- sqlite3.c shell.c
  libraries -pthread -ldl -lm
}

# The steps of upstream's main.mk that make sqlite3.c and shell.c.
amalgamate() {
  for tool in lemon mkkeywordhash mksourceid; do host_cc "tool/$tool.c" -o "$tool"; done
  cp tool/lempar.c src/parse.y ext/fts5/fts5parse.y .
  ./lemon parse.y
  ./lemon fts5parse.y
  ./mkkeywordhash >keywordhash.h
  cat parse.h src/vdbe.c | tclsh tool/mkopcodeh.tcl >opcodes.h
  tclsh tool/mkopcodec.tcl opcodes.h >opcodes.c
  tclsh tool/mksqlite3h.tcl . >sqlite3.h
  tclsh tool/mkshellc.tcl >shell.c
  tclsh ext/fts5/tool/mkfts5c.tcl
  for folder in fts3 icu rbu rtree session; do cp "ext/$folder"/*.[ch] src; done
  cp ext/misc/stmt.c ext/fts5/fts5.h fts5.c keywordhash.h opcodes.[ch] parse.[ch] sqlite3.h src
  tclsh tool/mksqlite3c.tcl --srcdir src
}

workload() {
  cp "$INPUT/data.csv" .
  "$PROGRAM" -batch -bail -init /dev/null orders.db <"$RECIPE/orders.sql" >answers
  cksum answers
}
