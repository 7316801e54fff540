# shellcheck shell=sh
# LibYAML, by Kirill Simonov and Ingy döt Net (MIT licence), with its example reformatter loading
# YAML documents and writing them in plain and in canonical form.

describe() {
  split train
  fetch main/liby/libyaml/libyaml_0.2.5.orig.tar.gz \
    fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
  compile -Iinclude -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 -DYAML_VERSION_PATCH=5 \
    '-DYAML_VERSION_STRING="0.2.5"' -- src/*.c tests/example-reformatter-alt.c
}

workload() {
  cat "$INPUT/data.yaml" "$INPUT/data.yaml" "$INPUT/data.yaml" >stream
  "$PROGRAM" --unicode <stream >plain
  "$PROGRAM" --canonical <"$INPUT/data.yaml" >canonical
  cksum plain canonical
}
