# shellcheck shell=sh
# Lua, by PUC-Rio (MIT licence), running a script that counts, sorts and chains words.

describe() {
  split train
  fetch main/l/lua5.4/lua5.4_5.4.4.orig.tar.gz \
    164c7849653b80ae67bec4b7473b884bf5cc8d2dca05653475ec2ed27b9ebf61
  rm src/luac.c
  # Both of these would otherwise read the clock.
  compile -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' -- src/*.c
  libraries -lm
}

workload() {
  head -n 1200 "$INPUT/text.txt" >text
  "$PROGRAM" "$RECIPE/words.lua" text
}
