# shellcheck shell=sh
# cJSON, by Dave Gamble and the cJSON contributors (MIT licence), parsing, editing, comparing,
# patching and printing a JSON file.

describe() {
  split train
  fetch main/c/cjson/cjson_1.7.15.orig.tar.gz \
    5308fd4bd90cef7aa060558514de6a1a4a0819974a26e6ed13973c5f624c24b2
  cp "$RECIPE/driver.c" .
  compile -I. -- cJSON.c cJSON_Utils.c driver.c
  libraries -lm
}

workload() {
  "$PROGRAM" <"$INPUT/data.json" >printed
  cksum printed
}
