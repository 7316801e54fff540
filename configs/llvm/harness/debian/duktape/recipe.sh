# shellcheck shell=sh
# Duktape, by Sami Vaarala and others (MIT licence), as one large file, running a script that counts
# and sorts words.

describe() {
  split train
  only_for inline_size
  fetch main/d/duktape/duktape_2.7.0.orig.tar.xz \
    90f8d2fa8b5567c6899830ddef2c03f3c27960b11aca222fa17aa7ac613c2890
  compile -Isrc -- src/duktape.c examples/eval/eval.c
  libraries -lm
}

workload() { "$PROGRAM" "$(cat "$RECIPE/words.js")"; }
