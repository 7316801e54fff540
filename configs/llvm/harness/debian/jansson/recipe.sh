# shellcheck shell=sh
# Jansson, by Petri Lehtinen (MIT licence), with its json_process tool parsing a JSON file and
# printing it indented and sorted.

describe() {
  split train
  fetch main/j/jansson/jansson_2.14.orig.tar.gz \
    c739578bf6b764aa0752db9a2fdadcfe921c78f1228c7ec0bb47fa804c55d17b
  sed -e 's/@json_inline@/inline/' -e 's/@json_have_[a-z_]*@/1/' src/jansson_config.h.in \
    >src/jansson_config.h
  printf '#define HAVE_%s 1\n' STDINT_H UNISTD_H ENDIAN_H ATOMIC_BUILTINS \
    >src/jansson_private_config.h
  compile -Isrc -DHAVE_CONFIG_H -- src/*.c test/bin/json_process.c
  libraries -lm
}

workload() {
  HASHSEED=1 JSON_INDENT=2 JSON_SORT_KEYS=1 "$PROGRAM" --env <"$INPUT/data.json" >indented
  cksum indented
}
