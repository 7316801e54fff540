#!/bin/sh
# usage: flatten.sh PIPELINE_FILE
# Prints a pipeline that has a pass on each line as the one line that `opt -passes=` takes. Comments,
# quotes and groups that hold nothing are dropped.
set -eu

text=$(cat "$1")
printf '%s\n' "$text" | LC_ALL=C sed '1s/^\xEF\xBB\xBF//; s/#.*//; s/"//g' | tr -d ' \t\r' |
  tr -s '\n,' ',' |
  sed -E ':again
    s/\(,/(/g; s/,\)/)/g; s/,,/,/g; s/^,|,$//g; s/[^,()]*\(\)//g
    t again'
echo
