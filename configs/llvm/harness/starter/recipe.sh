# shellcheck shell=sh
# Each folder here is a small driver over one of the pinned header libraries.

describe() {
  case $NAME in
    cli11 | cereal) split validation ;;
    fmt | doctest) split test ;;
  esac
  compile -std=c++20 -isystem "$PACKAGES/include" -ffunction-sections -fdata-sections -- \
    "$RECIPE"/*.cc
  libraries -Wl,--gc-sections
  case $STUDY in inline_speed | priority) repeat_main ;; esac
}

# Run once, a driver would spend most of its instructions being loaded.
repeat_main() {
  cat >repeat.c <<'END'
int __real_main(int, char**);
int __wrap_main(int argc, char** argv) {
  int status = 0;
  for (int i = 0; i < 100 && status == 0; ++i) status = __real_main(argc, argv);
  return status;
}
END
  compile -- repeat.c
  libraries -Wl,--wrap=main
}

workload() {
  "$PROGRAM" >output
  cksum <output
}
