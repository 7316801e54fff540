# shellcheck shell=sh
# MuJS, by Artifex Software (ISC licence), running a script that counts and sorts words.

describe() {
  split train
  only_for inline_size
  fetch main/m/mujs/mujs_1.3.2.orig.tar.xz \
    4886593fc688b0cdccd31e5ecbe5afe7ad1bee23aa69e667b871afd5dfc640c3
  rm one.c pp.c
  compile -- ./*.c
  libraries -lm
}

workload() { "$PROGRAM" "$RECIPE/words.js"; }
