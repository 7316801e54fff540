#!/bin/sh
# usage: record.sh PROGRAM
# Writes policy.so's decisions on each of the program's modules to MODULE.trace.
set -eu

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/toolchain.sh"

export INLINE_POLICY=./policy.so INLINE_TRACE
for bitcode in "$programs/$1"/*.bc; do
  INLINE_TRACE=$(basename "$bitcode" .bc).trace
  optimize -fpass-plugin="$tools/inline_plugin.so" "$bitcode" -o /dev/null
done
